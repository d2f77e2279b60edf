//! State machine safety: no two entries are ever committed at one index, and a server holds all
//! that it takes to be committed.

use raftcheck_system::Violation;

use crate::event::Deed;
use crate::view::holds;
use crate::{Cluster, Event, Index, Monitor, Property};

pub fn check(cluster: &Cluster, monitor: &Monitor, event: &Event) -> Result<(), Violation> {
    let Deed::Committed { commit, entries } = &event.deed else { return Ok(()) };
    let (name, end) = (cluster.name(event.server), Index::of(entries.len()));
    let differs = |(index, earlier): &&_| *index <= end && !holds(entries, *index, earlier);
    let (index, detail) = if let Some((index, earlier)) = monitor.committed.keys().find(differs) {
        let (own, earlier) = (cluster.entry(&entries[index.count() - 1]), cluster.entry(earlier));
        (
            *index,
            format!(
                "{name} commits its entry at index {index} ({own}), where another ({earlier}) was already committed."
            ),
        )
    } else if *commit > end {
        (
            *commit,
            format!(
                "{name} takes index {commit} to be committed, but its log ends at index {end}."
            ),
        )
    } else {
        return Ok(());
    };
    Err(Property::StateMachineSafety.broken(detail, [(event.server, Some(index))]))
}
