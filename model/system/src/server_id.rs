//! The name of an actor.

use serde::{Deserialize, Serialize};
use stateright::actor::Id;

/// The most actors that a system may have.
pub const MAX_ACTORS: usize = 10;

/// An actor's position in its system, from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ServerId(pub u8);

impl ServerId {
    /// The first `count` ids.
    pub fn all(count: usize) -> impl Iterator<Item = Self> + Clone {
        (0..count).map(Self::at)
    }

    #[inline]
    pub fn at(index: usize) -> Self {
        Self(u8::try_from(index).expect("an actor's id fits in a byte"))
    }

    #[inline]
    pub fn index(self) -> usize {
        usize::from(self.0)
    }
}

impl From<Id> for ServerId {
    #[inline]
    fn from(id: Id) -> Self {
        Self::at(usize::from(id))
    }
}

impl From<ServerId> for Id {
    #[inline]
    fn from(id: ServerId) -> Self {
        Id::from(id.index())
    }
}
