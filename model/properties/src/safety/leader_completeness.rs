//! Leader completeness: an entry committed in a term is in the log of the leader of every higher
//! term, whether the commit or the election comes first.

use raftcheck_system::{ServerId, Term, Violation};

use crate::{Entry, Event, EventKind, Index, Monitor, Property, Roster, holds, indexed};

pub fn check(roster: &Roster, monitor: &Monitor, event: &Event) -> Result<(), Violation> {
    let lacks = |leader: ServerId, term: Term, index: Index, entry: &Entry| {
        let name = roster.name(leader);
        let entry = roster.entry(entry);
        let detail = format!(
            "{name} was elected leader of term {term} without the committed entry at index {index} ({entry})."
        );
        Err(Property::LeaderCompleteness.broken(detail, [(leader, Some(index))]))
    };
    match &event.kind {
        EventKind::Leads { log, .. } => {
            let log = monitor.committed.see_through(log);
            for (&(index, entry), commit) in &monitor.committed.entries {
                if commit.term < event.term && !holds(&log, index, &entry) {
                    return lacks(event.server, event.term, index, &entry);
                }
            }
        }
        EventKind::Committed { log, .. } => {
            let committed = monitor.committed.see_through(log);
            for (leader, log) in monitor
                .leaders
                .iter()
                .filter(|(leader, _)| leader.term > event.term)
            {
                if let Some((index, entry)) =
                    indexed(&committed).find(|&(index, entry)| !holds(log, index, entry))
                {
                    return lacks(leader.server, leader.term, index, entry);
                }
            }
        }
        _ => {}
    }
    Ok(())
}
