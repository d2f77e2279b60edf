//! Saving a store, whose values cannot be written down.
//!
//! Only their digests are saved, and every question that was asked. Asking those again brings the
//! values back, and shows whether this system still gives the answers that the saved search rested on.

use std::io;

use hashbrown::HashMap;
use itertools::Itertools;
use raftcheck_system::{MAX_ACTORS, System, Value};
use rayon::prelude::*;

use super::{
    ClosedLocals, ClosedMonitors, Facts, Histories, Id, Kind, Leaf, Name, Oracle, Pool, Question,
    RenumberedLocals, RenumberedMonitors, Response, Ruling, Rulings, Steps, Store, TermSet, Timers,
    Topic, digest,
};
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
        self.0.with_digest(self.1[old as usize]).map(|name| self.0.id(name))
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
        put_each(out, self.term_sets.entries().map(|(kept, ())| kept.0))?;

        self.put_questions::<Steps>(out)?;
        self.put_questions::<Timers>(out)?;
        put_each(
            out,
            self.deliveries.entries().map(|&((from, message), _)| [message, from.into()]),
        )?;
        self.put_questions::<Rulings>(out)?;
        self.put_questions::<Facts>(out)?;
        self.put_questions::<Histories>(out)?;
        self.put_questions::<ClosedLocals>(out)?;
        self.put_questions::<ClosedMonitors>(out)?;
        self.put_questions::<RenumberedLocals>(out)?;
        self.put_questions::<RenumberedMonitors>(out)?;

        self.put_invariants(out)?;
        put(
            out,
            &self.keep.iter().map(|kept| [self.locals.head_id(kept.0), kept.1]).collect_vec(),
        )?;
        put(out, &[self.answers(), self.channels.len().into()])?;
        (0..self.channels.len()).try_for_each(|channel| put(out, self.channels.messages(channel)))
    }

    fn put_questions<T: Topic<S>>(&self, out: &mut Writer) -> io::Result<()> {
        let (subjects, answers) = T::parts(self);
        let question = |((orbit, detail), _)| [subjects.head_id(orbit), detail];
        put_each(out, answers.entries().map(question))
    }

    /// Each stem is its monitor and its facts, and then its leaves.
    fn put_invariants(&self, out: &mut Writer) -> io::Result<()> {
        put(out, &[self.held.stem_count() + self.broken.len()])?;
        let broken = self.broken.entries().map(|(asked, ())| (*asked, [asked.leaf()].into()));
        self.held.stems().chain(broken).try_for_each(|(Question { monitor, facts }, leaves)| {
            put(out, &[&[monitor], &facts[..self.rules.actors]].concat())?;
            put(out, &leaves)
        })
    }

    fn ask_invariants(&self, from: &mut Reader, monitors: &[Id], facts: &[Id]) -> io::Result<()> {
        let [stems] = get::<Id>(from)?[..] else { return Err(differs()) };
        let stems = (0..stems).map(|_| io::Result::Ok((get::<Id>(from)?, get::<Leaf>(from)?)));
        stems.par_bridge().try_for_each(|saved| {
            let (ids, leaves) = saved?;
            let mut stem = Question { monitor: monitors[ids[0] as usize], facts: [0; MAX_ACTORS] };
            stem.facts[..self.rules.actors].copy_from_slice(&ids[1..]);
            for mut question in leaves.into_iter().map(|leaf| stem.with(leaf)) {
                let old = question.facts[..self.rules.actors].iter_mut();
                old.for_each(|id| *id = facts[*id as usize]);
                self.invariant_holds(question);
            }
            Ok(())
        })
    }

    /// Fills a new store.
    pub fn restore(&self, from: &mut Reader) -> io::Result<NewIds> {
        let (locals, inputs) = (Saved(&self.locals, get(from)?), Saved(&self.inputs, get(from)?));
        let (messages, events) =
            (Saved(&self.messages, get(from)?), Saved(&self.events, get(from)?));
        let (facts, monitors) = (Saved(&self.facts, get(from)?), Saved(&self.monitors, get(from)?));
        let term_sets: Vec<u128> = get(from)?;
        let kept = |set: Id| TermSet(term_sets[set as usize]);
        self.start();
        let asks: [Ask; 10] = [
            &|local, input| asked(self.answer::<Steps>(locals.now(local)?, inputs.now(input)?)),
            &|local, open| asked(self.answer::<Timers>(locals.now(local)?, open)),
            &|message, from| asked(self.delivery(from as u8, messages.now(message)?)),
            &|monitor, event| {
                asked(self.answer::<Rulings>(monitors.now(monitor)?, events.now(event)?))
            },
            &|local, _| asked(self.answer::<Facts>(locals.now(local)?, 0)),
            &|monitor, _| asked(self.answer::<Histories>(monitors.now(monitor)?, 0)),
            &|local, _| asked(self.answer::<ClosedLocals>(locals.now(local)?, 0)),
            &|monitor, _| asked(self.answer::<ClosedMonitors>(monitors.now(monitor)?, 0)),
            &|local, set| asked(self.renumber(Kind::Local, locals.now(local)?, kept(set))),
            &|monitor, set| asked(self.renumber(Kind::Monitor, monitors.now(monitor)?, kept(set))),
        ];
        ask_again(asks, from)?;

        let (locals, inputs, messages) = (locals.all()?, inputs.all()?, messages.all()?);
        let (facts, monitors) = (facts.all()?, monitors.all()?);
        self.ask_invariants(from, &monitors, &facts)?;
        for [local, input] in get::<[Id; 2]>(from)? {
            self.keep.insert(self.at_head::<Steps>(locals[local as usize], inputs[input as usize]));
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
        let Self { locals, inputs, events, facts, monitors, .. } = self;
        let mut channels = HashMap::new();
        let steps = self.steps.entries().map(|((local, input), response)| {
            let answer = match response {
                Response::Acted(act) => {
                    let send = |&(to, channel): &(u8, Id)| {
                        let work_out = || self.channel_info(channel).digest;
                        (to, *channels.entry(channel).or_insert_with(work_out))
                    };
                    let sends = act.sends.iter().map(send).collect_vec();
                    Ok((
                        locals.member(act.next.unwrap_or(Name::head(local))).digest,
                        sends,
                        act.event.map(|event| events.digest(event)),
                        act.coverage,
                    ))
                }
                Response::Idle { is_expected } => Err(Some(is_expected)),
                Response::Panicked => Err(None),
            };
            digest(&(locals.head_digest(local), inputs.digest(input), answer))
        });
        let timers = self.timers.entries().flat_map(|((local, open), timers)| {
            timers
                .iter()
                .map(move |&timer| digest(&(locals.head_digest(local), open, inputs.digest(timer))))
        });
        let rulings = self.rulings.entries().map(|((monitor, event), &ruling)| {
            let next = if let Ruling::Allowed(next) | Ruling::OverBudget(next) = ruling {
                Some(monitors.digest(next))
            } else {
                None
            };
            digest(&(
                monitors.head_digest(monitor),
                events.digest(event),
                std::mem::discriminant(&ruling),
                next,
            ))
        });
        let read = self
            .facts_by_local
            .entries()
            .map(|((local, _), &read)| digest(&(locals.head_digest(local), facts.digest(read))));
        let recalled = self.histories.entries().map(|((monitor, _), &history)| {
            digest(&(monitors.head_digest(monitor), monitors.digest(history)))
        });
        let broken = self.broken.entries().map(|(question, ())| monitors.digest(question.monitor));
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
fn ask_again(asks: [Ask; 10], from: &mut Reader) -> io::Result<()> {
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
