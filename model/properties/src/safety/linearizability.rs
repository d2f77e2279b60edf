//! Linearizability: each operation seems to happen at one moment between its call and its answer.

use itertools::Itertools;
use raftcheck_system::Violation;

use crate::{Event, EventKind, Monitor, Property, Roster};

pub fn check(
    roster: &Roster,
    Monitor { history, .. }: &Monitor,
    event: &Event,
) -> Result<(), Violation> {
    let EventKind::Returned(request, outcome) = event.kind else {
        return Ok(());
    };
    if history.allows(request, outcome) {
        return Ok(());
    }
    let due = history.answers_due(request);
    let detail = format!(
        "{}'s {} returned {}, but every order of the operations that respects real time gives {}.",
        roster.name(event.server),
        roster.command(request.command),
        roster.outcome(outcome),
        due.into_iter()
            .map(|outcome| roster.outcome(outcome))
            .join(" or ")
    );
    Err(Property::Linearizability.broken(detail, [(event.server, None)]))
}
