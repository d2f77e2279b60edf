//! The `[clients]`, `[effects]` and `[failures]` tables, and the names that any key chooses among.

use std::collections::BTreeSet;

use raftcheck_properties::RequestId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Enums whose first variant is the default.
macro_rules! choices {
    ($($(#[$doc:meta])* $name:ident { $($variants:tt)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, strum::Display)]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case")]
        pub enum $name { #[default] $($variants)* }
    )*};
}

choices! {
    /// Whose Raft the other keys of the table default to.
    Profile { Paper, Etcd, Tikv }
    /// Which entries an append carries.
    Appends {
        /// The follower's next entry.
        One,
        /// Any number, from the follower's next entry on.
        Any,
        /// Always every entry that the leader has.
        WholeLog,
    }
    /// How far a leader backs off after a rejection.
    BackOff { One, Hint }
    /// What a server does with a request of an earlier term.
    StaleRequests { Ignore, Reject }
    /// How the voters are changed.
    Membership { Joint, SingleServer }
    /// When a configuration comes into force on a server.
    TakeEffect { OnAppend, OnApply }
    /// Whether a write is on disk within the step that makes it.
    DiskMode { Instant, Queued }
    /// When a leader sends a new entry to its followers.
    LeaderSends { WhileWriting, OnceWritten }
    /// What a leader does once it is no voter any more.
    RemovedLeader { StepsDown, Stays }
    /// When the commit index reaches the disk, where the configuration in force depends on it.
    SaveCommit {
        /// With the step that raises it.
        AtOnce,
        /// At any later time, and at the latest with the next write.
        Late,
    }
    /// How a leader gets a read index when its configuration has a single voter.
    LoneVoterReads {
        /// As with any number of voters.
        Usual,
        /// It asks nobody to confirm that it leads.
        Unconfirmed,
        /// It asks nobody, and does not wait for a commit in its own term.
        AtOnce,
    }
    /// What the network may do with the messages between servers, besides losing and delaying them.
    Network {
        /// It may repeat and reorder them.
        Any,
        /// It may reorder them.
        NoDuplicates,
        /// Nothing: they go over connections that keep order and may be reset.
        Ordered,
    }
    /// Whether an entry is applied within the step that commits it.
    Apply { Instant, Lagging }
    /// How a read is served.
    Reads { ReadIndex, Log, Follower, Lease, Stale }
    /// What leases assume of clocks.
    Clocks {
        /// A leader's lease runs out before the promise of any follower that it rests on.
        BoundedDrift,
    }
    /// A kind of write.
    Write { Put, Add, Order }
    /// Whether the outside service knows an effect by its key.
    ServiceKind {
        Idempotent,
        Plain,
        /// The service is idempotent for a client's odd requests, and plain for its even ones.
        Mixed,
    }
    /// What a worker does about an earlier owner's call.
    OnDoubt {
        /// The worker looks the effect up, or marks it uncertain if the service cannot say.
        LookUp,
        /// The worker calls again.
        Retry,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(
    default,
    deny_unknown_fields,
    rename_all = "kebab-case",
    expecting = "a table"
)]
pub struct Clients {
    /// The kinds of write that a client may choose from.
    pub commands: BTreeSet<Write>,
    /// Whether a client may stop waiting and move on.
    pub give_up: bool,
    /// Whether a client may send another write under the id of its last.
    pub reuse_ids: bool,
    /// Whether a leader may make the records of requests expire.
    pub expiry: bool,
}

impl Default for Clients {
    fn default() -> Self {
        Self {
            commands: [Write::Put].into(),
            give_up: true,
            reuse_ids: false,
            expiry: false,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(
    default,
    deny_unknown_fields,
    rename_all = "kebab-case",
    expecting = "a table"
)]
pub struct Effects {
    pub service: ServiceKind,
    pub on_doubt: OnDoubt,
}

impl Effects {
    pub fn is_idempotent(&self, effect: RequestId) -> bool {
        match self.service {
            ServiceKind::Mixed => effect.number % 2 == 1,
            kind => kind == ServiceKind::Idempotent,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(
    default,
    deny_unknown_fields,
    rename_all = "kebab-case",
    expecting = "a table"
)]
pub struct Failures {
    /// Whether servers may crash and restart, any number of times.
    pub crashes: bool,
    pub network: Network,
    /// Whether a crash may leave the write that was under way half done.
    pub torn_writes: bool,
    /// From the end of the script on, the writes of this server never complete.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stalled_disk: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forced_shrink: Option<ForcedShrink>,
    /// From the end of the script on, two servers can talk only if one of these groups has both.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub partition: Vec<Vec<String>>,
    /// From the end of the script on, the servers of this zone do nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lost_zone: Option<String>,
}

impl Default for Failures {
    fn default() -> Self {
        Self {
            crashes: true,
            network: Network::Any,
            torn_writes: false,
            stalled_disk: None,
            forced_shrink: None,
            partition: Vec::new(),
            lost_zone: None,
        }
    }
}

/// An operator may restart the `survivors` as the whole cluster, with no quorum's consent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
pub struct ForcedShrink {
    /// The servers that become the whole cluster.
    pub survivors: Vec<String>,
    /// Whether every other server is first stopped for good.
    #[serde(default)]
    pub stop_others: bool,
    /// Whether each cluster then ignores the other's messages.
    #[serde(default)]
    pub new_cluster_id: bool,
}
