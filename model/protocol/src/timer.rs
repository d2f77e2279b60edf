//! The steps that a server takes of its own accord. There is no clock: any of them may come at any
//! time, or never.

use raftcheck_properties::{Index, Payload, Request, ServerSet};
use raftcheck_system::{Rename, Renaming, ServerId, Term};
use serde::{Deserialize, Serialize};

use crate::{Raft, Server};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Timer {
    /// The election timeout, which alone is handed a new term.
    Election(Term),
    /// An election timeout has passed with no word from a leader.
    ForgetLeader,
    /// The leader gives up, as it may when it hears from no quorum.
    StepDown,
    /// The leader has heard from only these servers for an election timeout, and steps down.
    CheckQuorum(ServerSet),
    Transfer(ServerId),
    GiveUpTransfer,

    /// The leader appends an entry. A blank one is also the no-op of §8.
    Propose(Payload),
    /// The leader sends again what its followers may have missed.
    Heartbeat,
    /// The transport has sent this follower the whole snapshot.
    SnapshotSent(ServerId),
    SnapshotFailed(ServerId),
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
    SaveCommit,
    /// From now on, no write completes.
    Stall,
    /// The leader has waited too long for its disk, and steps down.
    DiskTimeout,
    /// The server crashes and restarts. While down, it would look like a slow one.
    Crash,
    /// The server crashes in the middle of its oldest write.
    TornWrite,
    /// The server restarts without its entries after this index.
    LoseTail(Index),
    Wipe,
    ForceShrink,
}

impl Rename for Timer {
    fn rename(&mut self, to: Renaming<'_>) {
        match self {
            Self::Election(term) => term.rename(to),
            Self::Transfer(target) | Self::SnapshotSent(target) | Self::SnapshotFailed(target) => {
                target.rename(to)
            }
            Self::CheckQuorum(heard) => heard.rename(to),
            Self::Propose(payload) => payload.rename(to),
            _ => {}
        }
    }
}

impl Timer {
    /// Whether the server starts again, and so loses all that is not on its disk.
    pub fn restarts(self) -> bool {
        matches!(
            self,
            Self::Crash | Self::TornWrite | Self::LoseTail(_) | Self::Wipe | Self::ForceShrink
        )
    }
}

impl Raft {
    /// The timers that the server sets itself. The cluster prompts the rest.
    pub(crate) fn unprompted_timers(&self, id: ServerId, server: &Server) -> Vec<Timer> {
        let offers = [
            (server.is_leader(), Timer::Heartbeat),
            (server.is_leader(), Timer::StepDown),
            (server.heard_leader, Timer::ForgetLeader),
            (
                server.applied < server.commit.min(server.log.last_index()),
                Timer::Apply,
            ),
        ];
        let mut timers: Vec<Timer> = offers
            .into_iter()
            .filter_map(|(is_offered, timer)| is_offered.then_some(timer))
            .collect();
        timers.extend(self.disk_timer(server));
        timers.extend(self.save_commit_timer(server));
        timers.extend(self.quorum_checks(id, server));
        timers.extend(self.snapshot_reports(server));
        timers.extend(self.membership_timers(id, server));
        timers.extend(self.transfer_timers(server));
        timers.extend(self.read_timers(server));
        timers.extend(self.lease_timers(server));
        timers
    }
}
