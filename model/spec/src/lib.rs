//! What to check: a cluster, its bounds, the protocol's options, and what is expected.
//! docs/specs.md describes every key.
//!
//! A [`Spec`] is plain data. [`Spec::validate`] refuses one that makes no sense, [`Plan`] resolves its
//! names, and [`Spec::in_words`] says what a verdict on it covers.
//!
//! ```
//! let text = "cluster.servers = 3\nbounds = { terms = 2, entries = 1 }";
//! let mut spec: raftcheck_spec::Spec = toml::from_str(text).unwrap();
//! assert!(spec.in_words().starts_with("3 servers, up to 2 terms, up to 1 entry in a log"));
//!
//! spec.cluster.learners = vec!["D".to_owned()];
//! assert_eq!(spec.validate().unwrap_err().key, "cluster.learners");
//! ```

mod adapter;
mod bounds;
mod closing;
mod cluster;
mod fault;
mod options;
mod partition;
mod plan;
mod profile;
mod properties;
mod protocol;
mod questions;
mod upgrade;
mod validate;
mod words;
mod zones;

use std::collections::{BTreeMap, BTreeSet};

use raftcheck_properties::{Milestone, Property};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use adapter::Adapter;
pub use bounds::{Bounds, Terms};
pub use cluster::{ChangeOrder, Cluster, MembershipChange, Servers};
pub use fault::Fault;
pub use options::*;
pub use plan::Plan;
pub use protocol::Protocol;
pub use questions::{Compiled, Named, Questions, assertion};
pub use upgrade::Upgrade;
pub use validate::Invalid;
pub use zones::Stage;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
pub struct Spec {
    /// What the spec is about, as results show it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// The properties to check. Left out, they are all that apply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub properties: Option<BTreeSet<Property>>,
    /// Steps to take, and assertions to check, before the search starts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub script: Vec<String>,
    /// The servers, their quorums, and the changes of membership to come.
    pub cluster: Cluster,
    /// Every limit on what is explored. A verdict holds within them.
    pub bounds: Bounds,
    /// Raft's features, and the faults to plant in it.
    #[serde(default)]
    pub protocol: Protocol,
    /// What clients may do. There are clients if bounds.writes or bounds.reads is above 0.
    #[serde(default)]
    pub clients: Clients,
    /// The outside service that an `order` calls.
    #[serde(default)]
    pub effects: Effects,
    /// What may go wrong, besides the network.
    #[serde(default)]
    pub failures: Failures,
    /// What the check must find, if not just that every property holds.
    #[serde(default)]
    pub expect: Expect,
    /// By name, CEL expressions that must be true in every state.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub invariants: BTreeMap<String, String>,
    /// By name, CEL expressions that must be true of every step: `before` and `after` are the server that took it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub transitions: BTreeMap<String, String>,
    /// By name, CEL expressions that some run must make true.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub goals: BTreeMap<String, String>,
    /// The parameters of a variant of Raft.
    #[serde(default, skip_serializing_if = "serde_json::Map::is_empty")]
    pub variant: serde_json::Map<String, serde_json::Value>,
    /// A real implementation to check in place of the model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adapter: Option<Adapter>,
    /// Keys of `protocol` or `variant`. Any server may restart with these, at any time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub upgrade: Option<Upgrade>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(
    default,
    deny_unknown_fields,
    rename_all = "kebab-case",
    expecting = "a table"
)]
pub struct Expect {
    /// The one property to check, which must break.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub violates: Option<Property>,
    /// Whether the script is a run that the protocol may no longer take, as after a fix. It is then played as far as
    /// it goes.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub script_may_differ: bool,
    /// Milestones without which a pass would be empty.
    pub reaches: BTreeSet<Milestone>,
    /// Milestones that no run may reach.
    pub avoids: BTreeSet<Milestone>,
    /// Sequences of milestones, each of which some run must pass in order.
    pub goals: Vec<Vec<Milestone>>,
    /// The names of a variant's own milestones that some run must reach.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub reachable: BTreeSet<String>,
    /// The names of goals, or of a variant's own milestones, that no run may reach.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub unreachable: BTreeSet<String>,
}

impl Spec {
    pub fn has_clients(&self) -> bool {
        self.bounds.writes > 0 || self.bounds.reads > 0
    }

    pub fn has_effects(&self) -> bool {
        self.bounds.writes > 0 && self.clients.commands.contains(&Write::Order)
    }

    /// Whether an operator may force a configuration on a server.
    fn has_operator(&self) -> bool {
        let forcing = [Fault::ForcedQuorumShrink, Fault::UncommittedConfigForced];
        self.failures.forced_shrink.is_some()
            || forcing
                .iter()
                .any(|fault| self.protocol.faults.contains(fault))
    }
}
