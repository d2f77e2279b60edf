//! The servers' steps in a recovery, interned, so that each handler runs once for each state and input.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::{Equivalent, IndexMap, IndexSet};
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

pub struct Graph<S: Observed> {
    /// With room for more entries, no clients, and followers that are told what is committed.
    pub system: S,
    locals: IndexMap<(ServerId, S::State), Local, RandomState>,
    actions: IndexSet<ActionOf<S>, RandomState>,
    /// The actor of each.
    actors: Vec<ServerId>,
    /// The deliveries that steps send, one step's after another's.
    sent: Vec<Id>,
    steps: usize,
    verdicts: HashMap<Locals, Option<Stuck>, RandomState>,
    /// Moments with no message on its way, from which a recovery is known. Most calm runs soon join one.
    pub recoverable: HashSet<(Task, Locals, Fresh), RandomState>,
}

struct Local {
    view: View,
    timers: Option<Arc<[(Id, What)]>>,
    /// By action.
    steps: HashMap<Id, Option<Step>, RandomState>,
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
        Self {
            system,
            locals: IndexMap::default(),
            actions: IndexSet::default(),
            actors: Vec::new(),
            sent: Vec::new(),
            steps: 0,
            verdicts: HashMap::default(),
            recoverable: HashSet::default(),
        }
    }

    pub fn is_full(&self) -> bool {
        self.steps > 2 * CAPACITY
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
        let all: Vec<Id> = ServerId::all(MAX_SERVERS)
            .zip(states)
            .map(|(id, state)| self.local(id, state))
            .collect();
        let mut subsets: Vec<u32> = (1..1 << all.len()).collect();
        subsets.sort_by_key(|subset| subset.count_ones());
        for subset in subsets {
            let locals: Locals =
                std::array::from_fn(|id| if subset >> id & 1 == 1 { all[id] } else { ABSENT });
            let stuck = match self.verdicts.get(&locals) {
                Some(known) => *known,
                None => {
                    let stuck =
                        Task::of(self, &locals).and_then(|task| self.recover(&task, locals).err());
                    *self.verdicts.entry(locals).or_insert(stuck)
                }
            };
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
            let local =
                Local { view: self.system.view(state), timers: None, steps: HashMap::default() };
            self.locals.insert_full((id, state.clone()), local).0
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
        &self.locals.get_index(local as usize).expect("it was interned").0.1
    }

    pub fn view(&self, local: Id) -> &View {
        &self.locals[local as usize].view
    }

    pub fn action(&self, action: Id) -> &ActionOf<S> {
        &self.actions[action as usize]
    }

    /// Every timer of the server `id`, its election timeout too.
    pub fn timers(&mut self, id: ServerId, local: Id) -> Arc<[(Id, What)]> {
        if let Some(known) = &self.locals[local as usize].timers {
            return known.clone();
        }
        let timers = raftcheck_system::timers(&self.system, id, self.state(local), None);
        let listed = timers.into_iter().map(Input::Timer).map(|input| {
            let what = self.system.cause(&input).what;
            (self.intern(Action { actor: id, input }), what)
        });
        let listed = listed.collect();
        self.locals[local as usize].timers.insert(listed).clone()
    }

    /// `None` if the action does nothing, or panics.
    pub fn step(&mut self, local: Id, action: Id) -> Option<Step> {
        if let Some(&known) = self.locals[local as usize].steps.get(&action) {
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
        self.steps += 1;
        *self.locals[local as usize].steps.entry(action).or_insert(step)
    }
}
