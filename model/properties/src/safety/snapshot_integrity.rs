//! Snapshot integrity: a snapshot has the last term, the configuration and the state machine that the
//! committed entries up to its index give.

use raftcheck_system::Violation;

use crate::{Entry, Event, EventKind, Monitor, Property, Roster, Snapshot};

pub fn check(roster: &Roster, monitor: &Monitor, event: &Event) -> Result<(), Violation> {
    let EventKind::Snapshotted(snapshot) = &event.kind else {
        return Ok(());
    };
    let wrong = match monitor.committed.log().get(..snapshot.index.count()) {
        Some(entries) => difference(roster, snapshot, entries),
        None => Some("covers entries that are not committed".to_owned()),
    };
    wrong.map_or(Ok(()), |what| {
        let detail = format!(
            "{}'s snapshot up to index {} {what}.",
            roster.name(event.server),
            snapshot.index
        );
        Err(Property::SnapshotIntegrity.broken(detail, [(event.server, Some(snapshot.index))]))
    })
}

fn difference(roster: &Roster, snapshot: &Snapshot, entries: &[Entry]) -> Option<String> {
    let config = roster.config_after(entries);
    let machine = roster.replay(entries);
    if let Some(last) = entries.last().filter(|last| last.term != snapshot.term) {
        Some(format!(
            "ends in term {}, but the committed entry there is of term {}",
            snapshot.term, last.term
        ))
    } else if snapshot.config != config {
        Some(format!(
            "has {}, but the committed entries give {}",
            roster.config(&snapshot.config),
            roster.config(&config)
        ))
    } else {
        (snapshot.machine != machine).then(|| roster.difference(&snapshot.machine, &machine))
    }
}
