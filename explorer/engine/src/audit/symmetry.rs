//! The audit of symmetry: renaming commutes with every answer that the system gave.
//!
//! Each remembered question is asked again under each swap. Those questions are remembered in turn,
//! so in the end every question has been asked under every permutation.

use std::hash::Hash;

use dashmap::DashSet;
use foldhash::fast::RandomState;
use hashbrown::HashSet;
use itertools::Itertools;
use raftcheck_system::{ServerId, System};
use rayon::prelude::*;

use super::simplest;
use crate::Control;
use crate::store::{Act, Id, Local, Memo, Question, Response, Ruling, Store};

const ALIKE: &str = "servers must be treated alike";

/// How many entries of each memo have been audited.
#[derive(Default)]
pub struct Audit {
    steps: Id,
    timers: Id,
    closed_locals: Id,
    facts: Id,
    rulings: Id,
    closed_monitors: Id,
    histories: Id,
    invariants: Id,
}

struct Auditor<'a, S: System> {
    store: &'a Store<'a, S>,
    control: &'a Control,
}

impl Audit {
    pub fn run<S: System>(
        &mut self,
        store: &Store<'_, S>,
        control: &Control,
    ) -> Result<(), String> {
        let audit = Auditor { store, control };
        let Store { locals, inputs, monitors, events, facts, .. } = store;
        let state = |local: Id| {
            let Local { id, state } = locals.get(local);
            store.system.describe_state(*id, state)
        };
        audit.each(&store.steps, &mut self.steps, |&(local, input), response, swap| {
            let twin = (locals.swapped(local, swap), inputs.swapped(input, swap));
            let is_kept_alike = *response != Response::Idle
                || store.keeps(local, input) == store.keeps(twin.0, twin.1);
            let Local { id, state } = locals.get(local);
            (!is_kept_alike || !audit.mirrors(response, twin, swap))
                .then(|| store.describe_step(*id, state, inputs.get(input)))
        })?;
        audit.each(&store.timers, &mut self.timers, |&(local, open), timers, swap| {
            let twin = store.timer_inputs(locals.swapped(local, swap), open).iter().copied();
            let renamed = timers.iter().map(|&timer| inputs.swapped(timer, swap)).sorted_unstable();
            (!renamed.eq(twin)).then(|| format!("the list of timers of {}", state(local)))
        })?;
        audit.each(&store.closed_locals, &mut self.closed_locals, |&local, &closed, swap| {
            let twin = locals.swapped(local, swap);
            let same = store.closed_local(twin) == locals.swapped(closed, swap)
                && store.term_of(twin) == store.term_of(local);
            (!same).then(|| format!("closing {}", state(local)))
        })?;
        audit.each(&store.facts_by_local, &mut self.facts, |&local, &known, swap| {
            let twin = store.facts_of(locals.swapped(local, swap));
            (twin != facts.swapped(known, swap))
                .then(|| format!("what the invariant reads of {}", state(local)))
        })?;
        audit.each(&store.rulings, &mut self.rulings, |&(monitor, event), &ruling, swap| {
            let renamed = match ruling {
                Ruling::Allowed(next) => Ruling::Allowed(monitors.swapped(next, swap)),
                Ruling::OverBudget(next) => Ruling::OverBudget(monitors.swapped(next, swap)),
                Ruling::Vetoed | Ruling::Violated => ruling,
            };
            let twin = store.ruling(monitors.swapped(monitor, swap), events.swapped(event, swap));
            (twin != renamed).then(|| format!("the monitor, told of {:?},", events.get(event)))
        })?;
        audit.each(
            &store.closed_monitors,
            &mut self.closed_monitors,
            |&monitor, &closed, swap| {
                let twin = store.closed_monitor(monitors.swapped(monitor, swap));
                (twin != monitors.swapped(closed, swap)).then(|| "closing the monitor".to_owned())
            },
        )?;
        audit.each(&store.histories, &mut self.histories, |&monitor, &history, swap| {
            let twin = store.history_of(monitors.swapped(monitor, swap));
            (twin != monitors.swapped(history, swap))
                .then(|| "what the invariant reads of the monitor".to_owned())
        })?;
        audit.invariants(&mut self.invariants)
    }
}

