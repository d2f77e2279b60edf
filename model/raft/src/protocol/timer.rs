//! The steps that a server takes of its own accord. There is no clock: any of them may come at any
//! time, or never.

use raftcheck_properties::Payload;
use raftcheck_system::{Rename, Renaming, Term};
use serde::{Deserialize, Serialize};

use super::Server;
use crate::Raft;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Timer {
    /// The election timeout, which alone is handed a new term.
    Election(Term),
    /// The leader sends again what its followers may have missed.
    Heartbeat,
    /// The leader appends an entry. A blank one is also the no-op of §8.
    Propose(Payload),
    /// The leader gives up, as it may when it hears from no quorum.
    StepDown,
    /// The server crashes and restarts. While down, it would look like a slow one.
    Crash,
}

impl Rename for Timer {
    fn rename(&mut self, to: Renaming<'_>) {
        if let Self::Election(term) = self {
            term.rename(to);
        }
    }
}

impl Raft {
    pub(crate) fn timers_within_term(&self, server: &Server) -> Vec<Timer> {
        let mut timers = Vec::new();
        if server.is_leader() {
            timers.extend([Timer::Heartbeat, Timer::StepDown]);
            if server.log.last_index().0 < self.spec.bounds.entries {
                timers.extend(self.proposals().map(Timer::Propose));
            }
        }
        if self.spec.failures.crashes {
            timers.push(Timer::Crash);
        }
        timers
    }

    pub(crate) fn election_timers(&self, server: &Server, new: Term) -> Vec<Timer> {
        if server.is_leader() { Vec::new() } else { vec![Timer::Election(new)] }
    }

    fn proposals(&self) -> impl Iterator<Item = Payload> {
        let values = self.spec.bounds.values;
        (1..=values)
            .map(move |value| if values == 1 { Payload::Blank } else { Payload::Value(value) })
    }
}
