//! The contents of a log whose start may be compacted.

use raftcheck_system::{Term, rename_fields};
use serde::{Deserialize, Serialize};

use super::{Config, Entry, Index, Machine};

/// What stands for the entries up to `index`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Snapshot {
    pub index: Index,
    pub term: Term,
    pub config: Config,
    pub machine: Machine,
}

rename_fields!(Snapshot: term, config);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Ledger {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<Box<Snapshot>>,
    /// The entries after the snapshot.
    pub entries: Vec<Entry>,
}

rename_fields!(Ledger: snapshot, entries);

impl Ledger {
    /// The last index that the snapshot covers.
    pub fn compacted(&self) -> Index {
        self.snapshot
            .as_ref()
            .map_or(Index::ZERO, |snapshot| snapshot.index)
    }

    pub fn last_index(&self) -> Index {
        self.compacted() + self.entries.len()
    }

    /// The term of the last entry, even if that is compacted. Term 0 if there is none.
    pub fn last_term(&self) -> Term {
        let compacted = self.snapshot.as_ref().map(|snapshot| snapshot.term);
        self.entries
            .last()
            .map(|entry| entry.term)
            .or(compacted)
            .unwrap_or(Term::ZERO)
    }

    /// `None` if it is compacted or past the end.
    pub fn get(&self, index: Index) -> Option<&Entry> {
        self.entries
            .get(index.count().checked_sub(self.compacted().count() + 1)?)
    }

    pub fn indexed(&self) -> impl DoubleEndedIterator<Item = (Index, &Entry)> {
        let first = self.compacted() + 1;
        self.entries
            .iter()
            .enumerate()
            .map(move |(place, entry)| (first + place, entry))
    }

    /// The entries that it has above `after`, up to `last`.
    pub fn between(
        &self,
        after: Index,
        last: Index,
    ) -> impl DoubleEndedIterator<Item = (Index, &Entry)> {
        self.indexed()
            .filter(move |&(index, _)| after < index && index <= last)
    }

    /// This log's entries that `other` neither has nor may have compacted.
    pub fn missing_from<'a>(
        &'a self,
        other: &'a Self,
    ) -> impl DoubleEndedIterator<Item = (Index, &'a Entry)> {
        self.indexed()
            .filter(|&(index, entry)| match &other.snapshot {
                Some(snapshot) if index <= snapshot.index => {
                    entry.term > snapshot.term
                        || index == snapshot.index && entry.term != snapshot.term
                }
                _ => other.get(index) != Some(entry),
            })
    }

    /// The snapshot, and the entries up to `last`.
    pub fn up_to(&self, last: Index) -> Self {
        Self {
            snapshot: self.snapshot.clone(),
            entries: self
                .between(Index::ZERO, last)
                .map(|(_, entry)| *entry)
                .collect(),
        }
    }
}