impl<S: System> Auditor<'_, S> {
    /// Tries each entry from `done` on, and those that trying adds, under each swap. `differs` names
    /// what behaves differently.
    fn each<K: Hash + Ord + Copy + Send + Sync, V: Send + Sync>(
        &self,
        memo: &Memo<K, V>,
        done: &mut Id,
        differs: impl Fn(&K, &V, usize) -> Option<String> + Sync,
    ) -> Result<(), String> {
        let swaps = &self.store.rules.group.swaps;
        while *done < memo.len() && !swaps.is_empty() {
            let places = std::mem::replace(done, memo.len())..*done;
            // In order, so that the questions on one state come together.
            let mut entries: Vec<_> =
                places.map(|place| memo.entry(place)).map(|(key, answer)| (*key, answer)).collect();
            entries.par_sort_unstable_by_key(|(question, _)| *question);
            simplest(entries.par_iter().filter(|_| self.control.stopped().is_none()).filter_map(
                |(question, answer)| {
                    let (swap, what) = (0..swaps.len())
                        .find_map(|swap| Some((swap, differs(question, answer, swap)?)))?;
                    let (a, b) = swaps[swap].pair;
                    let [a, b] = [a, b].map(|actor| self.store.system.name_of(ServerId::at(actor)));
                    Some(format!("{ALIKE}, but {what} differs once {a} and {b} swap names"))
                },
            ))?;
        }
        Ok(())
    }

    /// The invariant has too many questions to remember under every name, so each is asked under
    /// all its renamings at once, and those among them that the search asked too are passed over.
    fn invariants(&self, done: &mut Id) -> Result<(), String> {
        let Store { invariants, facts, monitors, rules, .. } = self.store;
        if rules.group.swaps.is_empty() {
            return Ok(());
        }
        let places = std::mem::replace(done, invariants.len())..*done;
        let covered = DashSet::<Id, RandomState>::default();
        let pending = places
            .into_par_iter()
            .filter(|place| self.control.stopped().is_none() && !covered.contains(place));
        simplest(pending.filter_map(|place| {
            let &(asked, holds) = invariants.entry(place);
            let (mut seen, mut pending) = (HashSet::<Question>::from_iter([asked]), vec![asked]);
            while let Some(question) = pending.pop() {
                for (index, swap) in rules.group.swaps.iter().enumerate() {
                    let mut twin =
                        Question { monitor: monitors.swapped(question.monitor, index), ..question };
                    twin.facts[..rules.actors]
                        .iter_mut()
                        .for_each(|id| *id = facts.swapped(*id, index));
                    twin.facts.swap(swap.pair.0, swap.pair.1);
                    if seen.insert(twin) {
                        if self.store.judge_invariant(&twin) != holds {
                            return Some(format!(
                                "{ALIKE}, but the invariant changes with their names"
                            ));
                        }
                        invariants.place(&twin).map(|place| covered.insert(place));
                        pending.push(twin);
                    }
                }
            }
            None
        }))
    }

    /// Whether the `twin` local state and input give the `response` under the swap.
    fn mirrors(&self, response: &Response, (local, input): (Id, Id), swap: usize) -> bool {
        let Response::Acted(Act { next, sends, event, marks }) = response else {
            return response == self.store.step(local, input);
        };
        let Store { locals, events, messages, channels, rules, .. } = self.store;
        let renamed = |&(to, channel): &(u8, Id)| {
            let to = rules.group.swaps[swap].names[usize::from(to)].0;
            if channels.info(channel).has_names {
                (to, self.store.map_channel(channel, |message| messages.swapped(message, swap)))
            } else {
                (to, channel)
            }
        };
        let expected = Act {
            next: locals.swapped(*next, swap),
            sends: sends.iter().map(renamed).sorted_unstable().collect(),
            event: event.map(|event| events.swapped(event, swap)),
            marks: *marks,
        };
        matches!(self.store.step_like(local, input, Some(&expected)), Response::Acted(act) if *act == expected)
    }
}
