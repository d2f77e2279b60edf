//! What raftcheck and a server say to each other. Servers are numbered from 0, and indexes from 1.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A server, which is written so that the search can rename it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub u64);

/// A term, which is written so that the search can renumber it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(pub u64);

macro_rules! marked {
    ($type:ident, $mark:literal) => {
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                to.collect_str(&format_args!("{}{}", $mark, self.0))
            }
        }

        /// raftcheck's own fields have plain numbers.
        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                let value = serde_json::Value::deserialize(from)?;
                let marked = || value.as_str()?.strip_prefix($mark)?.parse().ok();
                let number = value.as_u64().or_else(marked);
                number
                    .map(Self)
                    .ok_or_else(|| D::Error::custom(format!("{value} is no {}", stringify!($type))))
            }
        }
    };
}

marked!(Id, '@');
marked!(Term, '#');

/// Who a server is.
#[derive(Clone, Debug, Deserialize)]
pub struct Setup<Options> {
    pub id: Id,
    /// The members before any entry.
    pub config: Members,
    pub options: Options,
}

/// A configuration. It needs no marks, since the search only swaps servers that each configuration treats alike.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Members {
    pub voters: BTreeSet<u64>,
    /// In the joint stage, the voters that are to replace `voters`.
    pub incoming: BTreeSet<u64>,
    pub learners: BTreeSet<u64>,
}

impl Members {
    /// The joint stage on the way to `next`, or `next` itself if the voters stay.
    pub fn joint_with(&self, next: Self) -> Self {
        match self.voters == next.voters {
            true => next,
            false => Self {
                voters: self.voters.clone(),
                incoming: next.voters,
                ..next
            },
        }
    }

    /// The members once this joint stage is over.
    pub fn finished(&self) -> Self {
        Self {
            voters: self.incoming.clone(),
            incoming: BTreeSet::new(),
            learners: self.learners.clone(),
        }
    }

    /// The last configuration in a `log`, or else this one.
    pub fn after<'a>(&'a self, log: &'a [Entry]) -> &'a Self {
        let mut configs = log.iter().filter_map(|entry| entry.config.as_ref());
        configs.next_back().unwrap_or(self)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub term: Term,
    /// What was proposed. A no-op has none.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub data: String,
    /// If it is a configuration, the members from then on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config: Option<Members>,
}

/// What a server boots from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct Disk {
    pub term: Term,
    /// Whom it has voted for in that term.
    #[serde(default)]
    pub vote: Option<Id>,
    /// From index 1, with the entries that its snapshot stands for.
    pub log: Vec<Entry>,
    /// How many entries its snapshot stands for.
    pub compacted: u64,
    pub commit: u64,
    pub applied: u64,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Input<Body> {
    Message {
        from: Id,
        body: Body,
    },
    /// Only for a server that does not lead.
    ElectionTimeout,
    /// Only for a leader, as are the next four.
    Heartbeat,
    Propose {
        data: String,
    },
    /// Begin to change to these members.
    Change {
        to: Members,
    },
    /// Leave the joint stage.
    FinishChange,
    Transfer {
        to: Id,
    },
    /// The clock advances, in a spec with `protocol.clocks`.
    Tick,
    /// Replace the entries up to `index` by a snapshot.
    Compact {
        index: u64,
    },
    /// A client's read. The same one may come again.
    Read {
        id: u16,
    },
    /// Crash, and start again from the disk.
    Restart,
    Step {
        name: String,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    #[default]
    Follower,
    PreCandidate,
    Candidate,
    Leader,
}

/// What the properties judge.
#[derive(Clone, Debug, Default)]
pub struct View {
    pub role: Role,
    /// Its term, vote, log and indexes, as it holds them in memory.
    pub state: Disk,
    /// The log that a crash would leave, if that is another.
    pub durable: Option<Vec<Entry>>,
    /// As leader, the match index and the next index of each other server.
    pub progress: BTreeMap<Id, (u64, u64)>,
}

/// What stories and milestones take a message for.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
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
        after: u64,
        last: u64,
        commit: u64,
    },
    AppendAccepted {
        last: u64,
    },
    AppendRejected {
        after: u64,
    },
    InstallSnapshot {
        last: u64,
    },
    Other {
        name: String,
    },
}

/// What comes of one input.
#[derive(Debug)]
pub struct Output<Body> {
    /// Each message, with its recipient.
    pub sent: Vec<(Id, About, Body)>,
    /// The reads that the server answers now, from what it has applied.
    pub served: Vec<u16>,
    /// Set this to drop the step, if it passes a bound of your own. The verdict prints the words.
    pub bound: Option<&'static str>,
}
