//! Committed reads, the contract of a stale read: it returns the value that some prefix of the
//! committed log gives.

use raftcheck_system::Violation;

use crate::{Command, Event, EventKind, Monitor, Outcome, Property, Request, Roster};

pub fn check(roster: &Roster, monitor: &Monitor, event: &Event) -> Result<(), Violation> {
    let EventKind::Returned(
        Request {
            command: Command::Get(key),
            ..
        },
        Outcome::Value(value),
    ) = event.kind
    else {
        return Ok(());
    };
    let log = monitor.committed.log();
    if (0..=log.len()).any(|prefix| roster.replay(&log[..prefix]).values[key] == value) {
        return Ok(());
    }
    let detail = format!(
        "{} read {key} = {value}, which no prefix of the committed log gives.",
        roster.name(event.server)
    );
    Err(Property::CommittedReads.broken(detail, [(event.server, None)]))
}
