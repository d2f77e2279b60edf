//! A server's state (Figure 2).

use std::collections::BTreeMap;

use raftcheck_properties::Index;
use raftcheck_system::{Rename, Renaming, ServerId, Term, rename_fields};

use super::Log;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Server {
    pub term: Term,
    pub voted_for: Option<ServerId>,
    pub log: Log,
    pub commit: Index,
    pub role: Role,
}

rename_fields!(Server: term, voted_for, log, role);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Follower,
    Candidate { votes: Tally },
    Leader { followers: BTreeMap<ServerId, Progress> },
}

impl Rename for Role {
    fn rename(&mut self, to: Renaming<'_>) {
        match self {
            Self::Follower => {}
            Self::Candidate { votes } => votes.rename(to),
            Self::Leader { followers } => followers.rename(to),
        }
    }
}

/// How many votes are counted for each voter.
pub type Tally = BTreeMap<ServerId, u8>;

/// What a leader knows of one follower's log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Progress {
    /// The next entry to send.
    pub next: Index,
    /// The highest entry that the follower is known to share.
    pub matched: Index,
}

rename_fields!(Progress);

impl Server {
    pub fn is_leader(&self) -> bool {
        matches!(self.role, Role::Leader { .. })
    }

    /// What it knows of `follower`, if it leads.
    pub fn progress(&self, follower: ServerId) -> Option<Progress> {
        match &self.role {
            Role::Leader { followers } => followers.get(&follower).copied(),
            _ => None,
        }
    }

    pub fn set_progress(&mut self, follower: ServerId, progress: Progress) {
        if let Role::Leader { followers } = &mut self.role {
            followers.insert(follower, progress);
        }
    }

    /// §5.1: a higher term ends whatever the server was doing, and frees its vote.
    pub fn enter_term(&mut self, term: Term) {
        self.term = term;
        self.voted_for = None;
        self.role = Role::Follower;
    }
}
