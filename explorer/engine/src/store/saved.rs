//! Saving a store, whose values cannot be written down.
//!
//! Only their digests are saved, and every question that was asked. Asking those again brings the
//! values back, and shows whether this system still gives the answers that the saved search rested on.

use std::io;

use itertools::Itertools;
use raftcheck_system::{MAX_ACTORS, System, Value};
use rayon::prelude::*;

use super::{Id, Kind, Oracle, Pool, Response, Ruling, Store, TermSet, digest};
use crate::checkpoint::{Reader, Writer, get, put, put_each};

/// The id that each saved one has now.
pub struct NewIds {
    pub locals: Vec<Id>,
    pub monitors: Vec<Id>,
    pub channels: Vec<Id>,
}

/// A pool, and the digest behind each id that it had.
struct Saved<'a, T>(&'a Pool<T>, Vec<u128>);

impl<T: Value> Saved<'_, T> {
    /// `None` if no answer has brought the value back yet.
    fn now(&self, old: Id) -> Option<Id> {
        self.0.with_digest(self.1[old as usize])
    }

    fn all(&self) -> io::Result<Vec<Id>> {
        (0..self.1.len() as Id).map(|old| self.now(old).ok_or_else(differs)).collect()
    }
}

fn differs() -> io::Error {
    io::Error::other("the protocol or the properties no longer give the answers that it rests on")
}

/// Asks a question again, unless a value in it is not back yet.
type Ask<'a> = &'a dyn Fn(Id, Id) -> Option<()>;

fn asked<T>(_answer: T) -> Option<()> {
    Some(())
}

