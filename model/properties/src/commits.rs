//! Every entry that any server has taken to be committed.

use std::collections::BTreeMap;

use raftcheck_system::{Term, rename_fields};

use crate::{Config, Entry, Index, Ledger, Payload};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Commits {
    pub(crate) entries: BTreeMap<(Index, Entry), Commit>,
}

rename_fields!(Commits: entries);

/// The first commit of an entry in the lowest term that committed it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Commit {
    /// Term 0 stands for any closed term. The properties of a state see every term as closed.
    pub term: Term,
    pub config: Config,
}

rename_fields!(Commit: term, config);

impl Commits {
    pub(crate) fn closed(&self) -> Self {
        let closed = |(&entry, &commit)| {
            (
                entry,
                Commit {
                    term: Term::ZERO,
                    ..commit
                },
            )
        };
        Self {
            entries: self.entries.iter().map(closed).collect(),
        }
    }

    /// The committed entries from index 1 on, as far as there is one for each index.
    pub(crate) fn log(&self) -> Vec<Entry> {
        let mut log = Vec::new();
        for &(index, entry) in self.entries.keys() {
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
            log = self.log();
            log.truncate(snapshot.index.count());
            if log.len() < snapshot.index.count()
                || log.last().is_some_and(|last| last.term != snapshot.term)
            {
                log = vec![
                    Entry {
                        term: snapshot.term,
                        payload: Payload::Blank
                    };
                    snapshot.index.count()
                ];
            }
        }
        log.extend(&ledger.entries);
        log
    }
}
