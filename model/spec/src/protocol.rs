//! The `[protocol]` table. A key that a spec leaves out takes its value from the profile.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Fault;
use crate::options::*;

/// Defines [`Protocol`], and the same table as a spec gives it, in which any key may be missing.
macro_rules! protocol {
    ($($(#[$doc:meta])* $key:ident: $type:ty,)*) => {
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[serde(from = "GivenProtocol", rename_all = "kebab-case")]
        #[schemars(!from, default, deny_unknown_fields)]
        pub struct Protocol {
            pub profile: Profile,
            $($(#[$doc])* pub $key: $type,)*
            /// What leases assume of clocks. A spec with leases must state it, unless its profile does.
            #[serde(skip_serializing_if = "Option::is_none")]
            pub clocks: Option<Clocks>,
        }

        #[derive(Deserialize)]
        #[serde(deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
        struct GivenProtocol {
            #[serde(default)]
            profile: Profile,
            $($key: Option<$type>,)*
            clocks: Option<Clocks>,
        }

        impl From<GivenProtocol> for Protocol {
            fn from(given: GivenProtocol) -> Self {
                let defaults = given.profile.defaults();
                let has_leases = given.reads.unwrap_or(defaults.reads) == Reads::Lease;
                Self {
                    profile: given.profile,
                    $($key: given.$key.unwrap_or(defaults.$key),)*
                    clocks: given.clocks.or(defaults.clocks.filter(|_| has_leases)),
                }
            }
        }
    };
}

protocol! {
    appends: Appends,
    back_off: BackOff,
    stale_requests: StaleRequests,
    /// Whether a leader sends entries ahead of their replies, and heartbeats apart from appends.
    pipelining: bool,
    /// With pipelining, how many appends may be on their way to one follower.
    max_in_flight: u8,
    /// Whether a server asks if it could win before it stands.
    pre_vote: bool,
    /// Whether a server that has lately heard from a leader ignores candidates.
    sticky_leader: bool,
    /// Whether a leader steps down when it hears from no quorum, and a server that has lately heard from a leader
    /// refuses pre-votes.
    check_quorum: bool,
    /// Whether a leader may tell a follower to take over, and give that up again.
    transfer: bool,
    membership: Membership,
    /// Whether a leader may end a joint stage that it only knows to be committed, before it has
    /// committed anything in its own term.
    early_finish: bool,
    take_effect: TakeEffect,
    removed_leader: RemovedLeader,
    /// Whether servers compact their logs, and send snapshots to those that lag.
    snapshots: bool,
    /// How many messages carry one snapshot.
    snapshot_chunks: u8,
    disk: DiskMode,
    leader_sends: LeaderSends,
    /// Whether a leader steps down when its disk has stalled.
    step_down_when_stalled: bool,
    save_commit: SaveCommit,
    /// Whether a server that has lost the tail of its log stays out of elections until it has caught up.
    repair: bool,
    apply: Apply,
    reads: Reads,
    /// Whether one round of heartbeats confirms all the reads that came before it.
    batch_reads: bool,
    lone_voter_reads: LoneVoterReads,
    /// Whether a follower passes a client's write on to the leader, and answers once it has applied it.
    forward: bool,
    /// Mistakes to plant in the protocol. `raftcheck faults` lists them.
    faults: BTreeSet<Fault>,
}

impl Default for Protocol {
    fn default() -> Self {
        Profile::Paper.defaults()
    }
}
