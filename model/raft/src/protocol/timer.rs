//! The steps that a server takes of its own accord. There is no clock: any of them may come at any
//! time, or never.

use raftcheck_properties::{Index, Payload, Request};
use raftcheck_system::{Rename, Renaming, ServerId, Term};
use serde::{Deserialize, Serialize};

use super::Server;
use crate::Raft;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Timer {
    /// The election timeout, which alone is handed a new term.
    Election(Term),
    /// An election timeout has passed with no word from a leader.
    ForgetLeader,
    /// The leader gives up, as it may when it hears from no quorum.
    StepDown,
    Transfer(ServerId),

    /// The leader appends an entry. A blank one is also the no-op of §8.
    Propose(Payload),
    /// The leader sends again what its followers may have missed.
    Heartbeat,
    Apply,
    /// The leader begins the spec's change of this number.
    BeginChange(u8),
    FinishChange,
    Compact(Index),

    ServeRead(Request),
    AskLease,
    LeaseEnd,
    PromiseEnd,

    /// The oldest queued write reaches the disk.
    Flush,
    /// The server crashes and restarts. While down, it would look like a slow one.
    Crash,
    Wipe,
    ForceShrink,
}

impl Rename for Timer {
    fn rename(&mut self, to: Renaming<'_>) {
        match self {
            Self::Election(term) => term.rename(to),
            Self::Transfer(target) => target.rename(to),
            Self::Propose(payload) => payload.rename(to),
            _ => {}
        }
    }
}

impl Raft {
    /// All but the election timeout.
    pub(crate) fn timers_within_term(&self, id: ServerId, server: &Server) -> Vec<Timer> {
        let may_force = !server.forced
            && self.plan.survivors.contains(id)
            && (self.rules.may_be_forced)(self, server);
        let offers = [
            (server.is_leader(), Timer::Heartbeat),
            (server.is_leader(), Timer::StepDown),
            (server.heard_leader, Timer::ForgetLeader),
            (server.applied < server.commit.min(server.log.last_index()), Timer::Apply),
            (server.writes.is_some(), Timer::Flush),
            (self.spec.failures.crashes, Timer::Crash),
            (server.wipes < self.spec.bounds.wipes, Timer::Wipe),
            (may_force, Timer::ForceShrink),
        ];
        let mut timers: Vec<Timer> = offers
            .into_iter()
            .filter_map(|(is_offered, timer)| is_offered.then_some(timer))
            .collect();
        timers.extend(self.proposals(server).into_iter().map(Timer::Propose));
        timers.extend(self.membership_timers(server));
        timers.extend(self.compaction_timers(server));
        timers.extend(self.transfer_timers(server));
        timers.extend(self.read_timers(server));
        timers.extend(self.lease_timers(server));
        timers
    }
}
