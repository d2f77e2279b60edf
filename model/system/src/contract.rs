//! What a protocol gives the engine.

use std::fmt::Debug;
use std::hash::Hash;

use serde::{Deserialize, Serialize};
use stateright::actor::Actor;

use crate::{InputOf, Rename, Sent, ServerId, Term};

/// Plain data that the engine can store, compare and rename.
pub trait Value: Clone + Debug + Eq + Hash + Rename + Send + Sync + 'static {}

impl<T: Clone + Debug + Eq + Hash + Rename + Send + Sync + 'static> Value for T {}

/// Actors, the steps that they may take, and what must hold of them.
///
/// Every method and handler must be a pure function of its arguments: the engine calls each once
/// and remembers the answer. A handler may only send. Timers are listed by [`Self::timers`]
/// instead of being set, and a crash is one of them, so an actor keeps its disk in its state.
///
/// The network is a set that only grows. A message in it may be delivered at any time, any number
/// of times, or never.
pub trait System:
    Actor<State: Value, Msg: Value + Ord, Timer: Value + Ord> + Send + Sync + 'static
{
    /// The least history that the properties need.
    type Monitor: Value;
    /// What the monitor is told of one step.
    type Event: Value;
    /// What [`Self::invariant`] reads of one actor.
    type Facts: Value;

    /// How many actors there are, from 1 to [`MAX_ACTORS`](crate::MAX_ACTORS).
    fn actors(&self) -> usize;

    /// The steps that an actor may take of its own accord, within its term.
    fn timers(&self, id: ServerId, state: &Self::State) -> Vec<Self::Timer>;

    fn initial_monitor(&self) -> Self::Monitor;

    /// Sums up a step that changed or sent something.
    fn report(&self, step: &Step<'_, Self>) -> Report<Self::Event>;

    /// Judges an event: first assumptions, then properties, then budgets.
    fn observe(&self, monitor: &Self::Monitor, event: &Self::Event) -> Judgement<Self::Monitor>;

    fn facts(&self, state: &Self::State) -> Self::Facts;

    /// Only what [`Self::invariant`] reads of the monitor. It is asked once for all that are alike in that.
    fn history(&self, monitor: &Self::Monitor) -> Self::Monitor {
        monitor.clone()
    }

    /// Judges a state, given its [`Self::history`] and the facts of each actor in order.
    fn invariant(&self, history: &Self::Monitor, facts: &[&Self::Facts]) -> Result<(), Violation>;

    /// Disjoint sets of actors that the system treats alike.
    fn symmetry(&self) -> Vec<Vec<ServerId>> {
        Vec::new()
    }

    /// A hint for speed alone: whether a message that is idle in `state` is likely to matter later,
    /// and so is not worth dropping. Without it, the audit finds that out and repeats the search.
    fn expects(&self, _state: &Self::State, _message: &Self::Msg) -> bool {
        false
    }

    /// An actor in this `state` is about to be given each of the `inputs`, and `will_change` guesses whether
    /// they take it to another. A system whose handlers are far away can fetch their answers at once.
    fn foresee(
        &self,
        _state: &Self::State,
        _inputs: &mut dyn Iterator<Item = &InputOf<Self>>,
        _will_change: bool,
    ) {
    }

    /// A hint for speed alone, from 0 to 2: actors are sorted as the most prominent one sees them, so that its
    /// state, which has the most renamings, is met under few of them.
    fn prominence(&self, _state: &Self::State) -> u8 {
        0
    }

    /// A hint for speed alone: whether an actor in this state mostly answers others, so that its steps
    /// are worth putting off until one of them needs its answer.
    fn is_lazy(&self, _state: &Self::State) -> bool {
        false
    }

    /// A hint for simulation alone, which gives each kind of timer a rate of its own in each walk.
    fn timer_kind(&self, _timer: &Self::Timer) -> TimerKind {
        TimerKind::default()
    }

    /// A hint for simulation alone: hashes of a few coarse outlines of the actors, always in the same
    /// order. Walks go on from states whose outline is rare.
    fn sketches(&self, _states: &[&Self::State]) -> Vec<u64> {
        Vec::new()
    }

    /// The highest term that an actor may enter, or `None` for no bound.
    fn term_bound(&self) -> Option<u16> {
        Some(0)
    }

    fn term(&self, _state: &Self::State) -> Term {
        Term::ZERO
    }

    /// The steps by which an actor enters `new` of its own accord. In a plain run, `new` is the term
    /// after its own.
    fn term_timers(&self, _id: ServerId, _state: &Self::State, _new: Term) -> Vec<Self::Timer> {
        Vec::new()
    }

    /// Whether runs may be explored one term at a time. Say so only if no property depends on the
    /// real-time order of steps in different terms, or reads what [`Self::close`] and
    /// [`Self::close_monitor`] forget. The other conditions are audited.
    fn closes_terms(&self) -> bool {
        false
    }

    fn message_term(&self, _message: &Self::Msg) -> Term {
        Term::ZERO
    }

    /// Only what a later term can see of `state`.
    fn close(&self, state: &Self::State) -> Self::State {
        state.clone()
    }

    /// Only what the properties need once every term so far is over.
    fn close_monitor(&self, monitor: &Self::Monitor) -> Self::Monitor {
        monitor.clone()
    }

    fn name_of(&self, id: ServerId) -> String {
        format!("actor {}", id.0)
    }

    /// Words for an actor in a state, for the report of a failed audit.
    fn describe_state(&self, id: ServerId, state: &Self::State) -> String {
        format!("{} in {state:?}", self.name_of(id))
    }

    /// Words for an input, for the report of a failed audit.
    fn describe_input(&self, input: &InputOf<Self>) -> String {
        format!("{input:?}")
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct TimerKind {
    pub number: u8,
    /// Whether it undoes work, as a crash does, so that a walk must fire it seldom to get far.
    pub is_setback: bool,
}

/// One call of a handler.
pub struct Step<'a, S: System> {
    pub actor: ServerId,
    pub input: &'a InputOf<S>,
    pub before: &'a S::State,
    pub after: &'a S::State,
    pub sent: &'a Sent<S::Msg>,
}

/// Bits of the system's choosing, which a search gathers from every step that it takes.
pub type Marks = u128;

pub struct Report<Event> {
    /// `None` if the step means nothing to the monitor.
    pub event: Option<Event>,
    pub marks: Marks,
}

pub enum Judgement<Monitor> {
    Allowed(Monitor),
    /// An assumption rules the step out, so it cannot happen.
    Vetoed,
    Violated(Violation),
    /// The step can happen and its state is judged, but the search goes no further.
    OverBudget(Monitor),
}

/// A broken property.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Violation {
    pub property: String,
    /// One sentence on what is wrong.
    pub detail: String,
    pub blame: Vec<Blame>,
}

/// An actor that a violation is about, or a place in its log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blame {
    pub server: ServerId,
    pub index: Option<u8>,
}
