//! Why an actor took a step, in the words of the Raft paper.

use raftcheck_system::{ServerId, Shown, Term};
use serde::{Deserialize, Serialize};

use crate::{Index, Outcome, Request, RequestId, ServerSet};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cause {
    /// The sender, if it is a message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<ServerId>,
    /// The sender's term, if it is a message between servers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub term: Option<Term>,
    #[serde(flatten)]
    pub what: What,
    /// A variant's own name for a step of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub own: Option<String>,
    /// The fields of a variant's own message or timer, or those that it has added to a message of Raft's.
    #[serde(default, skip_serializing_if = "Shown::is_nothing")]
    pub fields: Shown,
}

impl Cause {
    /// The name of the timer by which a server's clock advances.
    pub const TICK: &str = "tick";

    pub fn is_tick(&self) -> bool {
        self.what == What::OwnTimer && self.own.as_deref() == Some(Self::TICK)
    }

    /// A message of `term` that the Raft paper does not have. Stories call it by its `name`.
    pub fn own_message(term: Term, name: impl Into<String>) -> Self {
        Self {
            term: Some(term),
            own: Some(name.into()),
            ..What::OwnMessage.into()
        }
    }

    /// Whether it is a message or timer that a variant has added, with its fields.
    pub fn is_own(&self) -> bool {
        matches!(self.what, What::OwnMessage | What::OwnTimer) && !self.fields.is_nothing()
    }

    /// A timer that the Raft paper does not have. Stories call it by its `name`.
    pub fn own_timer(name: impl Into<String>) -> Self {
        Self {
            own: Some(name.into()),
            ..What::OwnTimer.into()
        }
    }
}

/// A step that a server takes of its own accord.
impl From<What> for Cause {
    fn from(what: What) -> Self {
        Self {
            from: None,
            term: None,
            what,
            own: None,
            fields: Shown::Nothing,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::EnumDiscriminants)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[strum_discriminants(
    name(StepKind),
    derive(
        PartialOrd,
        Ord,
        Serialize,
        Deserialize,
        strum::VariantArray,
        strum::Display
    ),
    serde(rename_all = "kebab-case"),
    strum(serialize_all = "kebab-case")
)]
pub enum What {
    // Elections.
    ElectionTimeout,
    VoteRequest,
    VoteReply {
        granted: bool,
    },
    PreVoteRequest,
    PreVoteReply,
    ForgetLeader,
    StepDown,
    /// A leader checks whether it is still in touch with a quorum, having `heard` from these servers, itself included.
    QuorumCheck {
        heard: ServerSet,
    },
    Transfer {
        to: ServerId,
    },
    GiveUpTransfer,
    TimeoutNow,

    // Replication.
    Propose,
    Heartbeat,
    HeartbeatReply,
    /// An append that covers the log from just past `after` up to `last`.
    Append {
        after: Index,
        last: Index,
        commit: Index,
    },
    AppendAccepted {
        last: Index,
    },
    AppendRejected {
        after: Index,
    },
    Apply,
    ChangeMembership,
    Compact,
    /// A snapshot, or the last of its chunks.
    InstallSnapshot {
        last: Index,
    },
    /// An earlier chunk, numbered from 0.
    SnapshotChunk {
        last: Index,
        number: u8,
    },
    /// The transport tells a leader how the sending of a snapshot has ended.
    SnapshotReport {
        to: ServerId,
        failed: bool,
    },

    // Disks and failures.
    Flush,
    SaveCommit,
    DiskStalls,
    DiskTimeout,
    Restart,
    TornWrite,
    LoseTail,
    RepairRequest,
    RepairReply {
        last: Index,
    },
    Wipe,
    ForceShrink,
    Partition,
    Upgrade,
    RollBack,

    // Clients.
    Invoke {
        request: Request,
    },
    Retry,
    GiveUp {
        request: Request,
    },
    Request {
        request: Request,
    },
    Forward {
        request: Request,
    },
    Answer {
        request: Request,
        outcome: Outcome,
    },

    // Reads.
    ConfirmRequest {
        read: RequestId,
    },
    ConfirmReply {
        read: RequestId,
    },
    ReadIndexRequest {
        read: RequestId,
    },
    ReadIndexReply {
        read: RequestId,
        index: Index,
    },
    ServeRead {
        read: RequestId,
    },
    AskLease,
    LeaseRequest,
    LeaseReply,
    LeaseEnd,
    PromiseEnd,

    // A variant's own.
    OwnTimer,
    OwnMessage,

    // Outside effects.
    Intent {
        effect: RequestId,
    },
    Call {
        effect: RequestId,
        generation: u8,
    },
    Lookup {
        effect: RequestId,
    },
    ServiceReply {
        effect: RequestId,
        done: bool,
    },
}

impl What {
    /// Whether the server starts again, and so loses all that is not on its disk.
    pub fn restarts(self) -> bool {
        use What::*;
        matches!(
            self,
            Restart | TornWrite | LoseTail | Wipe | ForceShrink | Upgrade | RollBack
        )
    }
}
