//! What to check: a cluster, its bounds, the protocol's options, and what is expected.
//! docs/specs.md describes every key.

mod bounds;
mod cluster;
mod validate;
mod words;

use std::collections::BTreeSet;

use raftcheck_properties::{Milestone, Property};
use serde::{Deserialize, Serialize};
use strum::VariantArray;

pub use bounds::{Bounds, Terms};
pub use cluster::{Cluster, Servers};
pub use validate::Invalid;

use crate::faults::Fault;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
pub struct Spec {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// `None` for every one that applies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub properties: Option<BTreeSet<Property>>,
    pub cluster: Cluster,
    pub bounds: Bounds,
    #[serde(default)]
    pub protocol: Protocol,
    #[serde(default)]
    pub failures: Failures,
    #[serde(default)]
    pub expect: Expect,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
pub struct Protocol {
    pub appends: Appends,
    pub back_off: BackOff,
    pub stale_requests: StaleRequests,
    pub faults: BTreeSet<Fault>,
}

/// Which entries an append carries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Appends {
    /// The follower's next entry.
    #[default]
    One,
    /// Any number, from the follower's next entry on.
    Any,
    /// Always the whole log, so that none is ever rejected.
    WholeLog,
}

/// How far a leader backs off after a rejection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BackOff {
    #[default]
    One,
    Hint,
}

/// What a server does with a request of an earlier term.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StaleRequests {
    #[default]
    Ignore,
    Reject,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
pub struct Failures {
    pub crashes: bool,
}

impl Default for Failures {
    fn default() -> Self {
        Self { crashes: true }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
pub struct Expect {
    /// If set, only this is checked, and it must break.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub violates: Option<Property>,
    /// Milestones without which a pass would be empty.
    pub reaches: BTreeSet<Milestone>,
}

impl Spec {
    pub fn checked_properties(&self) -> BTreeSet<Property> {
        let mut checked = match (self.expect.violates, &self.properties) {
            (Some(only), _) => [only].into(),
            (None, Some(listed)) => listed.clone(),
            (None, None) => Property::VARIANTS.iter().copied().collect(),
        };
        checked.insert(Property::NoPanic);
        checked
    }

    /// What keeps terms from being explored one at a time, and how to do without it.
    pub fn crosses_terms(&self) -> Option<(String, String)> {
        if self.protocol.stale_requests == StaleRequests::Reject {
            return Some((
                "rejecting stale requests".into(),
                "set protocol.stale-requests = \"ignore\"".into(),
            ));
        }
        let property =
            self.checked_properties().into_iter().find(|property| !property.allows_closing())?;
        Some((property.to_string(), format!("leave {property} out of `properties`")))
    }
}
