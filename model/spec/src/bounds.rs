//! The `[bounds]` table: every limit on what is explored.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
pub struct Bounds {
    /// The highest term, or "unbounded". Servers start in term 0.
    pub terms: Terms,
    /// The most entries in one log, no-ops included. Configuration entries come on top.
    pub entries: u8,
    /// How many distinct values a leader may propose.
    #[serde(default = "number::<1>")]
    pub values: u8,
    /// How many servers may stand in one term.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub candidates: Option<u8>,
    /// Whether followers are told the commit index.
    #[serde(default = "yes")]
    pub tell_commit: bool,
    /// If terms are unbounded and an audit forbids closing them, the highest bound to try instead.
    #[serde(default = "number::<3>")]
    pub fallback_terms: u8,
    /// How often, in all, a server may lose its disk.
    #[serde(default)]
    pub wipes: u8,
    /// How often, in all, a server may restart without entries that it had flushed.
    #[serde(default)]
    pub lost_tails: u8,
    /// On a network that repeats nothing, how many copies of one message may be on their way at once.
    #[serde(default = "number::<1>")]
    pub copies: u8,
    /// How many writes a queued disk may have waiting.
    #[serde(default = "number::<2>")]
    pub unflushed: u8,
    /// How many writes all clients together may send.
    #[serde(default)]
    pub writes: u8,
    /// How many reads all clients together may send.
    #[serde(default)]
    pub reads: u8,
    /// How many clients share the writes and reads.
    #[serde(default = "number::<1>")]
    pub clients: u8,
    /// How many keys the state machine has, up to 3.
    #[serde(default = "number::<1>")]
    pub keys: u8,
    /// How many leases a leader may ask for in one term.
    #[serde(default = "number::<1>")]
    pub leases: u8,
    /// How often the worker of outside effects may crash.
    #[serde(default = "number::<1>")]
    pub worker_crashes: u8,
    /// If set, the spec is too large to exhaust, and is simulated with this many random walks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub walks: Option<u64>,
}

fn number<const N: u8>() -> u8 {
    N
}

fn yes() -> bool {
    true
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Terms {
    UpTo(u16),
    Unbounded,
}

const UNBOUNDED: &str = "unbounded";

impl Serialize for Terms {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::UpTo(highest) => highest.serialize(serializer),
            Self::Unbounded => UNBOUNDED.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Terms {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TermsVisitor)
    }
}

struct TermsVisitor;

impl Visitor<'_> for TermsVisitor {
    type Value = Terms;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the highest term or \"{UNBOUNDED}\"")
    }

    fn visit_i64<E: de::Error>(self, highest: i64) -> Result<Terms, E> {
        self.visit_u64(
            u64::try_from(highest)
                .map_err(|_| E::invalid_value(Unexpected::Signed(highest), &Self))?,
        )
    }

    fn visit_u64<E: de::Error>(self, highest: u64) -> Result<Terms, E> {
        // Validation refuses what is this large, and says what the limit is.
        Ok(Terms::UpTo(u16::try_from(highest).unwrap_or(u16::MAX)))
    }

    fn visit_str<E: de::Error>(self, word: &str) -> Result<Terms, E> {
        if word == UNBOUNDED {
            Ok(Terms::Unbounded)
        } else {
            Err(E::invalid_value(Unexpected::Str(word), &self))
        }
    }
}

impl JsonSchema for Terms {
    fn schema_name() -> Cow<'static, str> {
        "Terms".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [{ "type": "integer", "minimum": 1 }, { "const": UNBOUNDED }] })
    }
}
