//! What a search found.

use std::collections::BTreeSet;
use std::time::Duration;

use raftcheck_system::{CoverageBits, System};
use serde::{Deserialize, Serialize};

use crate::control::Stop;
use crate::options::Reduction;
use crate::trace::Counterexample;

/// A reduction that the search had to do without.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Abandoned {
    pub reduction: Reduction,
    /// The condition that failed, with the state and input that break it.
    pub reason: String,
}

pub enum Verdict<S: System> {
    /// Every state within the bounds was explored, and every audit passed.
    Holds,
    Violated(Counterexample<S>),
    Incomplete(Incomplete),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Incomplete {
    /// Why the search was stopped. `None` if a simulation took all its walks, or if terms were
    /// unbounded, could not be closed, and reached the fallback limit.
    pub stop: Option<Stop>,
    /// The highest bound on terms under which a fallback search held.
    pub holds_to_term: Option<u16>,
}

/// The size of the graph that was searched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    /// The number of distinct states.
    pub states: u64,
    /// The number of steps from one state to another.
    pub transitions: u64,
    /// The most steps from the start to any state, by the way that the search came.
    pub depth: u64,
    /// The union of the coverage bits of every step taken.
    pub coverage: CoverageBits,
}

pub struct SearchOutcome<S: System> {
    pub verdict: Verdict<S>,
    /// The counts of the last search, if an audit made the engine repeat it.
    pub counts: Counts,
    /// The number of walks that a simulation took.
    pub walks: u64,
    pub reductions: BTreeSet<Reduction>,
    pub abandoned: Vec<Abandoned>,
    /// Whether the search has assumed messages or requests that may not have been sent, so that its coverage may
    /// include steps that no real run takes.
    pub has_assumed: bool,
    /// The time spent in audits, and in the searches that they made the engine repeat.
    pub audit_time: Duration,
    /// The number of bits of a state's fingerprint that were compared.
    pub fingerprint_bits: u32,
    /// Each combination of actor states that was reached, if `Options::census` asked for them.
    pub census: Vec<Vec<S::State>>,
}

impl<S: System> SearchOutcome<S> {
    /// The birthday bound on the chance that two states shared a fingerprint, which would hide one.
    pub fn collision_chance(&self) -> f64 {
        collision_chance(self.counts.states, self.fingerprint_bits)
    }
}

fn collision_chance(states: u64, bits: u32) -> f64 {
    let pairs = states as f64 * states.saturating_sub(1) as f64 / 2.0;
    (pairs / f64::from(bits).exp2()).min(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::visited::FINGERPRINT_BITS;

    #[test]
    fn a_billion_states_are_unlikely_to_collide() {
        assert!(collision_chance(1_000_000_000, FINGERPRINT_BITS) < 1e-4);
        assert!((collision_chance(1_000_000_000, 64) - 0.027).abs() < 0.001);
    }
}
