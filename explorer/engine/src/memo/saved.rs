//! Saving a memo, whose values cannot be serialised.
//!
//! Only their digests are saved, and every query that was asked. Asking those again brings the
//! values back, and shows whether this system still gives the answers that the saved search rested
//! on.

use std::io;

use hashbrown::HashMap;
use itertools::Itertools;
use raftcheck_system::{MAX_ACTORS, System, Value};
use rayon::prelude::*;

use super::trie::Leaf;
use super::{
    CloseLocalQuery, CloseMonitorQuery, FactsQuery, HistoryQuery, InvariantQuery, Memo,
    ObserveQuery, Observed, Query, RenumberLocalQuery, RenumberMonitorQuery, Response, StepQuery,
    TermSet, TimersQuery,
};
use crate::checkpoint::{Reader, Writer, get, put, put_each};
use crate::control::Control;
use crate::intern::{Id, MemberId, Pool, digest};

/// For each id in a checkpoint, the id that its value has now.
pub struct NewIds {
    pub locals: Vec<Id>,
    pub monitors: Vec<Id>,
    pub channels: Vec<Id>,
}

/// A pool that is being restored, and the digest behind each id that it had.
struct SavedPool<'a, T>(&'a Pool<T>, Vec<u128>);

impl<T: Value> SavedPool<'_, T> {
    /// The present id of a saved one, or `None` if no answer has brought its value back yet.
    fn now(&self, old: Id) -> Option<Id> {
        self.0
            .with_digest(self.1[old as usize])
            .map(|name| self.0.id(name))
    }

    fn all(&self) -> io::Result<Vec<Id>> {
        (0..self.1.len() as Id)
            .map(|old| self.now(old).ok_or_else(differs))
            .collect()
    }
}

fn differs() -> io::Error {
    io::Error::other("the protocol or the properties no longer give the answers that it rests on")
}

fn unless_stopped(control: &Control) -> io::Result<()> {
    if control.is_stopped() {
        Err(io::ErrorKind::Interrupted.into())
    } else {
        Ok(())
    }
}

/// Asks a saved query again. Gives `None` if a value in it is not back yet.
type Ask<'a> = &'a dyn Fn(Id, Id) -> Option<()>;

fn asked<T>(_answer: T) -> Option<()> {
    Some(())
}

