//! Monotonicity: while a server runs, its term and its commit index never go back.

use raftcheck_system::Violation;

use crate::{Event, EventKind, Property, Roster};

pub fn check(roster: &Roster, event: &Event) -> Result<(), Violation> {
    let name = roster.name(event.server);
    let detail = match event.kind {
        EventKind::TermFell { from } => {
            format!("{name}'s term went back from {from} to {}.", event.term)
        }
        EventKind::CommitFell { from, to } => {
            format!("{name}'s commit index went back from {from} to {to}.")
        }
        _ => return Ok(()),
    };
    Err(Property::Monotonicity.broken(detail, [(event.server, None)]))
}
