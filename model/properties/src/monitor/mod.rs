//! The history that the properties need.

mod ballots;
mod operations;
mod tenure;
mod versions;

use std::collections::{BTreeMap, BTreeSet};

use raftcheck_system::{ServerId, Term, rename_fields};

use self::ballots::Ballots;
pub use self::operations::History;
use self::tenure::Tenure;
pub use self::versions::Versions;
use crate::expression::Seen;
use crate::{Commits, Entry, Index, LeaseId, Ledger, Request, RequestId, ServerSet};

/// The history of a run. Only what a checked property reads is kept, since every difference here is another state.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Monitor {
    /// Each leader of each open term, with the log that it started from.
    pub(crate) leaders: BTreeMap<Leader, Vec<Entry>>,
    pub committed: Commits,
    /// The servers that have stood in each open term.
    pub(crate) candidates: BTreeMap<Term, ServerSet>,
    /// The first bound that the run has passed. No search goes on from there.
    pub(crate) overrun: Option<Overrun>,
    pub(crate) wipes: u8,
    pub(crate) lost_tails: u8,
    /// Whether an operator has forced a shrink.
    pub(crate) forced: bool,
    /// The leases whose time is running.
    pub(crate) leases: BTreeSet<LeaseId>,
    /// The servers whose clocks are one tick ahead of the others'.
    pub(crate) ahead: ServerSet,
    pub(crate) invoked: BTreeSet<Request>,
    pub(crate) history: History,
    pub(crate) effects: BTreeSet<RequestId>,
    /// How many of a goal's milestones have been reached in turn.
    pub(crate) reached: u8,
    pub(crate) earlier: Option<Box<Earlier>>,
    pub(crate) ballots: Option<Box<Ballots>>,
    pub(crate) tenure: Option<Box<Tenure>>,
}

rename_fields!(Monitor: leaders, committed, candidates, leases, ahead, earlier, ballots, tenure);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Leader {
    pub term: Term,
    pub server: ServerId,
    /// A server that has lost its disk is another server.
    pub wipes: u8,
}

rename_fields!(Leader: term, server);

/// What was under way when the partition fell.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Earlier {
    pub entries: BTreeSet<(Index, Term)>,
    pub requests: BTreeSet<Request>,
}

rename_fields!(Earlier: entries);

/// The bound that a run has passed, by its key in a spec's `[bounds]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Overrun {
    Candidates,
    Wipes,
    LostTails,
    Writes,
    Reads,
    Entries,
}

impl Monitor {
    /// Once every term so far is over, every leader to come must hold every committed entry.
    pub fn closed(&self) -> Self {
        Self {
            committed: self.committed.closed(),
            leaders: BTreeMap::new(),
            candidates: BTreeMap::new(),
            ballots: self
                .ballots
                .as_ref()
                .map(|ballots| Box::new(ballots.closed())),
            ..self.clone()
        }
    }

    /// All that the properties of a state are given.
    pub fn history(&self) -> Self {
        Self {
            committed: self.committed.closed(),
            overrun: self.overrun,
            ..Self::default()
        }
    }

    pub fn is_within_bounds(&self) -> bool {
        self.overrun.is_none()
    }
}

/// What the invariants read of a server.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Facts {
    pub(crate) log: Ledger,
    /// What a crash would leave, if that is not `log`.
    pub(crate) flushed: Option<Ledger>,
    pub(crate) wipes: u8,
    pub(crate) repairing: bool,
    /// What each of the spec's expressions reads.
    pub(crate) seen: Vec<Seen>,
}

rename_fields!(Facts: log, flushed, seen);
