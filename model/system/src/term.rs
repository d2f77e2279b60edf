//! A term: a logical clock that a protocol can copy and compare, and nothing else.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::numbering;

/// A term has no arithmetic, so a protocol behaves alike under any renumbering that keeps the order.
/// Only [`term_timers`](crate::TermStructure::term_timers) is handed a new one.
///
/// Every other route to the number (printing, hashing, serialising, [`numbering`]) is noticed
/// during a search, which then does without closing terms.
///
/// ```compile_fail
/// let next = raftcheck_system::Term::ZERO + 1;
/// ```
#[derive(Clone, Copy, Default, Eq)]
pub struct Term(pub(crate) u16);

impl Term {
    /// The term in which every server starts. No renumbering moves it.
    pub const ZERO: Self = Self(0);
}

impl Ord for Term {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        numbering::compared(*self, *other, true);
        self.0.cmp(&other.0)
    }
}

impl PartialOrd for Term {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Term {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        numbering::compared(*self, *other, false);
        self.0 == other.0
    }
}

impl Hash for Term {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        numbering::number(*self).hash(state);
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        numbering::number(*self).fmt(f)
    }
}

impl fmt::Debug for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Term {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        numbering::number(*self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Term {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        u16::deserialize(deserializer).map(numbering::term)
    }
}
