//! Snapshot integrity: a snapshot has the last term, the configuration and the state machine that the
//! committed entries up to its index give.

use raftcheck_system::Violation;

use crate::{Cluster, Entry, Event, EventKind, Monitor, Property, Snapshot};

pub fn check(cluster: &Cluster, monitor: &Monitor, event: &Event) -> Result<(), Violation> {
    let EventKind::Snapshotted(snapshot) = &event.kind else { return Ok(()) };
    let wrong = match monitor.committed.log().get(..snapshot.index.count()) {
        Some(entries) => difference(cluster, snapshot, entries),
        None => Some("covers entries that are not committed".to_owned()),
    };
    wrong.map_or(Ok(()), |what| {
        let detail = format!(
            "{}'s snapshot up to index {} {what}.",
            cluster.name(event.server),
            snapshot.index
        );
        Err(Property::SnapshotIntegrity.broken(detail, [(event.server, Some(snapshot.index))]))
    })
}

fn difference(cluster: &Cluster, snapshot: &Snapshot, entries: &[Entry]) -> Option<String> {
    let config = cluster.config_after(entries);
    let machine = cluster.replay(entries);
    if let Some(last) = entries.last().filter(|last| last.term != snapshot.term) {
        Some(format!(
            "ends in term {}, but the committed entry there is of term {}",
            snapshot.term, last.term
        ))
    } else if snapshot.config != config {
        Some(format!(
            "has {}, but the committed entries give {}",
            cluster.config(&snapshot.config),
            cluster.config(&config)
        ))
    } else {
        (snapshot.machine != machine).then(|| cluster.difference(&snapshot.machine, &machine))
    }
}
