//! A server's log.

use raftcheck_properties::{Entry, Index};
use raftcheck_system::{Term, rename_fields};
use serde::{Deserialize, Serialize};

/// What identifies an entry. Positions are ordered by term, then by index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Position {
    pub term: Term,
    pub index: Index,
}

rename_fields!(Position: term);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Log {
    entries: Vec<Entry>,
}

rename_fields!(Log: entries);

impl Log {
    pub fn last_index(&self) -> Index {
        Index::of(self.entries.len())
    }

    pub fn last(&self) -> Position {
        self.position(self.last_index()).expect("a log holds its last entry")
    }

    /// `None` past the end. Every log has the place before its first entry, in term 0.
    pub fn position(&self, index: Index) -> Option<Position> {
        let term = match index {
            Index::ZERO => Term::ZERO,
            _ => self.entries.get(index.count() - 1)?.term,
        };
        Some(Position { term, index })
    }

    pub fn contains(&self, position: Position) -> bool {
        self.position(position.index) == Some(position)
    }

    /// The entries that follow `index`.
    pub fn after(&self, index: Index) -> &[Entry] {
        self.entries.get(index.count()..).unwrap_or_default()
    }

    pub fn push(&mut self, entry: Entry) {
        self.entries.push(entry);
    }

    /// Removes the entries that follow `index`.
    pub fn truncate(&mut self, index: Index) {
        self.entries.truncate(index.count());
    }
}
