//! The history that the properties need.

use std::collections::{BTreeMap, BTreeSet};

use raftcheck_system::{ServerId, Term, rename_fields};

use crate::expression::Seen;
use crate::liveness::split_votes::Ballots;
use crate::liveness::stability::Tenure;
use crate::safety::minority::Earlier;
use crate::{Config, Entry, History, Index, LeaseId, Ledger, Payload, Request, RequestId};

/// Only what a checked property reads is kept, since every difference here is another state.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Monitor {
    /// Each leader of each open term, with the log that it started from.
    pub(crate) leaders: BTreeMap<Leader, Vec<Entry>>,
    pub(crate) committed: BTreeMap<(Index, Entry), Commit>,
    /// How many servers have stood in each open term.
    pub(crate) candidates: BTreeMap<Term, u8>,
    pub(crate) wipes: u8,
    /// Whether an operator has forced a shrink.
    pub(crate) forced: bool,
    /// The leases whose time is running.
    pub(crate) leases: BTreeSet<LeaseId>,
    pub(crate) invoked: BTreeSet<Request>,
    pub(crate) history: History,
    pub(crate) effects: BTreeSet<RequestId>,
    /// How many of a goal's milestones have been reached in turn.
    pub(crate) reached: u8,
    pub(crate) earlier: Option<Box<Earlier>>,
    pub(crate) ballots: Option<Box<Ballots>>,
    pub(crate) tenure: Option<Box<Tenure>>,
}

rename_fields!(Monitor: leaders, committed, candidates, leases, earlier, ballots, tenure);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Leader {
    pub term: Term,
    pub server: ServerId,
    /// A server that has lost its disk is another server.
    pub wipes: u8,
}

rename_fields!(Leader: term, server);

/// The first commit of an entry in the lowest term that committed it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Commit {
    /// Term 0 stands for any closed term.
    pub term: Term,
    pub config: Config,
}

rename_fields!(Commit: term, config);

impl Monitor {
    /// Once every term so far is over, every leader to come must hold every committed entry.
    pub fn closed(&self) -> Self {
        let committed = self
            .committed
            .iter()
            .map(|(&entry, &commit)| (entry, Commit { term: Term::ZERO, ..commit }));
        Self {
            committed: committed.collect(),
            leaders: BTreeMap::new(),
            candidates: BTreeMap::new(),
            ballots: self.ballots.as_ref().map(|ballots| Box::new(ballots.closed())),
            ..self.clone()
        }
    }

    /// The committed entries from index 1 on, as far as there is one for each index.
    pub(crate) fn committed_log(&self) -> Vec<Entry> {
        let mut log = Vec::new();
        for &(index, entry) in self.committed.keys() {
            if index == Index::of(log.len() + 1) {
                log.push(entry);
            }
        }
        log
    }

    /// The whole log behind a ledger. A snapshot stands for the committed entries up to its last. If
    /// its last is not one of them, it stands for blank entries of its term, which match nothing.
    pub(crate) fn see_through(&self, ledger: &Ledger) -> Vec<Entry> {
        let mut log = Vec::new();
        if let Some(snapshot) = &ledger.snapshot {
            log = self.committed_log();
            log.truncate(snapshot.index.count());
            if log.len() < snapshot.index.count()
                || log.last().is_some_and(|last| last.term != snapshot.term)
            {
                log = vec![
                    Entry { term: snapshot.term, payload: Payload::Blank };
                    snapshot.index.count()
                ];
            }
        }
        log.extend(&ledger.entries);
        log
    }
}

/// What the invariants read of a server.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Facts {
    pub(crate) log: Ledger,
    /// What a crash would leave, if that is not `log`.
    pub(crate) flushed: Option<Ledger>,
    pub(crate) wipes: u8,
    /// What each of the spec's expressions reads.
    pub(crate) seen: Vec<Seen>,
}

rename_fields!(Facts: log, flushed, seen);
