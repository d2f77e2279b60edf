//! What the world outside the protocol is assumed never to do. A verdict repeats each assumption.

use crate::{EventKind, Monitor, Roster};

pub(crate) fn rule_out(roster: &Roster, monitor: &Monitor, kind: &EventKind) -> bool {
    match kind {
        // The leader starts its clock before it asks, and allows for drift, so it stops first.
        EventKind::PromiseEnded(lease) => {
            roster.clocks_are_bounded && monitor.leases.contains(lease)
        }
        // The operator has stopped every server but the survivors.
        EventKind::RanInOldCluster => monitor.forced,
        _ => false,
    }
}
