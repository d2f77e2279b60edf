//! One actor at one step, as the page's table of the cluster shows it.

use itertools::Itertools;
use raftcheck_cluster::Detail;
use raftcheck_properties::{Index, Key, Role, View, What};
use raftcheck_system::ServerId;
use serde::Serialize;

use super::diagram::Operation;
use crate::inspect::Inspection;
use crate::trace::Trace;

#[derive(Serialize)]
pub(super) struct Card {
    /// `None` for a client, the worker or the service.
    server: Option<ServerCard>,
    notes: Vec<String>,
    /// All that is known of the actor's state.
    state: Vec<Detail>,
}

#[derive(Serialize)]
struct ServerCard {
    role: Role,
    term: u64,
    vote: Option<String>,
    config: String,
    commit: Index,
    applied: Index,
    cells: Vec<LogCell>,
}

#[derive(Serialize)]
struct LogCell {
    /// `None` if the entry is compacted, and 0 if a recorded log does not tell.
    term: Option<u64>,
    content: Option<String>,
    flushed: bool,
}

impl Card {
    /// The `actor` after `steps` steps, where it has this `view`.
    pub fn of(
        run: &Inspection,
        operations: &[Operation],
        steps: usize,
        actor: ServerId,
        view: &View,
    ) -> Self {
        if view.role == Role::Outsider {
            let notes = outsider_notes(run.trace, operations, steps, actor);
            return Self {
                server: None,
                state: vec![("so far", notes.join("; "))],
                notes,
            };
        }
        Self {
            server: Some(ServerCard::of(run, view)),
            notes: server_notes(run, view),
            state: run.state(steps, actor, view),
        }
    }
}

impl ServerCard {
    fn of(Inspection { trace, roster, .. }: &Inspection, view: &View) -> Self {
        let unflushed = view
            .log
            .missing_from(view.durable_log())
            .map(|(index, _)| index)
            .collect_vec();
        let cell = |index: Index| {
            let entry = view.log.get(index);
            LogCell {
                term: entry.map(|entry| trace.term_number(entry.term)),
                content: entry.and_then(|entry| roster.content(entry)),
                flushed: !unflushed.contains(&index),
            }
        };
        Self {
            role: view.role,
            term: trace.term_number(view.term),
            vote: view.voted_for.map(|chosen| roster.name(chosen).to_owned()),
            config: roster.config(&view.config),
            commit: view.commit,
            applied: view.applied,
            cells: (1..=view.log.last_index().0).map(Index).map(cell).collect(),
        }
    }
}

fn server_notes(Inspection { trace, roster, .. }: &Inspection, view: &View) -> Vec<String> {
    let keys = (0..trace.spec.bounds.keys).filter(|_| trace.spec.has_clients());
    let values = keys
        .map(Key)
        .map(|key| format!("{key}={}", view.machine.values[key]));
    let notes = [
        (!view.votes.is_empty()).then(|| format!("votes from {}", roster.set(view.votes))),
        view.flushed.is_some().then(|| "writes waiting".to_owned()),
        (!view.reads.is_empty()).then(|| "read waiting".to_owned()),
        view.lease.map(|_| "lease running".to_owned()),
        (!view.promises.is_empty()).then(|| "promised not to vote".to_owned()),
        (view.wipes > 0).then(|| "lost its disk".to_owned()),
        view.forced.then(|| "forced".to_owned()),
        (trace.spec.upgrade.as_ref()).map(|_| format!("{} release", view.release())),
    ];
    let notes = values.chain(notes.into_iter().flatten());
    notes.chain(roster.own_words(view)).collect()
}

/// A client's operations so far. The worker and the service have none, so they show their last step.
fn outsider_notes(
    trace: &Trace,
    operations: &[Operation],
    steps: usize,
    actor: ServerId,
) -> Vec<String> {
    let own_steps = || {
        (1..=steps)
            .zip(&trace.steps)
            .filter(|(_, step)| step.server == actor)
    };
    let note = |operation: &Operation| {
        let next = own_steps().find(|(number, step)| {
            *number > operation.called
                && matches!(step.cause.what, What::GiveUp { .. } | What::Answer { .. })
        });
        let outcome = match (next, &operation.answer) {
            (Some((number, _)), Some((answered, outcome))) if number == *answered => outcome,
            (Some(_), _) => "gave up",
            (None, _) => "waiting",
        };
        format!("{} → {outcome}", operation.command)
    };
    let own = operations
        .iter()
        .filter(|operation| operation.client == actor);
    let notes = own
        .filter(|operation| operation.called <= steps)
        .map(note)
        .collect_vec();
    if !notes.is_empty() {
        return notes;
    }
    own_steps()
        .last()
        .map(|(_, step)| step.says.clone())
        .into_iter()
        .collect()
}
