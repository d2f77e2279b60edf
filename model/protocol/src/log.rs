//! A server's log, whose start may have given way to a snapshot.

use raftcheck_properties::{Config, Entry, Index, Snapshot};
use raftcheck_system::{Rename, Term, rename_fields};
use serde::{Deserialize, Serialize};

/// What identifies an entry. Positions are ordered by term, then by index.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Rename,
)]
pub struct Position {
    pub term: Term,
    pub index: Index,
}

impl From<&Snapshot> for Position {
    fn from(snapshot: &Snapshot) -> Self {
        Self {
            term: snapshot.term,
            index: snapshot.index,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Log {
    pub snapshot: Option<Box<Snapshot>>,
    /// The entries after the snapshot.
    pub entries: Vec<Entry>,
}

rename_fields!(Log: snapshot, entries);

impl Log {
    /// The place just before the first entry: the end of the snapshot, or index 0 in term 0.
    pub fn start(&self) -> Position {
        self.snapshot
            .as_deref()
            .map(Position::from)
            .unwrap_or_default()
    }

    pub fn last_index(&self) -> Index {
        self.start().index + self.entries.len()
    }

    pub fn last(&self) -> Position {
        self.position(self.last_index())
            .expect("a log holds its last entry")
    }

    /// `None` before the start or past the end.
    pub fn position(&self, index: Index) -> Option<Position> {
        match index.count().checked_sub(self.start().index.count())? {
            0 => Some(self.start()),
            count => Some(Position {
                term: self.entries.get(count - 1)?.term,
                index,
            }),
        }
    }

    pub fn contains(&self, position: Position) -> bool {
        self.position(position.index) == Some(position)
    }

    /// The entries that follow `index`.
    pub fn after(&self, index: Index) -> &[Entry] {
        self.entries
            .get(self.count_up_to(index)..)
            .unwrap_or_default()
    }

    /// The entries up to `index` that are not compacted.
    pub fn up_to(&self, index: Index) -> &[Entry] {
        self.entries
            .get(..self.count_up_to(index))
            .unwrap_or(&self.entries)
    }

    /// Removes the entries that follow `index`.
    pub fn truncate(&mut self, index: Index) {
        self.entries.truncate(self.count_up_to(index));
    }

    /// The newest configuration at or before `index`, and its place. `None` if it has only ever had
    /// the first.
    pub fn config_at(&self, index: Index) -> Option<(Index, Config)> {
        let mut entries = self.up_to(index).iter().enumerate().rev();
        let in_entries = entries
            .find_map(|(place, entry)| Some((self.start().index + (place + 1), entry.config()?)));
        in_entries.or_else(|| {
            self.snapshot
                .as_ref()
                .map(|snapshot| (snapshot.index, snapshot.config))
        })
    }

    /// The highest index up to which `other` is known to be the same.
    pub fn shared_with(&self, other: &Self) -> Index {
        let shared = |&index: &Index| self.position(index).is_some_and(|own| other.contains(own));
        (0..=self.last_index().0)
            .map(Index)
            .rfind(shared)
            .unwrap_or(Index::ZERO)
    }

    fn count_up_to(&self, index: Index) -> usize {
        index.count().saturating_sub(self.start().index.count())
    }
}
