//! Election safety: at most one server is ever elected in a term, even if the first has crashed.

use raftcheck_system::Violation;

use crate::monitor::Leader;
use crate::{Event, EventKind, Monitor, Property, Roster};

pub fn check(roster: &Roster, monitor: &Monitor, event: &Event) -> Result<(), Violation> {
    let Event {
        server,
        term,
        kind: EventKind::Leads { wipes, .. },
    } = *event
    else {
        return Ok(());
    };
    let elected = Leader {
        term,
        server,
        wipes,
    };
    let Some(rival) = monitor
        .leaders
        .keys()
        .find(|&&leader| leader.term == term && leader != elected)
    else {
        return Ok(());
    };
    let detail = if rival.server == server {
        format!(
            "{} was elected leader of term {term} both before and after it lost its disk.",
            roster.name(server)
        )
    } else {
        format!(
            "{} were both elected leader of term {term}.",
            roster.list([rival.server, server])
        )
    };
    Err(Property::ElectionSafety.broken(detail, [(rival.server, None), (server, None)]))
}
