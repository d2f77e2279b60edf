//! Election safety: at most one server is ever elected in a term, even if the first has crashed.

use raftcheck_system::Violation;

use crate::event::Deed;
use crate::{Cluster, Event, Monitor, Property};

pub fn check(cluster: &Cluster, monitor: &Monitor, event: &Event) -> Result<(), Violation> {
    let Event { server, term, deed: Deed::Leads { .. } } = *event else { return Ok(()) };
    let Some(&(_, rival)) =
        monitor.leaders.keys().find(|&&(led, leader)| led == term && leader != server)
    else {
        return Ok(());
    };
    let detail =
        format!("{} were both elected leader of term {term}.", cluster.list([rival, server]));
    Err(Property::ElectionSafety.broken(detail, [(rival, None), (server, None)]))
}
