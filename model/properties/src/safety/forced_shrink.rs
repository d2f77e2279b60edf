//! What an operator hopes for after forcing a few survivors to be the whole cluster.

use raftcheck_system::Violation;

use crate::{Event, EventKind, Monitor, Property, Roster};

/// After a forced shrink, the old cluster commits nothing new.
pub fn one_cluster_decides(
    roster: &Roster,
    monitor: &Monitor,
    event: &Event,
) -> Result<(), Violation> {
    let (
        EventKind::Committed {
            log,
            by_old_leader: true,
            ..
        },
        true,
    ) = (&event.kind, monitor.forced)
    else {
        return Ok(());
    };
    let Some((index, entry)) = log
        .indexed()
        .find(|&(index, entry)| !monitor.committed.entries.contains_key(&(index, *entry)))
    else {
        return Ok(());
    };
    let name = roster.name(event.server);
    let entry = roster.entry(entry);
    let detail = format!(
        "The shrink has made a new cluster, yet {name} commits index {index} ({entry}) in the old one."
    );
    Err(Property::OneClusterDecides.broken(detail, [(event.server, Some(index))]))
}

/// No server takes entries from the other cluster.
pub fn histories_stay_apart(roster: &Roster, event: &Event) -> Result<(), Violation> {
    let EventKind::Mixed(sender) = event.kind else {
        return Ok(());
    };
    let detail = format!(
        "{} changed its log for {}, on the other side of the forced shrink.",
        roster.name(event.server),
        roster.name(sender)
    );
    Err(Property::HistoriesStayApart.broken(detail, [(event.server, None), (sender, None)]))
}
