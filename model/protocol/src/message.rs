//! What servers send each other.

use raftcheck_properties::{Entry, Index, Request, RequestId, Snapshot};
use raftcheck_system::{Rename, Renaming, Term, rename_fields};
use serde::{Deserialize, Serialize};

use crate::Position;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Message {
    /// The sender's term.
    pub term: Term,
    #[serde(
        rename = "postmark",
        default,
        skip_serializing_if = "Incarnations::is_plain"
    )]
    pub incarnations: Incarnations,
    pub body: Body,
}

rename_fields!(Message: term, body);

/// Which incarnation of the sender wrote a message, and for which of the recipient. A server becomes
/// another when it loses its disk, or is forced into a new cluster.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Incarnations {
    pub from_generation: u8,
    pub to_generation: u8,
    /// Whether the sender belongs to the cluster that a forced shrink made.
    pub forced: bool,
}

impl Incarnations {
    fn is_plain(&self) -> bool {
        *self == Self::default()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Body {
    /// `urged` if the leader asked for this election, so that voters need not stand by it.
    RequestVote {
        last: Position,
        urged: bool,
    },
    Vote {
        granted: bool,
    },
    Append(Append),
    /// The follower's log equals the leader's up to `last`.
    Accepted {
        last: Index,
    },
    /// The follower lacks the leader's entry at `prev`. It may give a `hint` of where to try next.
    Rejected {
        prev: Index,
        hint: Option<Index>,
    },
    Snapshot(Box<Snapshot>),
    /// One part of a snapshot, numbered from 0. The last is `done`.
    Chunk {
        snapshot: Box<Snapshot>,
        number: u8,
        done: bool,
    },
    /// A pipelining leader's heartbeat, which checks no entry.
    Heartbeat {
        commit: Index,
    },
    HeartbeatReply,
    /// A client's command, which a follower passes on.
    Forward {
        request: Request,
    },
    /// The sender has lost the tail of its log, which now ends at `held`.
    AskRepair {
        loss: u8,
        held: Index,
    },
    /// The recipient has made up for that `loss` once its log has the entry at `target`.
    RepairUpTo {
        loss: u8,
        target: Position,
    },

    /// Would the recipient vote for the sender in `term`?
    RequestPreVote {
        term: Term,
        last: Position,
    },
    /// The sender would vote for the recipient in `term`. One that would not says nothing.
    PreVote {
        term: Term,
    },
    TimeoutNow,

    /// Does the sender still lead, now that `read` has arrived?
    Confirm {
        read: RequestId,
    },
    Confirmed {
        read: RequestId,
    },
    AskReadIndex {
        read: Request,
    },
    ReadIndex {
        read: Request,
        index: Index,
    },
    /// Will the recipient withhold its vote while the lease of this `round` lasts?
    AskPromise {
        round: u8,
    },
    Promise {
        round: u8,
    },
}

impl Rename for Body {
    fn rename(&mut self, to: Renaming<'_>) {
        match self {
            Self::RequestVote { last, .. } => last.rename(to),
            Self::Append(append) => append.rename(to),
            Self::Snapshot(snapshot) | Self::Chunk { snapshot, .. } => snapshot.rename(to),
            Self::RepairUpTo { target, .. } => target.rename(to),
            Self::RequestPreVote { term, last } => {
                term.rename(to);
                last.rename(to);
            }
            Self::PreVote { term } => term.rename(to),
            // These hold no term and no server.
            Self::Vote { .. }
            | Self::Accepted { .. }
            | Self::Rejected { .. }
            | Self::Heartbeat { .. }
            | Self::HeartbeatReply
            | Self::Forward { .. }
            | Self::AskRepair { .. }
            | Self::TimeoutNow
            | Self::Confirm { .. }
            | Self::Confirmed { .. }
            | Self::AskReadIndex { .. }
            | Self::ReadIndex { .. }
            | Self::AskPromise { .. }
            | Self::Promise { .. } => {}
        }
    }
}

/// AppendEntries. With no entries, it is a heartbeat.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Rename)]
pub struct Append {
    /// The entry just before `entries`.
    pub prev: Position,
    pub entries: Vec<Entry>,
    pub commit: Index,
}

impl Append {
    /// The last index that the message vouches for.
    pub fn last(&self) -> Index {
        self.prev.index + self.entries.len()
    }
}