impl<S: System> Store<'_, S> {
    pub fn save(&self, out: &mut Writer) -> io::Result<()> {
        put_each(out, self.locals.digests())?;
        put_each(out, self.inputs.digests())?;
        put_each(out, self.messages.digests())?;
        put_each(out, self.events.digests())?;
        put_each(out, self.facts.digests())?;
        put_each(out, self.monitors.digests())?;
        put_each(out, self.renumberings.entries().map(|((_, _, kept), _)| kept.0))?;

        put_each(out, self.steps.entries().map(|&((local, input), _)| [local, input]))?;
        put_each(out, self.timers.entries().map(|&((local, open), _)| [local, open.into()]))?;
        put_each(
            out,
            self.deliveries.entries().map(|&((from, message), _)| [message, from.into()]),
        )?;
        put_each(out, self.rulings.entries().map(|&((monitor, event), _)| [monitor, event]))?;
        put_each(out, self.facts_by_local.entries().map(|&(local, _)| [local, 0]))?;
        put_each(out, self.histories.entries().map(|&(monitor, _)| [monitor, 0]))?;
        put_each(out, self.closed_locals.entries().map(|&(local, _)| [local, 0]))?;
        put_each(out, self.closed_monitors.entries().map(|&(monitor, _)| [monitor, 0]))?;
        let renumberings = self.renumberings.entries().enumerate();
        put_each(
            out,
            renumberings.map(|(place, &((is_monitor, id, _), _))| {
                [id, 2 * place as Id + Id::from(is_monitor)]
            }),
        )?;

        put_each(out, self.invariants.entries().map(|(question, _)| question.monitor))?;
        put_each(out, self.invariants.entries().map(|(question, _)| question.facts))?;
        put(out, &self.keep.iter().map(|kept| <[Id; 2]>::from(*kept)).collect_vec())?;
        put(out, &[self.answers(), self.channels.len().into()])?;
        (0..self.channels.len()).try_for_each(|channel| put(out, self.channels.messages(channel)))
    }

    /// Fills a new store.
    pub fn restore(&self, from: &mut Reader) -> io::Result<NewIds> {
        let (locals, inputs) = (Saved(&self.locals, get(from)?), Saved(&self.inputs, get(from)?));
        let (messages, events) =
            (Saved(&self.messages, get(from)?), Saved(&self.events, get(from)?));
        let (facts, monitors) = (Saved(&self.facts, get(from)?), Saved(&self.monitors, get(from)?));
        let kept: Vec<u128> = get(from)?;
        self.start();
        let asks: [Ask; 9] = [
            &|local, input| asked(self.step(locals.now(local)?, inputs.now(input)?)),
            &|local, open| asked(self.timer_inputs(locals.now(local)?, open as u16)),
            &|message, from| asked(self.delivery(from as u8, messages.now(message)?)),
            &|monitor, event| asked(self.ruling(monitors.now(monitor)?, events.now(event)?)),
            &|local, _| asked(self.facts_of(locals.now(local)?)),
            &|monitor, _| asked(self.history_of(monitors.now(monitor)?)),
            &|local, _| asked(self.closed_local(locals.now(local)?)),
            &|monitor, _| asked(self.closed_monitor(monitors.now(monitor)?)),
            &|id, code| {
                let (kind, id) = if code % 2 == 1 {
                    (Kind::Monitor, monitors.now(id)?)
                } else {
                    (Kind::Local, locals.now(id)?)
                };
                asked(self.renumber(kind, id, TermSet(kept[code as usize / 2])))
            },
        ];
        ask_again(asks, from)?;

        let (locals, inputs, messages) = (locals.all()?, inputs.all()?, messages.all()?);
        let (facts, monitors) = (facts.all()?, monitors.all()?);
        let questions = (get::<Id>(from)?, get::<[Id; MAX_ACTORS]>(from)?);
        questions.into_par_iter().for_each(|(monitor, old)| {
            let new = old[..self.rules.actors].iter().map(|&id| facts[id as usize]).collect_vec();
            self.invariant_holds(monitors[monitor as usize], &new);
        });
        for [local, input] in get::<[Id; 2]>(from)? {
            self.keep.insert((locals[local as usize], inputs[input as usize]));
        }
        let [answers, channels] = get::<u128>(from)?[..] else { return Err(differs()) };
        let channel =
            |_| Ok(self.channel_of(get::<Id>(from)?.into_iter().map(|old| messages[old as usize])));
        let channels = (0..channels).map(channel).collect::<io::Result<_>>()?;
        if answers == self.answers() {
            Ok(NewIds { locals, monitors, channels })
        } else {
            Err(differs())
        }
    }

    /// A digest of every answer that judges a step or decides where it leads, whatever their ids.
    fn answers(&self) -> u128 {
        let Self { locals, inputs, events, facts, monitors, channels, .. } = self;
        let steps = self.steps.entries().map(|&((local, input), ref response)| {
            let answer = match response {
                Response::Acted(act) => {
                    let sends = act
                        .sends
                        .iter()
                        .map(|&(to, channel)| (to, channels.info(channel).digest))
                        .collect_vec();
                    Ok((
                        locals.info(act.next).digest,
                        sends,
                        act.event.map(|event| events.info(event).digest),
                        act.marks,
                    ))
                }
                other => Err((*other == Response::Idle, self.is_expected(local, input))),
            };
            digest(&(locals.info(local).digest, inputs.info(input).digest, answer))
        });
        let timers = self.timers.entries().flat_map(|&((local, open), ref timers)| {
            timers.iter().map(move |&timer| {
                digest(&(locals.info(local).digest, open, inputs.info(timer).digest))
            })
        });
        let rulings = self.rulings.entries().map(|&((monitor, event), ruling)| {
            let next = if let Ruling::Allowed(next) | Ruling::OverBudget(next) = ruling {
                Some(monitors.info(next).digest)
            } else {
                None
            };
            digest(&(
                monitors.info(monitor).digest,
                events.info(event).digest,
                std::mem::discriminant(&ruling),
                next,
            ))
        });
        let read = self
            .facts_by_local
            .entries()
            .map(|&(local, read)| digest(&(locals.info(local).digest, facts.info(read).digest)));
        let recalled = self.histories.entries().map(|&(monitor, history)| {
            digest(&(monitors.info(monitor).digest, monitors.info(history).digest))
        });
        let broken = self
            .invariants
            .entries()
            .filter(|(_, holds)| !holds)
            .map(|(question, _)| monitors.info(question.monitor).digest);
        steps
            .chain(timers)
            .chain(rulings)
            .chain(read)
            .chain(recalled)
            .chain(broken)
            .fold(0, u128::wrapping_add)
    }
}

/// Each list is in the order in which its questions were first asked, so one of them can always go on.
fn ask_again(asks: [Ask; 9], from: &mut Reader) -> io::Result<()> {
    let mut lists: Vec<_> = asks
        .iter()
        .map(|_| get::<[Id; 2]>(from).map(|list| list.into_iter().peekable()))
        .try_collect()?;
    loop {
        let mut answered = 0;
        for (ask, list) in asks.iter().zip(&mut lists) {
            answered += list.peeking_take_while(|&[a, b]| ask(a, b).is_some()).count();
        }
        if answered == 0 {
            return if lists.iter().all(|list| list.len() == 0) { Ok(()) } else { Err(differs()) };
        }
    }
}
