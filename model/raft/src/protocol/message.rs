//! What servers send each other (Figure 2).

use raftcheck_properties::{Entry, Index};
use raftcheck_system::{Rename, Renaming, Term, rename_fields};
use serde::{Deserialize, Serialize};

use super::Position;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Message {
    /// The sender's term.
    pub term: Term,
    pub body: Body,
}

rename_fields!(Message: term, body);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Body {
    RequestVote {
        last: Position,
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
}

impl Rename for Body {
    fn rename(&mut self, to: Renaming<'_>) {
        match self {
            Self::RequestVote { last } => last.rename(to),
            Self::Append(append) => append.rename(to),
            Self::Vote { .. } | Self::Accepted { .. } | Self::Rejected { .. } => {}
        }
    }
}

/// AppendEntries. With no entries, it is a heartbeat.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Append {
    /// The entry just before `entries`.
    pub prev: Position,
    pub entries: Vec<Entry>,
    pub commit: Index,
}

rename_fields!(Append: prev, entries);

impl Append {
    /// The last index that the message vouches for.
    pub fn last(&self) -> Index {
        self.prev.index + self.entries.len()
    }
}
