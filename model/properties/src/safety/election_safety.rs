//! Election safety: at most one server is ever elected in a term, even if the first has crashed.

use raftcheck_system::Violation;

use crate::monitor::Leader;
use crate::{Cluster, Event, EventKind, Monitor, Property};

pub fn check(cluster: &Cluster, monitor: &Monitor, event: &Event) -> Result<(), Violation> {
    let Event { server, term, kind: EventKind::Leads { wipes, .. } } = *event else {
        return Ok(());
    };
    let elected = Leader { term, server, wipes };
    let Some(rival) =
        monitor.leaders.keys().find(|&&leader| leader.term == term && leader != elected)
    else {
        return Ok(());
    };
    let detail = if rival.server == server {
        format!(
            "{} was elected leader of term {term} both before and after it lost its disk.",
            cluster.name(server)
        )
    } else {
        format!("{} were both elected leader of term {term}.", cluster.list([rival.server, server]))
    };
    Err(Property::ElectionSafety.broken(detail, [(rival.server, None), (server, None)]))
}
