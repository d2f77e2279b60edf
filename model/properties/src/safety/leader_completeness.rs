//! Leader completeness: an entry committed in a term is in the log of the leader of every higher
//! term, whether the commit or the election comes first.

use raftcheck_system::{ServerId, Term, Violation};

use crate::event::Deed;
use crate::view::holds;
use crate::{Cluster, Entry, Event, Index, Monitor, Property, indexed};

pub fn check(cluster: &Cluster, monitor: &Monitor, event: &Event) -> Result<(), Violation> {
    let lacks = |leader: ServerId, term: Term, index: Index, entry: &Entry| {
        let (name, entry) = (cluster.name(leader), cluster.entry(entry));
        let detail = format!(
            "{name} was elected leader of term {term} without the committed entry at index {index} ({entry})."
        );
        Err(Property::LeaderCompleteness.broken(detail, [(leader, Some(index))]))
    };
    match &event.deed {
        Deed::Leads { log } => {
            for (&(index, entry), &committed_in) in &monitor.committed {
                if committed_in < event.term && !holds(log, index, &entry) {
                    return lacks(event.server, event.term, index, &entry);
                }
            }
        }
        Deed::Committed { entries, .. } => {
            for (&(term, leader), log) in
                monitor.leaders.iter().filter(|((term, _), _)| *term > event.term)
            {
                if let Some((index, entry)) =
                    indexed(entries).find(|&(index, entry)| !holds(log, index, entry))
                {
                    return lacks(leader, term, index, entry);
                }
            }
        }
        _ => {}
    }
    Ok(())
}
