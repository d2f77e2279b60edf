//! The servers' steps in a recovery, interned, so that each handler runs once for each state and input.

use std::collections::{HashMap, HashSet};
use std::hash::{Hash, Hasher};
use std::ops::Range;

use foldhash::fast::RandomState;
use indexmap::{Equivalent, IndexSet};
use itertools::Itertools;
use raftcheck_properties::{MAX_SERVERS, View, What};
use raftcheck_system::{Action, ActionOf, Effect, Input, ServerId, Violation, handle};

use super::recovery::Stuck;
use super::survivors::{Fresh, Task};
use crate::Observed;

/// A leader of each term that a recovery may use appends one entry.
const MORE_ENTRIES: u8 = 4;

/// Past this many verdicts and moments, they are forgotten. Past twice as many steps, the graph is.
const CAPACITY: usize = 1 << 20;

pub type Id = u32;

/// The state of each survivor, and [`ABSENT`] for the others.
pub type Locals = [Id; MAX_SERVERS];

pub const ABSENT: Id = Id::MAX;

/// As a key. A plain array is hashed as bytes, which takes several times as long.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Key(pub Locals);

impl Hash for Key {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.iter().filter(|&&local| local != ABSENT).for_each(|&local| hasher.write_u32(local));
    }
}

pub struct Graph<S: Observed> {
    /// With room for more entries, no clients, and followers that are told what is committed.
    pub system: S,
    /// Each set of servers as a mask, the smallest first.
    subsets: Vec<u32>,
    locals: IndexSet<(ServerId, S::State), RandomState>,
    /// By local state.
    views: Vec<View>,
    /// By local state, its stretch of `timers`.
    timer_lists: Vec<Option<Range<u32>>>,
    timers: Vec<(Id, What)>,
    actions: IndexSet<ActionOf<S>, RandomState>,
    /// The actor of each.
    actors: Vec<ServerId>,
    /// The deliveries that steps send, one step's after another's.
    sent: Vec<Id>,
    /// By local state and action.
    steps: HashMap<(Id, Id), Option<Step>, RandomState>,
    verdicts: HashMap<Key, Option<Stuck>, RandomState>,
    /// Moments with no message on its way, from which a recovery is known. Most calm runs soon join one.
    pub recoverable: HashSet<(Task, Key, Fresh), RandomState>,
}

#[derive(Clone, Copy)]
pub struct Step {
    pub next: Id,
    /// Its stretch of [`Graph::sent`].
    sent: (u32, u32),
}

/// Finds a server's state without copying it.
#[derive(Hash)]
struct Borrowed<'s, State>(ServerId, &'s State);

impl<State: Eq> Equivalent<(ServerId, State)> for Borrowed<'_, State> {
    fn equivalent(&self, (id, state): &(ServerId, State)) -> bool {
        self.0 == *id && self.1 == state
    }
}

impl<S: Observed> Graph<S> {
    pub fn new(system: &S) -> Self {
        let mut system = system.clone();
        let raft = system.raft_mut();
        raft.plan.clients = 0;
        let bounds = &mut raft.spec.bounds;
        (bounds.entries, bounds.values, bounds.tell_commit) =
            (bounds.entries + MORE_ENTRIES, 1, true);
        let subsets = (1..1u32 << raft.plan.servers).sorted_by_key(|subset| subset.count_ones());
        Self {
            system,
            subsets: subsets.collect(),
            locals: IndexSet::default(),
            views: Vec::new(),
            timer_lists: Vec::new(),
            timers: Vec::new(),
            actions: IndexSet::default(),
            actors: Vec::new(),
            sent: Vec::new(),
            steps: HashMap::default(),
            verdicts: HashMap::default(),
            recoverable: HashSet::default(),
        }
    }

    pub fn is_full(&self) -> bool {
        self.steps.len() > 2 * CAPACITY
    }

