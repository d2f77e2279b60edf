//! Advice that makes a search or a simulation faster.

use super::Semantics;
use crate::InputOf;

/// Hints for speed alone. A wrong hint costs time or states, and never changes a verdict.
pub trait Hints: Semantics {
    /// Whether a message that is idle in `state` is likely to matter later, and so is not worth
    /// dropping. Without this hint, the audit of idle messages finds that out and repeats the search.
    fn expects(&self, _state: &Self::State, _message: &Self::Msg) -> bool {
        false
    }

    /// Announces that an actor in this `state` is about to be given each of the `inputs`, so that a system
    /// whose handlers are in another process can fetch their answers at once. `will_change` guesses
    /// whether the inputs change the state.
    fn prefetch(
        &self,
        _state: &Self::State,
        _inputs: &mut dyn Iterator<Item = &InputOf<Self>>,
        _will_change: bool,
    ) {
    }

    /// From 0 to 2, how much say an actor in this state has when symmetry sorts the actors. Give the
    /// most to the state that names most others, such as a leader's, so that it is met under few
    /// renamings.
    fn sort_priority(&self, _state: &Self::State) -> u8 {
        0
    }

    /// Whether an actor in this state mostly answers others, so that partial-order reduction should put
    /// off its steps until another actor needs its answer.
    fn is_lazy(&self, _state: &Self::State) -> bool {
        false
    }

    /// The kind of a timer. Each walk of a simulation fires each kind at a rate of its own.
    fn timer_kind(&self, _timer: &Self::Timer) -> TimerKind {
        TimerKind::default()
    }

    /// Hashes of a few coarse abstractions of the actors' states, always in the same order. A
    /// simulation's walks go on from states that are rare under one of them.
    fn abstractions(&self, _states: &[&Self::State]) -> Vec<u64> {
        Vec::new()
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct TimerKind {
    pub number: u8,
    /// Whether the timer undoes work, as a crash does, so that a walk must fire it seldom to get far.
    pub is_setback: bool,
}
