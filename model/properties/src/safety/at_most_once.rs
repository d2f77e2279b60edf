//! At most once: no state machine runs a request twice, and no outside effect happens twice.

use std::collections::BTreeSet;

use raftcheck_system::Violation;

use crate::{Event, EventKind, Index, Machine, Monitor, Property, RequestId, Roster};

pub fn check(roster: &Roster, monitor: &Monitor, event: &Event) -> Result<(), Violation> {
    let name = roster.name(event.server);
    let (detail, index) = match &event.kind {
        EventKind::Applied { index, machine } => {
            let counted = machine
                .runs
                .iter()
                .find(|(_, runs)| **runs > 1)
                .map(|(id, _)| *id);
            let Some(id) = counted.or_else(|| repeat_with_effect(roster, monitor, *index)) else {
                return Ok(());
            };
            (
                format!(
                    "By index {index}, {name}'s state machine has run {} twice.",
                    roster.request_id(id)
                ),
                Some(*index),
            )
        }
        EventKind::TookEffect(effect) if monitor.effects.contains(effect) => (
            format!(
                "The effect of {} has happened twice.",
                roster.request_id(*effect)
            ),
            None,
        ),
        _ => return Ok(()),
    };
    Err(Property::AtMostOnce.broken(detail, [(event.server, index)]))
}

/// A request that comes again up to `index` and changes the machine, which may keep no count of runs.
fn repeat_with_effect(roster: &Roster, monitor: &Monitor, index: Index) -> Option<RequestId> {
    let mut machine = Machine::default();
    let mut seen = BTreeSet::new();
    monitor
        .committed
        .log()
        .iter()
        .take(index.count())
        .find_map(|entry| {
            let before = machine.clone();
            (roster.apply)(&mut machine, &entry.payload);
            entry
                .request()
                .map(|request| request.id)
                .filter(|&id| !seen.insert(id) && machine != before)
        })
}
