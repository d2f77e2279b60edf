//! The minority stays silent: on a side of the partition that is no quorum, no leader commits an entry
//! and no server answers a read, unless that entry or read was there before the partition.

use raftcheck_system::Violation;

use crate::event::PartitionEvent;
use crate::{Change, Event, EventKind, Monitor, Property, Roster, What};

pub fn events(roster: &Roster, change: &Change) -> Vec<PartitionEvent> {
    let Change {
        server,
        before,
        after,
        sent,
        ..
    } = change;
    if after.cut && !before.cut {
        return vec![PartitionEvent::Cut(
            after
                .log
                .indexed()
                .map(|(index, entry)| (index, entry.term))
                .collect(),
        )];
    }
    if !after.cut || roster.can_commit(&change.committing_config(roster), roster.side_of(*server)) {
        return Vec::new();
    }
    let commit = change
        .newly_committed()
        .last()
        .filter(|_| change.acts_as_leader());
    let answers = sent.iter().filter_map(|(_, message)| match message.what {
        What::Answer { request, .. } if request.command.is_read() => {
            Some(PartitionEvent::Answered(request))
        }
        _ => None,
    });
    answers
        .chain(commit.map(|(index, entry)| PartitionEvent::Committed(index, entry.term)))
        .collect()
}

pub fn record(monitor: &mut Monitor, act: &PartitionEvent) {
    if let PartitionEvent::Cut(entries) = act {
        let earlier = monitor.earlier.get_or_insert_default();
        earlier.entries.extend(entries);
        earlier.requests.clone_from(&monitor.invoked);
    }
}

pub fn check(roster: &Roster, monitor: &Monitor, event: &Event) -> Result<(), Violation> {
    let (EventKind::Partitioned(act), Some(earlier)) = (&event.kind, &monitor.earlier) else {
        return Ok(());
    };
    let (did, index) = match *act {
        PartitionEvent::Committed(index, term) if !earlier.entries.contains(&(index, term)) => {
            (format!("commits index {index}"), Some(index))
        }
        PartitionEvent::Answered(read) if !earlier.requests.contains(&read) => {
            (format!("answers {}", roster.request_id(read.id)), None)
        }
        _ => return Ok(()),
    };
    let name = roster.name(event.server);
    let side = roster.set(roster.side_of(event.server));
    let detail = format!("{name} {did}, though its side of the partition, {side}, is no quorum.");
    Err(Property::MinorityStaysSilent.broken(detail, [(event.server, index)]))
}
