//! What to check: a cluster, its bounds, the protocol's options, and what is expected.
//! docs/specs.md describes every key.

mod adapter;
mod bounds;
mod cluster;
mod options;
mod partition;
mod plan;
mod validate;
mod words;
mod zones;

use std::collections::{BTreeMap, BTreeSet};

use raftcheck_properties::{Expression, Milestone, Property};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

pub use adapter::Adapter;
pub use bounds::{Bounds, Terms};
pub use cluster::{Change, ChangeOrder, Cluster, Servers};
pub use options::*;
pub use plan::Plan;
pub use validate::Invalid;
pub use zones::Stage;

use crate::faults::Fault;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
pub struct Spec {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// `None` for every one that applies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub properties: Option<BTreeSet<Property>>,
    /// Steps to take, and assertions to check, before the search starts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub script: Vec<String>,
    pub cluster: Cluster,
    pub bounds: Bounds,
    #[serde(default)]
    pub protocol: Protocol,
    #[serde(default)]
    pub clients: Clients,
    #[serde(default)]
    pub effects: Effects,
    #[serde(default)]
    pub failures: Failures,
    #[serde(default)]
    pub expect: Expect,
    /// By name, CEL expressions that must be true in every state.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub invariants: BTreeMap<String, String>,
    /// By name, CEL expressions that some run must make true.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub goals: BTreeMap<String, String>,
    /// The parameters of a variant of Raft.
    #[serde(default, skip_serializing_if = "serde_json::Map::is_empty")]
    pub variant: serde_json::Map<String, serde_json::Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adapter: Option<Adapter>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
pub struct Expect {
    /// If set, only this is checked, and it must break.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub violates: Option<Property>,
    /// Milestones without which a pass would be empty.
    pub reaches: BTreeSet<Milestone>,
    /// Milestones that no run may reach.
    pub avoids: BTreeSet<Milestone>,
    /// Sequences of milestones, each of which some run must pass in order.
    pub goals: Vec<Vec<Milestone>>,
}

impl Spec {
    pub fn has_clients(&self) -> bool {
        self.bounds.writes > 0 || self.bounds.reads > 0
    }

    pub fn has_effects(&self) -> bool {
        self.bounds.writes > 0 && self.clients.commands.contains(&Write::Order)
    }

    pub fn checked_properties(&self) -> BTreeSet<Property> {
        // Stale reads claim neither to be linearizable nor to need a quorum.
        let is_claimed = |property: Property| match property {
            Property::Linearizability | Property::MinorityStaysSilent => !self.has_stale_reads(),
            _ => property.timing().is_none(),
        };
        let by_default =
            |&property: &Property| self.missing_for(property).is_none() && is_claimed(property);
        let mut checked = match (self.expect.violates, &self.properties) {
            (Some(only), _) => [only].into(),
            (None, Some(listed)) => listed.clone(),
            (None, None) => Property::VARIANTS.iter().copied().filter(by_default).collect(),
        };
        checked.insert(Property::NoPanic);
        checked
    }

    /// The expressions of the table `key`, which are the `invariants` or the `goals`.
    pub(crate) fn compile(
        &self,
        key: &str,
        expressions: &BTreeMap<String, String>,
    ) -> Result<Vec<Expression>, Invalid> {
        let compile = |(name, source): (&String, &String)| {
            Expression::compile(name, source, &self.cluster.servers.0)
                .map_err(|cause| Invalid { key: format!("{key}.{name}"), cause })
        };
        expressions.iter().map(compile).collect()
    }

    /// Whether an operator may force a configuration on a server.
    fn has_operator(&self) -> bool {
        let forcing = [Fault::ForcedQuorumShrink, Fault::UncommittedConfigForced];
        self.failures.forced_shrink.is_some()
            || forcing.iter().any(|fault| self.protocol.faults.contains(fault))
    }

    fn has_stale_reads(&self) -> bool {
        self.bounds.reads > 0 && self.protocol.reads == Reads::Stale
    }

    /// The setting without which `property` has nothing to judge, if the spec lacks it.
    fn missing_for(&self, property: Property) -> Option<&'static str> {
        use Property::*;
        let has_outsiders = !self.cluster.changes.is_empty()
            || self.cluster.voters.is_some()
            || !self.cluster.learners.is_empty();
        let (is_on, setting) = match property {
            OneChangeAtATime => (!self.cluster.changes.is_empty(), "cluster.changes"),
            OnlyVotersCount if self.adapter.is_some() => {
                (false, "tallies, which an adapter does not show")
            }
            OnlyVotersCount => {
                (has_outsiders, "cluster.voters, cluster.learners or cluster.changes")
            }
            SnapshotIntegrity => (self.protocol.snapshots, "protocol.snapshots = true"),
            OneClusterDecides | HistoriesStayApart => {
                (self.failures.forced_shrink.is_some(), "failures.forced-shrink")
            }
            Linearizability => (self.has_clients(), "bounds.writes or bounds.reads"),
            CommittedReads => (self.bounds.reads > 0, "bounds.reads"),
            AtMostOnce | Validity => (self.bounds.writes > 0, "bounds.writes"),
            Invariants => (!self.invariants.is_empty(), "[invariants]"),
            MinorityStaysSilent => {
                (self.has_partition(), "failures.partition or failures.lost-zone")
            }
            LeaderStability => (
                !self.failures.partition.is_empty() || !self.cluster.changes.is_empty(),
                "failures.partition or cluster.changes",
            ),
            SplitVotesEnd => (self.bounds.terms > Terms::UpTo(1), "bounds.terms = 2 or more"),
            _ => (true, ""),
        };
        (!is_on).then_some(setting)
    }

    /// What keeps terms from being explored one at a time, and how to do without it.
    pub fn crosses_terms(&self) -> Option<(String, String)> {
        let Self { bounds, protocol, expect, .. } = self;
        let features = [
            (
                self.has_clients(),
                "checking clients in real time",
                "set bounds.writes and bounds.reads to 0",
            ),
            (
                protocol.stale_requests == StaleRequests::Reject,
                "rejecting stale requests",
                "set protocol.stale-requests = \"ignore\"",
            ),
            (self.adapter.is_some(), "an adapter", "check the model"),
            (protocol.pre_vote, "pre-vote", "set protocol.pre-vote = false"),
            (
                protocol.transfer && protocol.sticky_leader,
                "a transfer that overrides stickiness",
                "set protocol.transfer = false",
            ),
            (
                protocol.disk == DiskMode::Queued,
                "a disk that may lose a term",
                "set protocol.disk = \"instant\"",
            ),
            (bounds.wipes > 0, "losing a disk", "set bounds.wipes = 0"),
            (
                self.has_operator(),
                "a forced configuration",
                "remove failures.forced-shrink and any fault that forces one",
            ),
        ];
        let feature = features
            .into_iter()
            .find(|(is_on, ..)| *is_on)
            .map(|(_, feature, remedy)| (feature.to_owned(), remedy.to_owned()));
        let property =
            self.checked_properties().into_iter().find(|property| !property.allows_closing());
        let mut named =
            expect.reaches.iter().chain(&expect.avoids).chain(expect.goals.iter().flatten());
        let milestone = named.find(|milestone| !milestone.allows_closing());
        feature
            .or(property.map(|property| {
                (property.to_string(), format!("leave {property} out of `properties`"))
            }))
            .or(milestone.map(|milestone| {
                (format!("looking for {milestone}"), "leave it out of [expect]".to_owned())
            }))
    }
}
