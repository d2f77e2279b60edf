//! The adapter protocol: one request a line on the adapter's stdin, and one reply a line on its stdout.
//! docs/adapters.md explains it. Servers are numbered from 0, and indexes from 1.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::opaque::Opaque;

/// Every kind of line. This type exists only to give the schema a root.
#[derive(JsonSchema)]
#[schemars(title = "The lines of raftcheck's adapter protocol")]
pub struct Lines<'a> {
    pub request: Request<'a>,
    pub reply: Reply,
    pub panic: Panic,
    pub bound: Bound,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Request<'a> {
    /// Forget the server in hand. Make a new one with an empty disk, and give it each input of the
    /// `history`. Only its state is read from the reply.
    Start {
        id: u8,
        config: &'a Members,
        /// The spec's `[adapter.options]`.
        options: &'a serde_json::Map<String, serde_json::Value>,
        history: &'a [Arc<Input>],
    },
    /// Give the server in hand one more input.
    Input(&'a Input),
}

/// An input for a server.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Input {
    Message {
        from: u8,
        body: Opaque,
    },
    /// Only for a server that does not lead.
    ElectionTimeout,
    /// Only for a leader, as are `propose`, `change` and `finish-change`.
    Heartbeat,
    /// Append an entry with this `data`.
    Propose {
        data: String,
    },
    /// Begin to change to these members.
    Change {
        to: Members,
    },
    /// Leave the joint stage.
    FinishChange,
    /// Hand over to this server. Only with `protocol.transfer`.
    Transfer {
        to: u8,
    },
    /// The clock advances. Only with `protocol.clocks`.
    Tick,
    /// Replace the entries up to `index`, which are applied, by a snapshot.
    Compact {
        index: u8,
    },
    /// A client's read. The same one may come again.
    Read {
        id: u16,
    },
    /// Crash, and start again from the disk.
    Restart,
    /// Lose the disk. An adapter is never sent this: raftcheck starts a new server instead.
    #[schemars(skip)]
    Wipe,
    /// One of the `steps` of the last reply.
    Step {
        name: String,
    },
    /// Become a new follower with this disk. Only for an adapter that `renumbers`, as is `set-term`.
    Boot(Disk),
    /// Raise the current term to this one, in memory and on disk, and change nothing else.
    SetTerm {
        term: u32,
    },
}

/// All that a server keeps from one term to the next, or from one release to the next.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub struct Disk {
    pub term: u32,
    /// Whom it has voted for in that term. Only an upgrade gives a vote.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vote: Option<u8>,
    pub log: Vec<Entry>,
    pub compacted: u8,
    pub commit: u8,
    pub applied: u8,
}

#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(deny_unknown_fields)]
pub struct Members {
    pub voters: BTreeSet<u8>,
    /// In the joint stage, the voters that are to replace `voters`.
    #[serde(default)]
    pub incoming: BTreeSet<u8>,
    #[serde(default)]
    pub learners: BTreeSet<u8>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reply {
    pub view: ServerView,
    /// All of the server's state that `view` leaves out. Without it no two histories count as one state, so
    /// the server can only be simulated.
    #[serde(default, deserialize_with = "even_null")]
    pub key: Option<Opaque>,
    /// The parts of the state that the key leaves out on purpose. The verdict lists all that any reply has named.
    #[serde(default)]
    pub omits: Vec<String>,
    #[serde(default)]
    pub sent: Vec<Message>,
    /// The reads that it answers now, from what it has applied.
    #[serde(default)]
    pub served: Vec<u16>,
    /// What it may do of its own accord, such as "flush" or "apply".
    #[serde(default)]
    pub steps: BTreeSet<String>,
    /// Whether each key and body writes server 2 as "@2", and sets of servers as objects. That lets
    /// the search use symmetry.
    #[serde(default)]
    pub renames: bool,
    /// Whether each key and body writes term 3 as "#3", and the adapter takes `boot` and `set-term`. That lets
    /// the search close terms.
    #[serde(default)]
    pub renumbers: bool,
}

fn even_null<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Opaque>, D::Error> {
    Opaque::deserialize(from).map(Some)
}

/// The reply if a step passes a bound of the adapter's own, as on the length of a queue. The step is not taken.
#[derive(Deserialize, JsonSchema)]
pub struct Bound {
    /// What the search is limited to, for the verdict.
    pub bound: String,
}

/// The reply if the implementation panics or fails an assertion.
#[derive(Deserialize, JsonSchema)]
pub struct Panic {
    pub panic: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ServerView {
    pub role: Role,
    pub term: u32,
    pub vote: Option<u8>,
    /// The log from index 1, with the entries that its snapshot stands for.
    pub log: Vec<Entry>,
    /// The log that a crash would leave, if that is another.
    pub durable: Option<Vec<Entry>>,
    /// How many entries its snapshot stands for.
    #[serde(default)]
    pub compacted: u8,
    pub commit: u8,
    pub applied: u8,
    /// As leader, the match index of each other server.
    #[serde(default, rename = "match")]
    pub matched: BTreeMap<u8, u8>,
    /// As leader, the next index of each other server.
    #[serde(default)]
    pub next: BTreeMap<u8, u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Follower,
    PreCandidate,
    Candidate,
    Leader,
}

#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub term: u32,
    /// The entry's data, as it was proposed. A no-op has none.
    #[serde(default)]
    pub data: String,
    /// If it is a configuration, the members from then on.
    pub config: Option<Members>,
}

#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(deny_unknown_fields)]
pub struct Message {
    pub to: u8,
    /// The term that its sender was in, even if it is about another, as a pre-vote is.
    pub term: u32,
    /// What stories and milestones take it for. Its recipient never sees this.
    pub about: About,
    pub body: Opaque,
}

#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
pub enum About {
    VoteRequest,
    VoteReply {
        granted: bool,
    },
    PreVoteRequest,
    PreVoteReply {
        granted: bool,
    },
    TimeoutNow,
    /// An append that covers the log from just past `after` up to `last`.
    Append {
        after: u8,
        last: u8,
        commit: u8,
    },
    AppendAccepted {
        last: u8,
    },
    AppendRejected {
        after: u8,
    },
    InstallSnapshot {
        last: u8,
    },
    Other {
        name: String,
    },
}
