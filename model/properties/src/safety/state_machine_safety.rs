//! State machine safety: no two entries are ever committed at one index, a server holds all that it
//! takes to be committed, and replicas that have applied as far hold the same values.

use raftcheck_system::Violation;

use crate::{Cluster, Entry, Event, EventKind, Index, Machine, Monitor, Property, holds};

pub fn check(cluster: &Cluster, monitor: &Monitor, event: &Event) -> Result<(), Violation> {
    let wrong = match &event.kind {
        EventKind::Committed { commit, log, .. } => {
            wrong_commit(cluster, monitor, *commit, &monitor.committed.see_through(log))
        }
        EventKind::Applied { index, machine } => wrong_values(cluster, monitor, *index, machine),
        _ => None,
    };
    wrong.map_or(Ok(()), |(index, what)| {
        let detail = format!("{} {what}.", cluster.name(event.server));
        Err(Property::StateMachineSafety.broken(detail, [(event.server, Some(index))]))
    })
}

fn wrong_commit(
    cluster: &Cluster,
    monitor: &Monitor,
    commit: Index,
    log: &[Entry],
) -> Option<(Index, String)> {
    let end = Index::of(log.len());
    if let Some((index, earlier)) = monitor
        .committed
        .entries
        .keys()
        .find(|(index, earlier)| *index <= end && !holds(log, *index, earlier))
    {
        let own = cluster.entry(&log[index.count() - 1]);
        let earlier = cluster.entry(earlier);
        return Some((
            *index,
            format!(
                "commits its entry at index {index} ({own}), where another ({earlier}) was already committed"
            ),
        ));
    }
    (commit > end).then(|| {
        (commit, format!("takes index {commit} to be committed, but its log ends at index {end}"))
    })
}

fn wrong_values(
    cluster: &Cluster,
    monitor: &Monitor,
    index: Index,
    machine: &Machine,
) -> Option<(Index, String)> {
    let what =
        match monitor.committed.log().get(..index.count()).map(|entries| cluster.replay(entries)) {
            None => format!("has applied index {index}, which is not committed"),
            Some(due) if due == *machine => return None,
            Some(due) => {
                format!("has applied up to index {index} and {}", cluster.difference(machine, &due))
            }
        };
    Some((index, what))
}
