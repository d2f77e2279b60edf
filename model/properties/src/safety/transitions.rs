//! The spec's own conditions on single steps. One that cannot be evaluated on a step is broken by it.

use raftcheck_system::Violation;

use crate::{Change, Event, EventKind, Expression, Property, Roster};

/// The first of the `transitions` that a server's step breaks.
pub fn event(transitions: &[Expression], change: &Change) -> Option<EventKind> {
    let mut values = transitions
        .iter()
        .map(|one| one.on_step(change))
        .enumerate();
    let (place, value) = values.find(|(_, value)| *value != Ok(true))?;
    Some(EventKind::BrokeTransition(place, value.err()))
}

pub fn check(roster: &Roster, transitions: &[Expression], event: &Event) -> Result<(), Violation> {
    let EventKind::BrokeTransition(place, error) = &event.kind else {
        return Ok(());
    };
    let step = format!(" in {}'s step", roster.name(event.server));
    let detail = transitions[*place].complaint(error.as_deref(), &step);
    Err(Property::Transitions.broken(detail, [(event.server, None)]))
}