    /// Judges every set of survivors among the servers in these `states`, the smallest first.
    pub fn check<'s>(
        &mut self,
        states: impl Iterator<Item = &'s S::State>,
    ) -> Result<(), Violation> {
        if self.verdicts.len() + self.recoverable.len() > CAPACITY {
            self.verdicts.clear();
            self.recoverable.clear();
        }
        let mut all = [ABSENT; MAX_SERVERS];
        for (id, state) in ServerId::all(MAX_SERVERS).zip(states) {
            all[id.index()] = self.local(id, state);
        }
        for place in 0..self.subsets.len() {
            let subset = self.subsets[place];
            let locals: Locals =
                std::array::from_fn(|id| if subset >> id & 1 == 1 { all[id] } else { ABSENT });
            let stuck = self.verdicts.get(&Key(locals)).copied().unwrap_or_else(|| {
                let task = Task::of(self, &locals);
                let is_calm = task.is_none_or(|task| self.recovers_calmly(&task, locals));
                let stuck = task
                    .filter(|_| !is_calm)
                    .and_then(|task| self.try_every_run(&task, locals).err());
                // The search seldom asks twice about all servers, so only a costly answer is kept.
                if !is_calm || locals != all {
                    self.verdicts.insert(Key(locals), stuck);
                }
                stuck
            });
            if let Some((stuck, task)) =
                stuck.and_then(|stuck| Some((stuck, Task::of(self, &locals)?)))
            {
                return Err(self.account(&task, locals, stuck));
            }
        }
        Ok(())
    }

    fn local(&mut self, id: ServerId, state: &S::State) -> Id {
        self.locals.get_index_of(&Borrowed(id, state)).unwrap_or_else(|| {
            self.views.push(self.system.view(state));
            self.timer_lists.push(None);
            self.locals.insert_full((id, state.clone())).0
        }) as Id
    }

    fn intern(&mut self, action: ActionOf<S>) -> Id {
        let actor = action.actor;
        let (place, is_new) = self.actions.insert_full(action);
        self.actors.extend(is_new.then_some(actor));
        place as Id
    }

    pub fn actor(&self, action: Id) -> ServerId {
        self.actors[action as usize]
    }

    /// The delivery of each message that `step` sends to a server.
    pub fn sent_by(&self, step: Step) -> &[Id] {
        &self.sent[step.sent.0 as usize..step.sent.1 as usize]
    }

    pub fn state(&self, local: Id) -> &S::State {
        &self.locals[local as usize].1
    }

    pub fn view(&self, local: Id) -> &View {
        &self.views[local as usize]
    }

    pub fn action(&self, action: Id) -> &ActionOf<S> {
        &self.actions[action as usize]
    }

    /// The place of every timer of the server `id`, its election timeout too.
    pub fn timers(&mut self, id: ServerId, local: Id) -> Range<u32> {
        self.timer_lists[local as usize].clone().unwrap_or_else(|| {
            let first = self.timers.len() as u32;
            for timer in raftcheck_system::timers(&self.system, id, self.state(local), None) {
                let input = Input::Timer(timer);
                let what = self.system.cause(&input).what;
                let action = self.intern(Action { actor: id, input });
                self.timers.push((action, what));
            }
            self.timer_lists[local as usize].insert(first..self.timers.len() as u32).clone()
        })
    }

    pub fn timer(&self, place: u32) -> (Id, What) {
        self.timers[place as usize]
    }

    /// `None` if the action does nothing, or panics.
    pub fn step(&mut self, local: Id, action: Id) -> Option<Step> {
        if let Some(&known) = self.steps.get(&(local, action)) {
            return known;
        }
        let Action { actor: from, input } = self.action(action).clone();
        let step = match handle(&self.system, from, self.state(local), input) {
            Effect::Acted { state, sent } => {
                let (servers, first) = (self.system.raft().plan.servers, self.sent.len() as u32);
                for (actor, message) in sent.into_iter().filter(|(to, _)| to.index() < servers) {
                    let delivery =
                        self.intern(Action { actor, input: Input::Deliver { from, message } });
                    self.sent.push(delivery);
                }
                let next =
                    if state == *self.state(local) { local } else { self.local(from, &state) };
                Some(Step { next, sent: (first, self.sent.len() as u32) })
            }
            Effect::Idle | Effect::Panicked(_) => None,
        };
        *self.steps.entry((local, action)).or_insert(step)
    }
}
