//! The servers' steps in a recovery, interned, so that each handler runs once for each state and input.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use foldhash::fast::RandomState;
use itertools::Itertools;
use raftcheck_system::{Action, ActionOf, Effect, Input, Interner, ServerId, StepTable, handle};
use smallvec::SmallVec;
use stateright::actor::Actor;

use super::outline::Outline;
use super::verdicts::Known;
use crate::{Entry, MAX_SERVERS, Observed, What};

/// How many entries a recovery may add. A leader of each term that it may use appends one.
const MORE_ENTRIES: u8 = 4;

/// Past this many steps, the graph is forgotten. Much fewer would slow the audits.
const CAPACITY: usize = 350_000;

const MAX_GIVEN: usize = 100_000;

pub type Id = u32;

/// The state of each survivor, and [`ABSENT`] for the others.
pub type Locals = [Id; MAX_SERVERS];

/// A server, and where a state of it lies in memory.
type Address = (ServerId, usize);

pub const ABSENT: Id = Id::MAX;

/// [`Locals`] as the key of a map. A plain array is hashed as bytes, which takes several times as long.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct LocalsKey(pub Locals);

impl Hash for LocalsKey {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0
            .iter()
            .filter(|&&local| local != ABSENT)
            .for_each(|&local| hasher.write_u32(local));
    }
}

/// A server in a state.
type Local<S> = (ServerId, Arc<<S as Actor>::State>);

pub struct Graph<S: Observed> {
    /// The system in which survivors recover: it has room for more entries, no clients, and followers that are told what is committed.
    pub system: S,
    /// Each set of servers as a mask, the smallest first.
    pub subsets: Vec<usize>,
    /// The entries that snapshots stand for. Where there are too few, a snapshot is taken at its word.
    committed: Vec<Entry>,
    steps: StepTable<Local<S>, ActionOf<S>, KnownStep>,
    /// The states that the search has asked about, by address, to spare hashing them again. While one is held
    /// here, nothing can change it or take its address.
    given: HashMap<Address, (Id, Arc<S::State>), RandomState>,
    outlines: Interner<Outline>,
    /// By local state, its place in `outlines`.
    outline_of: Vec<Id>,
    /// By local state, its stretch of `timers`.
    timer_lists: Vec<Option<Range<u32>>>,
    timers: Vec<(Id, What)>,
    /// By action, its actor.
    actors: Vec<ServerId>,
    /// The deliveries that a step sends.
    sent: Interner<SmallVec<Id, 4>>,
    pub known: Known,
}

#[derive(Clone, Copy)]
pub struct KnownStep {
    pub next: Id,
    /// The place in [`Graph::sent`] of what the step sends.
    sent: Id,
}

impl<S: Observed> Graph<S> {
    pub fn new(system: &S, committed: Vec<Entry>) -> Self {
        let system = system.for_recovery(MORE_ENTRIES);
        let subsets = (1..1usize << system.judge().roster.servers)
            .sorted_by_key(|subset| subset.count_ones());
        Self {
            system,
            subsets: subsets.collect(),
            committed,
            given: HashMap::default(),
            outlines: Interner::default(),
            outline_of: Vec::new(),
            timer_lists: Vec::new(),
            timers: Vec::new(),
            actors: Vec::new(),
            sent: Interner::default(),
            steps: StepTable::default(),
            known: Known::default(),
        }
    }

    pub fn is_full(&self) -> bool {
        self.steps.outcomes.len() > CAPACITY
    }

    /// The ids of the `states` of all servers, which come in order.
    pub fn locals<'s>(&mut self, states: impl Iterator<Item = &'s Arc<S::State>>) -> Locals {
        if self.given.len() > MAX_GIVEN {
            self.given.clear();
        }
        let mut all = [ABSENT; MAX_SERVERS];
        for (id, state) in ServerId::all(MAX_SERVERS).zip(states) {
            let key = (id, Arc::as_ptr(state).addr());
            all[id.index()] = self
                .given
                .get(&key)
                .map(|(local, _)| *local)
                .unwrap_or_else(|| {
                    let local = self.local(id, state.clone());
                    self.given.entry(key).or_insert((local, state.clone())).0
                });
        }
        all
    }

    fn local(&mut self, id: ServerId, state: Arc<S::State>) -> Id {
        let (local, is_new) = self.steps.states.intern((id, state));
        if is_new {
            let outline = Outline::of(
                self.system.view(self.state(local)),
                &self.system.judge().roster,
                &self.committed,
            );
            self.outline_of.push(self.outlines.intern(outline).0);
            self.timer_lists.push(None);
        }
        local
    }

    fn intern(&mut self, action: ActionOf<S>) -> Id {
        let actor = action.actor;
        let (place, is_new) = self.steps.inputs.intern(action);
        self.actors.extend(is_new.then_some(actor));
        place
    }

    pub fn actor(&self, action: Id) -> ServerId {
        self.actors[action as usize]
    }

    /// The delivery of each message that `step` sends to a server.
    pub fn sent_by(&self, step: KnownStep) -> &[Id] {
        &self.sent[step.sent]
    }

    pub fn state(&self, local: Id) -> &S::State {
        &self.steps.states[local].1
    }

    pub fn outline(&self, local: Id) -> &Outline {
        &self.outlines[self.outline_of[local as usize]]
    }

    pub fn action(&self, action: Id) -> &ActionOf<S> {
        &self.steps.inputs[action]
    }

    /// The place of every timer of the server `id`, its election timeout too.
    pub fn timers(&mut self, id: ServerId, local: Id) -> Range<u32> {
        self.timer_lists[local as usize].clone().unwrap_or_else(|| {
            let first = self.timers.len() as u32;
            for timer in raftcheck_system::timers(&self.system, id, self.state(local)) {
                let input = Input::Timer(timer);
                let what = self.system.cause(&input).what;
                let action = self.intern(Action { actor: id, input });
                self.timers.push((action, what));
            }
            self.timer_lists[local as usize]
                .insert(first..self.timers.len() as u32)
                .clone()
        })
    }

    pub fn timer(&self, place: u32) -> (Id, What) {
        self.timers[place as usize]
    }

    /// An action that panics does nothing.
    pub fn step(&mut self, local: Id, action: Id) -> KnownStep {
        if let Some(&known) = self.steps.outcomes.get(&(local, action)) {
            return known;
        }
        let Action { actor: from, input } = self.action(action).clone();
        let mut next = local;
        let mut deliveries = SmallVec::new();
        if let Effect::Acted { state, sent } = handle(&self.system, from, self.state(local), input)
        {
            let servers = self.system.judge().roster.servers;
            for (actor, message) in sent.into_iter().filter(|(to, _)| to.index() < servers) {
                deliveries.push(self.intern(Action {
                    actor,
                    input: Input::Deliver { from, message },
                }));
            }
            if state != *self.state(local) {
                next = self.local(from, Arc::new(state));
            }
        }
        let step = KnownStep {
            next,
            sent: self.sent.intern(deliveries).0,
        };
        *self.steps.outcomes.entry((local, action)).or_insert(step)
    }
}
