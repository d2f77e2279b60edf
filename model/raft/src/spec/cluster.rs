//! The `[cluster]` table: the servers and their quorums.

use std::fmt;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

pub const MAX_SERVERS: u8 = 7;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
pub struct Cluster {
    pub servers: Servers,
    /// How many votes elect a leader, if not a majority.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub election_quorum: Option<u8>,
    /// How many copies commit an entry, if not a majority.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit_quorum: Option<u8>,
}

impl Cluster {
    pub fn election_quorum_size(&self) -> usize {
        self.election_quorum.map_or(self.servers.0.len() / 2 + 1, usize::from)
    }

    pub fn commit_quorum_size(&self) -> usize {
        self.commit_quorum.map_or(self.servers.0.len() / 2 + 1, usize::from)
    }
}

/// The servers' names. A spec may give a count instead, which names them A, B, C and so on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Servers(pub Vec<String>);

impl<'de> Deserialize<'de> for Servers {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ServersVisitor)
    }
}

struct ServersVisitor;

impl ServersVisitor {
    fn check<E: de::Error>(count: i128) -> Result<usize, E> {
        if (1..=i128::from(MAX_SERVERS)).contains(&count) {
            return Ok(count as usize);
        }
        Err(E::custom(format!("a cluster has 1 to {MAX_SERVERS} servers, not {count}")))
    }
}

impl<'de> Visitor<'de> for ServersVisitor {
    type Value = Servers;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number of servers or a list of their names")
    }

    fn visit_i128<E: de::Error>(self, count: i128) -> Result<Servers, E> {
        Ok(Servers(('A'..).take(Self::check(count)?).map(String::from).collect()))
    }

    fn visit_i64<E: de::Error>(self, count: i64) -> Result<Servers, E> {
        self.visit_i128(count.into())
    }

    fn visit_u64<E: de::Error>(self, count: u64) -> Result<Servers, E> {
        self.visit_i128(count.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, names: A) -> Result<Servers, A::Error> {
        let names = Vec::<String>::deserialize(SeqAccessDeserializer::new(names))?;
        Self::check(names.len() as i128).map(|_| Servers(names))
    }
}
