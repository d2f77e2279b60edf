//! At most once: no state machine runs a request twice, and no outside effect happens twice.

use raftcheck_system::Violation;

use crate::{Cluster, Deed, Event, Monitor, Property};

pub fn check(cluster: &Cluster, monitor: &Monitor, event: &Event) -> Result<(), Violation> {
    let name = cluster.name(event.server);
    let (detail, index) = match &event.deed {
        Deed::Applied { index, machine } => {
            let Some((&id, _)) = machine.runs.iter().find(|(_, runs)| **runs > 1) else {
                return Ok(());
            };
            (
                format!(
                    "By index {index}, {name}'s state machine has run {} twice.",
                    cluster.request_id(id)
                ),
                Some(*index),
            )
        }
        Deed::TookEffect(effect) if monitor.effects.contains(effect) => {
            (format!("The effect of {} has happened twice.", cluster.request_id(*effect)), None)
        }
        _ => return Ok(()),
    };
    Err(Property::AtMostOnce.broken(detail, [(event.server, index)]))
}
