//! Leader append-only: a leader never removes or replaces an entry of its own log.

use raftcheck_system::Violation;

use crate::{Event, EventKind, Property, Roster};

pub fn check(roster: &Roster, event: &Event) -> Result<(), Violation> {
    let Event {
        server,
        term,
        kind: EventKind::Rewrote { index },
    } = *event
    else {
        return Ok(());
    };
    let detail = format!(
        "{}, leader of term {term}, removed its own entry at index {index}.",
        roster.name(server)
    );
    Err(Property::LeaderAppendOnly.broken(detail, [(server, Some(index))]))
}
