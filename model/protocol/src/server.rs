//! A server's state (Figure 2). A field of a feature that is off never changes, so it costs no states.

use std::collections::{BTreeMap, BTreeSet};

use raftcheck_properties::{Index, LeaseId, Machine, Request, RequestId};
use raftcheck_system::{Rename, Renaming, ServerId, Term, rename_fields};

use crate::{ChunkId, Flow, Lease, Log, Read, ReadStage, Repair, Writes};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Server {
    pub term: Term,
    pub voted_for: Option<ServerId>,
    pub log: Log,
    pub commit: Index,
    pub applied: Index,
    pub machine: Machine,
    pub role: Role,

    /// Whether it has heard from a leader within an election timeout.
    pub heard_leader: bool,
    /// Whether its leader has told it to take over.
    pub urged: bool,
    pub reads: BTreeMap<Read, ReadStage>,
    /// The leases for whose sake it withholds its vote.
    pub promises: BTreeSet<LeaseId>,
    /// The commands that it has passed on to the leader, and not answered.
    pub forwarded: BTreeSet<Request>,
    /// The chunks that it has of an unfinished snapshot.
    pub chunks: Vec<ChunkId>,
    /// By how much its commit index is ahead of the one that it has saved.
    pub unsaved: u8,
    pub repair: Repair,
    /// Whether its writes never complete.
    pub is_stalled: bool,
    /// The writes that wait, or `None` if the disk has caught up.
    pub writes: Option<Box<Writes>>,
    /// How often it has lost its disk.
    pub wipes: u8,
    /// Whether an operator has forced it into a new cluster.
    pub forced: bool,
}

rename_fields!(Server: term, voted_for, log, role, reads, promises, chunks, writes);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Role {
    #[default]
    Follower,
    /// It asks whether it could win `term`, before it enters it.
    PreCandidate {
        term: Term,
        votes: Tally,
    },
    Candidate {
        votes: Tally,
    },
    Leader(LeaderState),
}

impl Rename for Role {
    fn rename(&mut self, to: Renaming<'_>) {
        match self {
            Self::Follower => {}
            Self::PreCandidate { term, votes } => {
                term.rename(to);
                votes.rename(to);
            }
            Self::Candidate { votes } => votes.rename(to),
            Self::Leader(leader) => leader.rename(to),
        }
    }
}

/// How many votes are counted for each voter.
pub type Tally = BTreeMap<ServerId, u8>;

/// What only a leader has.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct LeaderState {
    pub followers: BTreeMap<ServerId, Progress>,
    /// Whether it waits for a follower to take over.
    pub handing_over: bool,
    pub lease: Lease,
    /// Where reads are confirmed in batches, every read that it has had in this term, in the order in which they came.
    pub arrivals: Vec<RequestId>,
}

rename_fields!(LeaderState: followers, lease);

/// What a leader knows of one follower's log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Progress {
    /// The next entry to send.
    pub next: Index,
    /// The highest entry that the follower is known to share.
    pub matched: Index,
    pub flow: Flow,
}

impl Progress {
    /// The record of a follower that is not known to share any entry, and is to be tried from `next`.
    pub fn probing(next: Index) -> Self {
        Self {
            next,
            matched: Index::ZERO,
            flow: Flow::Probe,
        }
    }
}

rename_fields!(Progress);

impl Server {
    pub fn leader_state(&self) -> Option<&LeaderState> {
        match &self.role {
            Role::Leader(leader) => Some(leader),
            _ => None,
        }
    }

    pub fn leader_state_mut(&mut self) -> &mut LeaderState {
        match &mut self.role {
            Role::Leader(leader) => leader,
            _ => panic!("only a leader holds office"),
        }
    }

    pub fn is_leader(&self) -> bool {
        self.leader_state().is_some()
    }

    /// What it knows of `follower`, if it leads.
    pub fn progress(&self, follower: ServerId) -> Option<Progress> {
        self.leader_state()?.followers.get(&follower).copied()
    }

    pub fn set_progress(&mut self, follower: ServerId, known: Progress) {
        self.leader_state_mut().followers.insert(follower, known);
    }

    /// Whether it leads and knows that `follower` has its whole log.
    pub fn has_caught_up(&self, follower: ServerId) -> bool {
        self.progress(follower)
            .is_some_and(|known| known.matched >= self.log.last_index())
    }

    /// A read that it has yet to confirm is lost with its office.
    pub fn become_follower(&mut self) {
        self.role = Role::Follower;
        self.reads
            .retain(|_, stage| !matches!(stage, ReadStage::Confirming { .. }));
    }

    /// §5.1: a higher term ends whatever the server was doing, and frees its vote.
    pub fn enter_term(&mut self, term: Term) {
        self.term = term;
        self.voted_for = None;
        (self.heard_leader, self.urged) = (false, false);
        self.reads.retain(|_, stage| *stage != ReadStage::Asking);
        self.forwarded.clear();
        self.chunks.clear();
        self.become_follower();
    }
}
