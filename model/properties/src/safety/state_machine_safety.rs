//! State machine safety: no two entries are ever committed at one index, a server holds all that it
//! takes to be committed, and replicas that have applied as far hold the same values.

use raftcheck_system::Violation;

use crate::{Entry, Event, EventKind, Index, Machine, Monitor, Property, Roster, holds};

pub fn check(roster: &Roster, monitor: &Monitor, event: &Event) -> Result<(), Violation> {
    let wrong = match &event.kind {
        EventKind::Committed { commit, log, .. } => wrong_commit(
            roster,
            monitor,
            *commit,
            &monitor.committed.see_through(log),
        ),
        EventKind::Applied { index, machine } => wrong_values(roster, monitor, *index, machine),
        _ => None,
    };
    wrong.map_or(Ok(()), |(index, what)| {
        let detail = format!("{} {what}.", roster.name(event.server));
        Err(Property::StateMachineSafety.broken(detail, [(event.server, Some(index))]))
    })
}

fn wrong_commit(
    roster: &Roster,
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
        let own = roster.entry(&log[index.count() - 1]);
        let earlier = roster.entry(earlier);
        return Some((
            *index,
            format!(
                "commits its entry at index {index} ({own}), where another ({earlier}) was already committed"
            ),
        ));
    }
    (commit > end).then(|| {
        (
            commit,
            format!("takes index {commit} to be committed, but its log ends at index {end}"),
        )
    })
}

fn wrong_values(
    roster: &Roster,
    monitor: &Monitor,
    index: Index,
    machine: &Machine,
) -> Option<(Index, String)> {
    let what = match monitor
        .committed
        .log()
        .get(..index.count())
        .map(|entries| roster.replay(entries))
    {
        None => format!("has applied index {index}, which is not committed"),
        Some(due) if due == *machine => return None,
        Some(due) => {
            format!(
                "has applied up to index {index} and {}",
                roster.difference(machine, &due)
            )
        }
    };
    Some((index, what))
}
