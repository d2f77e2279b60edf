//! Validity: every command that is committed, and so every one that is applied, was sent by a client.

use raftcheck_system::Violation;

use crate::{Command, Event, EventKind, Monitor, Property, Request, Roster};

pub fn check(roster: &Roster, monitor: &Monitor, event: &Event) -> Result<(), Violation> {
    let EventKind::Committed { log, .. } = &event.kind else {
        return Ok(());
    };
    let was_sent = |request: &Request| match request.command {
        // A worker's commands stand for the order that they carry out.
        Command::Claim(id) | Command::Settle { intent: id, .. } => {
            monitor.invoked.contains(&Request {
                id,
                command: Command::Order,
            })
        }
        _ => monitor.invoked.contains(request),
    };
    let Some((index, entry)) = log
        .indexed()
        .find(|(_, entry)| entry.request().is_some_and(|request| !was_sent(&request)))
    else {
        return Ok(());
    };
    let detail = format!(
        "{} commits index {index} ({}), which no client sent.",
        roster.name(event.server),
        roster.entry(entry)
    );
    Err(Property::Validity.broken(detail, [(event.server, Some(index))]))
}
