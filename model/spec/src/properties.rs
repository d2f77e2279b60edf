//! Which properties a spec checks.

use std::collections::BTreeSet;

use raftcheck_properties::Property;
use strum::VariantArray;

use crate::{Reads, Spec, Terms};

impl Spec {
    pub fn checked_properties(&self) -> BTreeSet<Property> {
        // Stale reads claim neither to be linearizable nor to need a quorum.
        let is_claimed = |property: Property| match property {
            Property::Linearizability | Property::MinorityStaysSilent => !self.has_stale_reads(),
            _ => property.timing().is_none(),
        };
        let by_default =
            |&property: &Property| self.missing_for(property).is_none() && is_claimed(property);
        let mut checked: BTreeSet<Property> = match (self.expect.violates, &self.properties) {
            (Some(only), _) => [only].into(),
            (None, Some(listed)) => listed
                .iter()
                .copied()
                .chain(self.own_properties())
                .collect(),
            (None, None) => Property::VARIANTS
                .iter()
                .copied()
                .filter(by_default)
                .collect(),
        };
        checked.insert(Property::NoPanic);
        checked
    }

    pub(crate) fn has_stale_reads(&self) -> bool {
        self.bounds.reads > 0 && self.in_any_release(|protocol| protocol.reads == Reads::Stale)
    }

    /// The setting without which `property` has nothing to judge, if the spec lacks it.
    pub(crate) fn missing_for(&self, property: Property) -> Option<&'static str> {
        use Property::*;
        let has_outsiders = !self.cluster.changes.is_empty()
            || self.cluster.voters.is_some()
            || !self.cluster.learners.is_empty();
        let (is_on, setting) = match property {
            OneChangeAtATime => (!self.cluster.changes.is_empty(), "cluster.changes"),
            OnlyVotersCount if self.adapter.is_some() => {
                (false, "tallies, which an adapter does not show")
            }
            AtMostOnce if self.adapter.is_some() => {
                (false, "a state machine, which an adapter does not show")
            }
            LeaderStability | SplitVotesEnd if self.bounds.terms <= Terms::UpTo(1) => {
                (false, "bounds.terms = 2 or more")
            }
            OnlyVotersCount => (
                has_outsiders,
                "cluster.voters, cluster.learners or cluster.changes",
            ),
            SnapshotIntegrity => (
                self.in_any_release(|protocol| protocol.snapshots),
                "protocol.snapshots = true",
            ),
            OneClusterDecides | HistoriesStayApart => (
                self.failures.forced_shrink.is_some(),
                "failures.forced-shrink",
            ),
            Linearizability => (self.has_clients(), "bounds.writes or bounds.reads"),
            CommittedReads => (self.bounds.reads > 0, "bounds.reads"),
            AtMostOnce | Validity => (self.bounds.writes > 0, "bounds.writes"),
            Invariants => (
                self.own_properties().any(|own| own == property),
                "[invariants]",
            ),
            Transitions => (!self.transitions.is_empty(), "[transitions]"),
            MinorityStaysSilent => (
                self.has_partition(),
                "failures.partition or failures.lost-zone",
            ),
            LeaderStability => (
                !self.failures.partition.is_empty() || !self.cluster.changes.is_empty(),
                "failures.partition or cluster.changes",
            ),
            ElectionSafety | LogMatching | LeaderCompleteness | StateMachineSafety
            | LeaderAppendOnly | CommittedOnQuorum | Monotonicity | Progress | SplitVotesEnd
            | NoPanic => (true, ""),
        };
        (!is_on).then_some(setting)
    }
}
