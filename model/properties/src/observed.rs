//! A system whose actors can be judged as Raft servers.

use raftcheck_system::{InputOf, Step, System};

use crate::{Cause, Change, Judge, Recoveries, View};

/// A system that shows its states and steps in the terms in which any Raft is judged.
pub trait Observed: System + Sized {
    fn judge(&self) -> &Judge;
    fn view(&self, state: &Self::State) -> View;
    fn cause(&self, input: &InputOf<Self>) -> Cause;
    fn change(&self, step: &Step<'_, Self>) -> Change;

    /// A copy in which survivors recover: it has room for `more_entries`, no clients, and none of the
    /// limits that only keep a search small.
    fn for_recovery(&self, more_entries: u8) -> Self;

    /// Where `progress` keeps what it has worked out about this system.
    fn recoveries(&self) -> &Recoveries;
}
