//! What the world outside the protocol is assumed never to do. A verdict repeats each assumption.

use crate::{Event, EventKind, Monitor, Roster};

pub(crate) fn rule_out(roster: &Roster, monitor: &Monitor, event: &Event) -> bool {
    match &event.kind {
        // No clock is ever more than one tick ahead of another.
        EventKind::Ticked => monitor.ahead.contains(event.server),
        // The leader starts its clock before it asks, and allows for drift, so it stops first.
        EventKind::PromiseEnded(lease) => {
            roster.clocks_are_bounded && monitor.leases.contains(lease)
        }
        // The operator has stopped every server but the survivors.
        EventKind::RanInOldCluster => monitor.forced,
        _ => false,
    }
}
