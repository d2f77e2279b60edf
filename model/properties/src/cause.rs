//! Why a server took a step, in the words of the Raft paper.

use raftcheck_system::{ServerId, Term};
use serde::{Deserialize, Serialize};

use crate::Index;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, strum::EnumDiscriminants)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[strum_discriminants(
    name(StepKind),
    derive(PartialOrd, Ord, Serialize, Deserialize, strum::VariantArray, strum::Display),
    serde(rename_all = "kebab-case"),
    strum(serialize_all = "kebab-case")
)]
pub enum Cause {
    ElectionTimeout,
    Heartbeat,
    Propose,
    StepDown,
    Restart,
    VoteRequest {
        from: ServerId,
        term: Term,
    },
    VoteReply {
        from: ServerId,
        term: Term,
        granted: bool,
    },
    /// It covers the log from just after `after` up to `last`.
    Append {
        from: ServerId,
        term: Term,
        after: Index,
        last: Index,
        commit: Index,
    },
    AppendAccepted {
        from: ServerId,
        term: Term,
        last: Index,
    },
    AppendRejected {
        from: ServerId,
        term: Term,
        after: Index,
    },
}

impl Cause {
    /// The sender and term, if it is a message.
    pub fn origin(&self) -> Option<(ServerId, Term)> {
        match *self {
            Self::VoteRequest { from, term }
            | Self::VoteReply { from, term, .. }
            | Self::Append { from, term, .. }
            | Self::AppendAccepted { from, term, .. }
            | Self::AppendRejected { from, term, .. } => Some((from, term)),
            _ => None,
        }
    }
}
