//! The `[cluster]` table: the servers, their quorums, and the changes to come.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use raftcheck_properties::{MAX_SERVERS, ServerSet};
use raftcheck_system::ServerId;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::validate::{Invalid, require};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
pub struct Cluster {
    /// The servers' names, or a count that names them A, B, C and so on.
    pub servers: Servers,
    /// The first voters. Left out, they are all servers but the learners.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub voters: Option<Vec<String>>,
    /// The first learners. They get the log and have no say.
    #[serde(default)]
    pub learners: Vec<String>,
    /// Servers that vote and acknowledge, but keep no data and never lead.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub witnesses: Vec<String>,
    /// The changes of membership to make, as in [{ voters = ["B", "C"] }].
    #[serde(default)]
    pub changes: Vec<MembershipChange>,
    /// Whether the changes come in their order, or in any.
    #[serde(default)]
    pub change_order: ChangeOrder,
    /// The servers in each zone.
    #[serde(default)]
    pub zones: BTreeMap<String, Vec<String>>,
    /// How many votes elect a leader, if not a majority.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub election_quorum: Option<u8>,
    /// How many copies commit an entry, if not a majority.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit_quorum: Option<u8>,
}

/// What a change leaves out stays as it was.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(
    default,
    deny_unknown_fields,
    rename_all = "kebab-case",
    expecting = "a table"
)]
pub struct MembershipChange {
    /// The voters after the change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub voters: Option<Vec<String>>,
    /// The learners after the change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub learners: Option<Vec<String>>,
    /// A server to make a voter, by the single-server procedure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub add: Option<String>,
    /// A server to remove, by the single-server procedure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remove: Option<String>,
    /// The servers that join under their next generation, having lost their disks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub wiped: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeOrder {
    #[default]
    Listed,
    /// Each leader may begin any change that its log lacks, so two leaders can begin rival ones.
    Any,
}

impl Cluster {
    /// The servers of these `names`, in any letter case, which the spec lists under `key`.
    pub(crate) fn resolve(&self, key: &str, names: &[String]) -> Result<ServerSet, Invalid> {
        let servers = &self.servers.0;
        let mut set = ServerSet::EMPTY;
        for name in names {
            let Some(place) = servers
                .iter()
                .position(|server| server.to_lowercase() == name.to_lowercase())
            else {
                let nearest = servers
                    .iter()
                    .min_by_key(|server| strsim::damerau_levenshtein(server, name));
                let nearest = nearest.map_or("", String::as_str);
                let all = servers.join(", ");
                let cause = format!(
                    "there is no server named {name:?}. Did you mean `{nearest}`? The servers are: {all}"
                );
                return Err(Invalid {
                    key: key.to_owned(),
                    cause,
                });
            };
            require(!set.contains(ServerId::at(place)), key, || {
                format!("it names {name} twice")
            })?;
            set = set | ServerSet::of(ServerId::at(place));
        }
        Ok(set)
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
        if (1..=MAX_SERVERS as i128).contains(&count) {
            return Ok(count as usize);
        }
        Err(E::custom(format!(
            "a cluster has 1 to {MAX_SERVERS} servers, not {count}"
        )))
    }
}

impl<'de> Visitor<'de> for ServersVisitor {
    type Value = Servers;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number of servers or a list of their names")
    }

    fn visit_i128<E: de::Error>(self, count: i128) -> Result<Servers, E> {
        Ok(Servers(
            ('A'..)
                .take(Self::check(count)?)
                .map(String::from)
                .collect(),
        ))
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

impl JsonSchema for Servers {
    fn schema_name() -> Cow<'static, str> {
        "Servers".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [
            { "type": "integer", "minimum": 1, "maximum": MAX_SERVERS },
            { "type": "array", "items": { "type": "string" }, "minItems": 1, "maxItems": MAX_SERVERS },
        ] })
    }
}
