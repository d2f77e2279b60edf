//! Searching for a recovery. A calm run nearly always is one. Only if none is, is every run tried.

use std::cmp::Reverse;
use std::collections::HashMap;

use fixedbitset::FixedBitSet;
use foldhash::fast::RandomState;
use itertools::Itertools;
use raftcheck_system::ServerId;
use smallvec::SmallVec;

use super::graph::{Graph, Id, Locals, LocalsKey};
use super::survivors::{Fresh, Task};
use super::timing::{ELECTION, Firing};
use super::verdicts::QuietPoint;
use crate::{Observed, What};

const CALM_STEPS: usize = 400;
pub const MAX_STATES: usize = 300_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stuck {
    /// No run recovers.
    Certainly,
    /// None of the first [`MAX_STATES`] states has recovered.
    AsFarAsSearched,
}

/// The survivors and their messages, part of the way through a recovery.
#[derive(Clone)]
pub struct RecoveryState {
    pub locals: Locals,
    pub fresh: Fresh,
    /// Every message that the survivors have sent each other in the recovery.
    network: SmallVec<Id, 32>,
}

impl RecoveryState {
    pub fn new(locals: Locals) -> Self {
        Self::at(locals, None)
    }

    pub fn at(locals: Locals, fresh: Fresh) -> Self {
        Self {
            locals,
            fresh,
            network: SmallVec::new(),
        }
    }

    fn point(&self, task: &Task) -> QuietPoint {
        (*task, LocalsKey(self.locals), self.fresh)
    }
}

impl<S: Observed> Graph<S> {
    /// Tries a calm run with each survivor as the candidate. Gives the id of the point at which one has
    /// recovered.
    pub fn recover_calmly(&mut self, task: &Task, locals: Locals) -> Option<Id> {
        let recovers =
            |first| self.run_calmly(task, &mut RecoveryState::new(locals), first, |_, _| {});
        [None]
            .into_iter()
            .chain(task.survivors.iter().map(Some))
            .find_map(recovers)
    }

    /// Delivers every message at once, and fires a timer only when none is left. The server with the
    /// best log stands, or else `candidate` alone. Notes each state and the action that it was given.
    pub fn run_calmly(
        &mut self,
        task: &Task,
        state: &mut RecoveryState,
        candidate: Option<ServerId>,
        mut note: impl FnMut(Id, Id),
    ) -> Option<Id> {
        let mut delivered = 0;
        let mut fired = SmallVec::<(Id, Locals), 8>::new();
        let mut points = SmallVec::<_, 8>::new();
        for _ in 0..CALM_STEPS {
            if let Some(&message) = state.network.get(delivered) {
                note(state.locals[self.actor(message).index()], message);
                self.take(task, state, (message, None));
                delivered += 1;
                continue;
            }
            let point = state.point(task);
            // The point where a run starts is seldom met again, so it is neither looked up nor kept.
            let known = (!fired.is_empty()).then(|| self.known.points.get(&point).copied());
            if let Some(end) = known.flatten().or_else(|| self.end(task, state)) {
                self.known
                    .points
                    .extend(points.into_iter().map(|point| (point, end)));
                return Some(end);
            }
            points.extend((!fired.is_empty()).then_some(point));
            let timers = self
                .allowed_timers(task, &state.locals, state.fresh)
                .into_iter()
                .filter(|&(urgency, (timer, _))| {
                    !fired.contains(&(timer, state.locals))
                        && (urgency != ELECTION
                            || candidate.is_none_or(|only| only == self.actor(timer)))
                });
            let soonest = timers.min_by_key(|&(urgency, (timer, _))| {
                let server = self.outline(state.locals[self.actor(timer).index()]);
                (urgency, Reverse((server.log_end, server.term)))
            });
            let Some((_, timer)) = soonest else { break };
            fired.push((timer.0, state.locals));
            state.network.clear();
            delivered = 0;
            note(state.locals[self.actor(timer.0).index()], timer.0);
            self.take(task, state, timer);
        }
        None
    }

    /// `None` unless the survivors have recovered.
    fn end(&mut self, task: &Task, state: &RecoveryState) -> Option<Id> {
        let has_recovered = self.has_recovered(task, &state.locals, state.fresh);
        has_recovered.then(|| self.known.end(state.point(task)))
    }

    /// A network only helps, so a step that just sends is always taken, and a state is passed over if
    /// one with the same servers and more messages has been met.
    pub fn try_every_run(&mut self, task: &Task, locals: Locals) -> Result<Id, Stuck> {
        let mut met: HashMap<(Locals, Fresh), Vec<FixedBitSet>, RandomState> = HashMap::default();
        let mut pending = vec![RecoveryState::new(locals)];
        let mut states = 0;
        while let Some(mut state) = pending.pop() {
            if let Some(end) = self.end(task, &state) {
                return Ok(end);
            }
            let changes = self.saturate(task, &mut state);
            let network: FixedBitSet = state
                .network
                .iter()
                .map(|&message| message as usize)
                .collect();
            let rivals = met.entry((state.locals, state.fresh)).or_default();
            if rivals.iter().any(|rival| network.is_subset(rival)) {
                continue;
            }
            rivals.retain(|rival| !rival.is_subset(&network));
            rivals.push(network);
            states += 1;
            if states > MAX_STATES {
                return Err(Stuck::AsFarAsSearched);
            }
            for step in changes {
                let mut next = state.clone();
                self.take(task, &mut next, step);
                pending.push(next);
            }
        }
        Err(Stuck::Certainly)
    }

    /// Takes each step that changes no server, and gives the others, the most promising last.
    fn saturate(&mut self, task: &Task, state: &mut RecoveryState) -> Vec<Firing> {
        let timers = self
            .allowed_timers(task, &state.locals, state.fresh)
            .into_iter()
            .sorted_by_key(|(urgency, _)| Reverse(*urgency));
        let mut timers = timers.map(|(_, timer)| timer);
        let mut delivered = 0;
        let mut changes = Vec::new();
        loop {
            let delivery = || {
                state
                    .network
                    .get(delivered)
                    .map(|&message| (message, None))
                    .inspect(|_| delivered += 1)
            };
            let Some(step) = timers.next().or_else(delivery) else {
                return changes;
            };
            let local = state.locals[self.actor(step.0).index()];
            match self.step(local, step.0).next == local {
                true => self.take(task, state, step),
                false => changes.push(step),
            }
        }
    }

    fn take(&mut self, task: &Task, state: &mut RecoveryState, (action, what): Firing) {
        let local = &mut state.locals[self.actor(action).index()];
        let step = self.step(*local, action);
        let before = std::mem::replace(local, step.next);
        if what == Some(What::Propose)
            && let after = self.outline(step.next)
            && after.last_index() > self.outline(before).last_index()
        {
            state.fresh = Some((after.last_index(), after.term));
        }
        for message in self.sent_by(step) {
            if task.survivors.contains(self.actor(*message)) && !state.network.contains(message) {
                state.network.push(*message);
            }
        }
    }
}
