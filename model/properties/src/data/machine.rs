//! The contents of a state machine.

use std::collections::BTreeMap;

use raftcheck_system::{ServerId, rename_fields};
use serde::{Deserialize, Serialize};
use serde_with::{Seq, serde_as};

use super::{Command, Key, Outcome, RequestId};

#[serde_as]
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Machine {
    pub values: Values,
    /// The result of each request that has run and not expired.
    #[serde_as(as = "Seq<(_, _)>")]
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub records: BTreeMap<RequestId, Record>,
    /// For each client, the highest request whose record has expired.
    #[serde_as(as = "Seq<(_, _)>")]
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub expired: BTreeMap<ServerId, u8>,
    #[serde_as(as = "Seq<(_, _)>")]
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub outbox: BTreeMap<RequestId, Intent>,
    /// How often each request has run. It is there for the properties: no rule may read it.
    #[serde_as(as = "Seq<(_, _)>")]
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub runs: BTreeMap<RequestId, u8>,
}

rename_fields!(Machine);

/// The value of each key. Every key starts at 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Values(pub [u8; Self::KEYS]);

impl Values {
    pub const KEYS: usize = 3;
    /// What corrupt data reads as. No client writes this.
    pub const GARBAGE: Self = Self([99; Self::KEYS]);
}

impl Default for Values {
    fn default() -> Self {
        Self([1; Self::KEYS])
    }
}

impl std::ops::Index<Key> for Values {
    type Output = u8;

    fn index(&self, key: Key) -> &u8 {
        &self.0[usize::from(key.0)]
    }
}

impl std::ops::IndexMut<Key> for Values {
    fn index_mut(&mut self, key: Key) -> &mut u8 {
        &mut self.0[usize::from(key.0)]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Record {
    pub command: Command,
    pub outcome: Outcome,
}

/// How far an outside effect has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Intent {
    /// The effect is not settled, and has had this many owners.
    Open(u8),
    Done,
    /// Nobody can tell whether it happened.
    Uncertain,
}
