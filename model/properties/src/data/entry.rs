//! Log entries and their places.

use std::fmt;
use std::ops::{Add, Sub};

use raftcheck_system::{Rename, Renaming, Shown, Term};
use serde::{Deserialize, Serialize};

use super::{Config, Request};

/// A place in a log. The first entry has index 1, and 0 is the place before it.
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
pub struct Index(pub u8);

impl Index {
    pub const ZERO: Self = Self(0);

    /// The index of the last of `entries` entries.
    pub fn of(entries: usize) -> Self {
        Self(u8::try_from(entries).expect("a log has fewer than 256 entries"))
    }

    /// How many entries lie at or below this index.
    pub fn count(self) -> usize {
        usize::from(self.0)
    }
}

impl Add<usize> for Index {
    type Output = Self;

    fn add(self, entries: usize) -> Self {
        Self::of(self.count() + entries)
    }
}

impl Sub<usize> for Index {
    type Output = Self;

    fn sub(self, entries: usize) -> Self {
        Self::of(self.count() - entries)
    }
}

impl fmt::Display for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Entry {
    pub term: Term,
    pub payload: Payload,
}

impl Rename for Entry {
    fn rename(&mut self, to: Renaming<'_>) {
        self.term.rename(to);
        self.payload.rename(to);
    }

    fn show(&self) -> Option<Shown> {
        Some(Shown::record([("term", Shown::Term(self.term))]))
    }
}

impl Entry {
    pub fn config(&self) -> Option<Config> {
        match self.payload {
            Payload::Config(config) => Some(config),
            _ => None,
        }
    }

    /// As much of the entry as a witness keeps.
    pub fn without_data(self) -> Self {
        let payload = self.config().map_or(Payload::Blank, Payload::Config);
        Self { payload, ..self }
    }

    pub fn request(&self) -> Option<Request> {
        match self.payload {
            Payload::Request(request) => Some(request),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Payload {
    /// A no-op, or a proposal whose content does not matter.
    Blank,
    /// A proposal that can be told from another of the same term.
    Value(u8),
    Config(Config),
    Request(Request),
    /// The state machine is to drop its records of requests.
    Expiry,
}

impl Rename for Payload {
    fn rename(&mut self, to: Renaming<'_>) {
        if let Self::Config(config) = self {
            config.rename(to);
        }
    }
}

/// The entries of a log with their indexes.
pub fn indexed(log: &[Entry]) -> impl DoubleEndedIterator<Item = (Index, &Entry)> {
    log.iter()
        .enumerate()
        .map(|(place, entry)| (Index::of(place + 1), entry))
}

pub fn holds(log: &[Entry], index: Index, entry: &Entry) -> bool {
    log.get(index.count() - 1) == Some(entry)
}

/// The highest index up to which two logs are the same.
pub fn common_prefix(a: &[Entry], b: &[Entry]) -> Index {
    Index::of(a.iter().zip(b).take_while(|(a, b)| a == b).count())
}