impl<S: System> Memo<'_, S> {
    pub fn save(&self, out: &mut Writer) -> io::Result<()> {
        put_each(out, self.locals.digests())?;
        put_each(out, self.inputs.digests())?;
        put_each(out, self.messages.digests())?;
        put_each(out, self.events.digests())?;
        put_each(out, self.facts.digests())?;
        put_each(out, self.monitors.digests())?;
        put_each(out, self.term_sets.entries().map(|(kept, ())| kept.0))?;

        self.put_queries::<StepQuery>(out)?;
        self.put_queries::<TimersQuery>(out)?;
        put_each(
            out,
            self.deliveries
                .entries()
                .map(|&((from, message), _)| [message, from.into()]),
        )?;
        self.put_queries::<ObserveQuery>(out)?;
        self.put_queries::<FactsQuery>(out)?;
        self.put_queries::<HistoryQuery>(out)?;
        self.put_queries::<CloseLocalQuery>(out)?;
        self.put_queries::<CloseMonitorQuery>(out)?;
        self.put_queries::<RenumberLocalQuery>(out)?;
        self.put_queries::<RenumberMonitorQuery>(out)?;

        self.put_invariants(out)?;
        put(
            out,
            &self
                .keep
                .iter()
                .map(|kept| [self.locals.representative_id(kept.0), kept.1])
                .collect_vec(),
        )?;
        put(out, &[self.answers(), self.channels.len().into()])?;
        (0..self.channels.len()).try_for_each(|channel| put(out, self.channels.messages(channel)))
    }

    fn put_queries<T: Query<S>>(&self, out: &mut Writer) -> io::Result<()> {
        let (subjects, answers) = T::parts(self);
        let query = |((orbit, argument), _)| [subjects.representative_id(orbit), argument];
        put_each(out, answers.entries().map(query))
    }

    /// Writes each branch of the trie as its monitor and facts, and then its leaves.
    fn put_invariants(&self, out: &mut Writer) -> io::Result<()> {
        put(out, &[self.held.branch_count() + self.broken.len()])?;
        let broken = self
            .broken
            .entries()
            .map(|(asked, ())| (*asked, [asked.leaf()].into()));
        self.held.branches().chain(broken).try_for_each(
            |(InvariantQuery { monitor, facts }, leaves)| {
                put(out, &[&[monitor], &facts[..self.setup.actors]].concat())?;
                put(out, &leaves)
            },
        )
    }

    fn ask_invariants(
        &self,
        from: &mut Reader,
        monitors: &[Id],
        facts: &[Id],
        control: &Control,
    ) -> io::Result<()> {
        let [branches] = get::<Id>(from)?[..] else {
            return Err(differs());
        };
        let branches =
            (0..branches).map(|_| io::Result::Ok((get::<Id>(from)?, get::<Leaf>(from)?)));
        branches.par_bridge().try_for_each(|saved| {
            let (ids, leaves) = saved?;
            let mut branch = InvariantQuery {
                monitor: monitors[ids[0] as usize],
                facts: [0; MAX_ACTORS],
            };
            branch.facts[..self.setup.actors].copy_from_slice(&ids[1..]);
            for mut query in leaves.into_iter().map(|leaf| branch.with(leaf)) {
                let old = query.facts[..self.setup.actors].iter_mut();
                old.for_each(|id| *id = facts[*id as usize]);
                unless_stopped(control)?;
                self.invariant_holds(query);
            }
            Ok(())
        })
    }

    /// Fills a new memo from a checkpoint. It fails with `ErrorKind::Interrupted` once `control` is
    /// stopped.
    pub fn restore(&self, from: &mut Reader, control: &Control) -> io::Result<NewIds> {
        let locals = SavedPool(&self.locals, get(from)?);
        let inputs = SavedPool(&self.inputs, get(from)?);
        let messages = SavedPool(&self.messages, get(from)?);
        let events = SavedPool(&self.events, get(from)?);
        let facts = SavedPool(&self.facts, get(from)?);
        let monitors = SavedPool(&self.monitors, get(from)?);
        let term_sets: Vec<u128> = get(from)?;
        let kept = |set: Id| TermSet(term_sets[set as usize]);
        self.intern_start();
        let asks: [Ask; 10] = [
            &|local, input| asked(self.answer::<StepQuery>(locals.now(local)?, inputs.now(input)?)),
            &|local, which| asked(self.answer::<TimersQuery>(locals.now(local)?, which)),
            &|message, from| asked(self.delivery(from as u8, messages.now(message)?)),
            &|monitor, event| {
                asked(self.answer::<ObserveQuery>(monitors.now(monitor)?, events.now(event)?))
            },
            &|local, _| asked(self.answer::<FactsQuery>(locals.now(local)?, 0)),
            &|monitor, _| asked(self.answer::<HistoryQuery>(monitors.now(monitor)?, 0)),
            &|local, branch| asked(self.answer::<CloseLocalQuery>(locals.now(local)?, branch)),
            &|monitor, branch| {
                asked(self.answer::<CloseMonitorQuery>(monitors.now(monitor)?, branch))
            },
            &|local, set| asked(self.renumber_local(locals.now(local)?, kept(set))),
            &|monitor, set| asked(self.renumber_monitor(monitors.now(monitor)?, kept(set))),
        ];
        ask_again(asks, from, control)?;

        let locals = locals.all()?;
        let inputs = inputs.all()?;
        let messages = messages.all()?;
        let facts = facts.all()?;
        let monitors = monitors.all()?;
        self.ask_invariants(from, &monitors, &facts, control)?;
        for [local, input] in get::<[Id; 2]>(from)? {
            self.keep.insert(
                self.query_key::<StepQuery>(locals[local as usize], inputs[input as usize]),
            );
        }
        let [answers, channels] = get::<u128>(from)?[..] else {
            return Err(differs());
        };
        let channel = |_| {
            Ok(self.channel_of(
                get::<Id>(from)?
                    .into_iter()
                    .map(|old| messages[old as usize]),
            ))
        };
        let channels = (0..channels).map(channel).collect::<io::Result<_>>()?;
        if answers == self.answers() {
            Ok(NewIds {
                locals,
                monitors,
                channels,
            })
        } else {
            Err(differs())
        }
    }

    /// A digest of every answer that judges a step or decides where it leads, whatever their ids.
    fn answers(&self) -> u128 {
        let Self {
            locals,
            inputs,
            events,
            facts,
            monitors,
            ..
        } = self;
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
                        locals
                            .member(act.next.unwrap_or(MemberId::representative_of(local)))
                            .digest,
                        sends,
                        act.event.map(|event| events.digest(event)),
                        act.coverage,
                    ))
                }
                Response::Idle { is_expected } => Err(Some(is_expected)),
                Response::Panicked => Err(None),
            };
            digest(&(
                locals.representative_digest(local),
                inputs.digest(input),
                answer,
            ))
        });
        let timers = self.timers.entries().flat_map(|((local, which), timers)| {
            timers.iter().map(move |&timer| {
                digest(&(
                    locals.representative_digest(local),
                    which,
                    inputs.digest(timer),
                ))
            })
        });
        let judgements = self
            .judgements
            .entries()
            .map(|((monitor, event), &judgement)| {
                let next = if let Observed::Allowed(next) | Observed::OverBudget(next) = judgement {
                    Some(monitors.digest(next))
                } else {
                    None
                };
                digest(&(
                    monitors.representative_digest(monitor),
                    events.digest(event),
                    std::mem::discriminant(&judgement),
                    next,
                ))
            });
        let read = self.facts_by_local.entries().map(|((local, _), &read)| {
            digest(&(locals.representative_digest(local), facts.digest(read)))
        });
        let recalled = self.histories.entries().map(|((monitor, _), &history)| {
            digest(&(
                monitors.representative_digest(monitor),
                monitors.digest(history),
            ))
        });
        let broken = self
            .broken
            .entries()
            .map(|(query, ())| monitors.digest(query.monitor));
        steps
            .chain(timers)
            .chain(judgements)
            .chain(read)
            .chain(recalled)
            .chain(broken)
            .fold(0, u128::wrapping_add)
    }
}

/// Reads a list of queries for each of the `asks`, and asks them all. Each list is in the order in
/// which its queries were first asked, so one of the lists can always go on.
fn ask_again(asks: [Ask; 10], from: &mut Reader, control: &Control) -> io::Result<()> {
    let mut lists: Vec<_> = asks
        .iter()
        .map(|_| get::<[Id; 2]>(from).map(|list| list.into_iter().peekable()))
        .try_collect()?;
    loop {
        let mut answered = 0;
        for (ask, list) in asks.iter().zip(&mut lists) {
            while list
                .next_if(|&[subject, argument]| ask(subject, argument).is_some())
                .is_some()
            {
                answered += 1;
                unless_stopped(control)?;
            }
        }
        if answered == 0 {
            return if lists.iter().all(|list| list.len() == 0) {
                Ok(())
            } else {
                Err(differs())
            };
        }
    }
}
