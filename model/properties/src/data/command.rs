//! What clients ask for, and what they are told. No two clients are alike, so nothing here is renamed.

use std::fmt;

use raftcheck_system::{ServerId, rename_fields};
use serde::{Deserialize, Serialize};

/// A retry has the id of the request that it repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RequestId {
    pub client: ServerId,
    /// The number of the request among its client's, from 1.
    pub number: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Request {
    pub id: RequestId,
    pub command: Command,
}

rename_fields!(RequestId);
rename_fields!(Request);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key(pub u8);

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["x", "y", "z"].get(usize::from(self.0)).unwrap_or(&"?"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Command {
    Get(Key),
    Put(Key, u8),
    /// Adds one and gives the sum, so running it twice shows.
    Add(Key),
    /// Records the intent of an outside effect. The request's id is the effect's key.
    Order,
    /// A worker takes over an intent.
    Claim(RequestId),
    /// The owner of this `generation` records how an intent ended.
    Settle {
        intent: RequestId,
        generation: u8,
        certain: bool,
    },
}

impl Command {
    pub fn is_read(self) -> bool {
        matches!(self, Self::Get(_))
    }

    /// The key that it reads or writes, if any.
    pub fn key(self) -> Option<Key> {
        match self {
            Self::Get(key) | Self::Put(key, _) | Self::Add(key) => Some(key),
            Self::Order | Self::Claim(_) | Self::Settle { .. } => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Done,
    Value(u8),
    /// The id was used for another command, so this one did not run.
    Conflict,
    /// The id's record is gone, so whether the command ever ran is unknown.
    Expired,
    /// The worker owns the intent, under this generation.
    Claimed(u8),
}
