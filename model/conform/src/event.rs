//! What a server records. As JSON, one object a line, this is raftcheck's own log format.

use std::borrow::Cow;
use std::fmt;
use std::rc::Rc;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::Members;

pub type Term = u64;

/// A place in a log. The first entry has index 1.
pub type Index = u64;

/// The limit on indexes, which leaves room to add two of them.
const MAX_INDEX: Index = 1 << 62;

/// One line of a log. It may have other fields too, such as a time, which are ignored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    #[serde(flatten)]
    pub event: Event,
    /// The server that did it.
    pub server: Name,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr)]
#[serde(tag = "raftcheck", rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    /// The server starts or restarts, with what it has read from its disk.
    Start(Start),
    /// The server goes by this configuration from now on.
    Config(Rc<Members>),
    /// The server becomes a follower, in a higher term or in its own.
    Follow { term: Term },
    /// The server becomes a candidate, and votes for itself.
    Stand { term: Term },
    /// The server grants its vote. A pre-vote is no vote.
    Vote {
        term: Term,
        #[serde(rename = "for")]
        candidate: Name,
        /// The index of the candidate's last entry, as its request gives it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        last_index: Option<Index>,
        /// The term of the candidate's last entry, as its request gives it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        last_term: Option<Term>,
        /// True if the reply still waits for the disk, so that a crash may keep it from being sent.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        queued: bool,
    },
    /// The server receives a vote that was granted for `term`.
    GotVote { term: Term, from: Name },
    /// The server becomes leader.
    Lead { term: Term },
    /// The server puts entries in its log, in place of any from `index` on.
    Append(Append),
    /// The server removes its entries from `index` on.
    Truncate { index: Index },
    /// The server's log is on disk up to `index`.
    Flush { index: Index },
    /// The server tells the leader of `term` that it has that leader's log up to `index`.
    Ack {
        term: Term,
        index: Index,
        /// True if the reply still waits for the disk, so that a crash may keep it from being sent.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        queued: bool,
    },
    /// The server receives an acknowledgement that was sent in `term`.
    GotAck {
        term: Term,
        index: Index,
        from: Name,
    },
    /// The server's commit index changes.
    Commit {
        index: Index,
        /// On a follower, the commit index in the leader's message.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        leader_commit: Option<Index>,
    },
    /// The server takes or installs a snapshot. It keeps the entries after it, unless its log conflicts
    /// with it.
    Snapshot(Snapshot),
    /// The server has applied its log up to `index`.
    Apply {
        index: Index,
        /// A digest of its state machine.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        state: Option<Name>,
    },
    /// From a trace that has only lengths: the server accepts an append, whose entries must be inferred.
    #[serde(skip)]
    Accept(Accept),
    /// From a trace that has only lengths: the server's log now ends at `last`.
    #[serde(skip)]
    Resize { last: Index },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Start {
    pub term: Term,
    /// Whom it has voted for in that term. Leave it out only if there is nobody.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vote: Option<Name>,
    /// The index of its last entry, or of its snapshot if no entry follows that.
    pub last_index: Index,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_term: Option<Term>,
    #[serde(default)]
    pub commit: Index,
    /// Set if this is no restart: the recording begins while the server is running in this role.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub running: Option<Role>,
    /// True if it has lost its disk, and the cluster treats it as a stranger. Its promises are void.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub wiped: bool,
    /// True if it records `got-vote` and `got-ack`. The first of those says the same.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub receipts: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Append {
    /// The index of the first entry.
    pub index: Index,
    /// The term of the entries, which on a follower may be below its own.
    pub term: Term,
    /// How many entries of that term there are. The default is 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub count: Option<u64>,
    /// A digest of the first entry's content.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<Name>,
    /// The configuration in the first entry. An entry that holds one must give it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config: Option<Rc<Members>>,
    /// Whether the first entry holds a configuration that the trace does not give.
    #[serde(skip)]
    pub hides_config: bool,
}

impl Append {
    pub fn last(&self) -> Index {
        self.index + self.count.unwrap_or(1) - 1
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Snapshot {
    /// The index of the last entry that it covers.
    pub index: Index,
    /// The term of that entry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub term: Option<Term>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config: Option<Rc<Members>>,
    /// A digest of its state machine, as `apply` gives it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<Name>,
}

/// An append from the leader of the server's term.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Accept {
    /// The entry just before those in the message.
    pub previous: Index,
    pub previous_term: Term,
    /// The last entry in the message.
    pub last: Index,
    /// Where the server's log ends afterwards.
    pub length: Index,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Role {
    Follower,
    Candidate,
    Leader,
}

impl Event {
    /// The highest index that the event names.
    pub fn index(&self) -> Option<Index> {
        match *self {
            Self::Start(ref start) => Some(start.last_index.max(start.commit)),
            Self::Append(ref append) => Some(append.last()),
            Self::Accept(accept) => Some(accept.last.max(accept.length)),
            Self::Truncate { index }
            | Self::Flush { index }
            | Self::Ack { index, .. }
            | Self::GotAck { index, .. }
            | Self::Commit { index, .. }
            | Self::Snapshot(Snapshot { index, .. })
            | Self::Apply { index, .. }
            | Self::Resize { last: index } => Some(index),
            _ => None,
        }
    }

    /// Refuses what means nothing. A mere mistake in Raft is for the rules to find.
    pub(crate) fn validate(&self) -> Result<(), String> {
        let too_high = || Err(format!("an index is above the limit of {MAX_INDEX}"));
        match self {
            Self::Append(Append { index: 0, .. }) | Self::Truncate { index: 0 } => {
                Err("the first entry of a log has index 1, not 0".to_owned())
            }
            Self::Append(Append { count: Some(0), .. }) => {
                Err("an append has at least one entry: use `truncate` to remove some".to_owned())
            }
            Self::Append(append) if append.index.max(append.count.unwrap_or(1)) > MAX_INDEX => {
                too_high()
            }
            _ if self.index() > Some(MAX_INDEX) => too_high(),
            _ => Ok(()),
        }
    }
}

/// A server's id, or a digest. A number stands for its digits, so 7 and "7" are one server.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Name(Rc<str>);

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl AsRef<str> for Name {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NameVisitor)
    }
}

struct NameVisitor;

impl Visitor<'_> for NameVisitor {
    type Value = Name;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string or a whole number")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Name, E> {
        Ok(text.into())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Name, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Name, E> {
        self.visit_str(&number.to_string())
    }
}

impl JsonSchema for Name {
    fn schema_name() -> Cow<'static, str> {
        "Name".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "integer"] })
    }
}
