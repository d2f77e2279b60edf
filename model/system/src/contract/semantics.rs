//! The plain semantics: which steps can happen, and what must hold.

use std::fmt::Debug;
use std::hash::Hash;

use stateright::actor::Actor;

use crate::{InputOf, Judgement, Rename, Sent, ServerId, Violation};

/// Plain data that the engine can store, compare and rename.
pub trait Value: Clone + Debug + Eq + Hash + Rename + Send + Sync + 'static {}

impl<T: Clone + Debug + Eq + Hash + Rename + Send + Sync + 'static> Value for T {}

/// Actors, the steps that they may take, and what must hold of them.
///
/// A handler may only send. Timers are listed by [`Self::timers`] instead of being set, and a crash
/// is one of them, so an actor keeps its disk in its state.
///
/// The network is a set that only grows. A message in it may be delivered at any time, any number
/// of times, or never.
pub trait Semantics:
    Actor<State: Value, Msg: Value + Ord, Timer: Value + Ord> + Send + Sync + 'static
{
    /// The least history that the properties need.
    type Monitor: Value;
    /// What the monitor is told of one step.
    type Event: Value;
    /// What [`Self::invariant`] reads of one actor.
    type Facts: Value;

    /// The number of actors, from 1 to [`MAX_ACTORS`](crate::MAX_ACTORS).
    fn actors(&self) -> usize;

    /// The steps that an actor may take of its own accord, within its term.
    fn timers(&self, id: ServerId, state: &Self::State) -> Vec<Self::Timer>;

    fn initial_monitor(&self) -> Self::Monitor;

    /// Sums up a step that changed or sent something.
    fn report(&self, step: &Step<'_, Self>) -> StepReport<Self::Event>;

    /// Judges an event: first assumptions, then properties, then budgets.
    fn observe(&self, monitor: &Self::Monitor, event: &Self::Event) -> Judgement<Self::Monitor>;

    fn facts(&self, state: &Self::State) -> Self::Facts;

    /// The part of the monitor that [`Self::invariant`] reads. Monitors with one history share their
    /// calls to the invariant.
    fn history(&self, monitor: &Self::Monitor) -> Self::Monitor {
        monitor.clone()
    }

    /// Judges a state, given its [`Self::history`] and the facts of each actor in order.
    fn invariant(&self, history: &Self::Monitor, facts: &[&Self::Facts]) -> Result<(), Violation>;

    /// An actor's name, for the report of a failed audit.
    fn name_of(&self, id: ServerId) -> String {
        format!("actor {}", id.0)
    }

    /// Words for an actor in a state, for the report of a failed audit.
    fn describe_state(&self, id: ServerId, state: &Self::State) -> String {
        format!("{} in {state:?}", self.name_of(id))
    }

    /// Words for the parts in which two states of an actor differ, for the report of a failed audit.
    fn describe_difference(&self, _one: &Self::State, _other: &Self::State) -> Option<String> {
        None
    }

    /// Words for an input, for the report of a failed audit.
    fn describe_input(&self, input: &InputOf<Self>) -> String {
        format!("{input:?}")
    }
}

/// One call of a handler.
pub struct Step<'a, A: Actor> {
    pub actor: ServerId,
    pub input: &'a InputOf<A>,
    pub before: &'a A::State,
    pub after: &'a A::State,
    pub sent: &'a Sent<A::Msg>,
}

/// Bits of the system's choosing. A search reports their union over every step that it takes, which
/// shows that it met the cases that it was meant to.
pub type CoverageBits = u128;

/// What [`Semantics::report`] makes of a step.
pub struct StepReport<Event> {
    /// What the monitor is told, or `None` if the step means nothing to it.
    pub event: Option<Event>,
    pub coverage: CoverageBits,
}
