//! All that the explorer's page shows of a trace, already in words, so that the page only lays it out.

use std::collections::BTreeMap;

use itertools::Itertools;
use raftcheck_properties::{Cluster, Index, Key, Role, View};
use raftcheck_raft::spec::{Expect, Spec};
use raftcheck_system::Term;
use serde::Serialize;

use super::svg::svg;
use crate::model::Protocol;
use crate::trace::Trace;

#[derive(Serialize)]
pub struct Page {
    pub trace: Trace,
    bounds: String,
    goal: Option<String>,
    names: Vec<String>,
    servers: usize,
    /// Each server before the first step, and then the actor of each step after it.
    start: Vec<Card>,
    cards: Vec<Option<Card>>,
    properties: Vec<Status>,
    /// Why the run cannot be taken further, if this protocol would not take it.
    stale: Option<String>,
    svg: String,
}

#[derive(Serialize)]
struct Status {
    name: String,
    /// The step that breaks it.
    broken_at: Option<usize>,
}

#[derive(Serialize)]
struct Card {
    role: Role,
    term: Term,
    vote: Option<String>,
    config: String,
    commit: Index,
    applied: Index,
    cells: Vec<Cell>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Cell {
    /// `None` if the entry is compacted.
    term: Option<Term>,
    content: Option<String>,
    flushed: bool,
}

impl Page {
    pub fn of(protocol: &Protocol, trace: Trace) -> Self {
        let cluster = trace.cluster();
        let keys = if trace.spec.has_clients() { trace.spec.bounds.keys } else { 0 };
        let card =
            |view: &View| (view.role != Role::Outsider).then(|| Card::of(&cluster, keys, view));
        let (properties, stale) = statuses(protocol, &trace);
        Self {
            bounds: trace.spec.in_words(),
            goal: trace.goal.as_ref().map(ToString::to_string),
            start: trace.start[..cluster.servers]
                .iter()
                .map(|view| Card::of(&cluster, keys, view))
                .collect(),
            cards: trace.steps.iter().map(|step| card(&step.view)).collect(),
            properties,
            stale,
            svg: svg(&trace, &cluster),
            servers: cluster.servers,
            names: cluster.names,
            trace,
        }
    }
}

/// A replay ends at the first property to break, so the run is replayed again without each that does.
/// If this protocol would not take the run, only the trace's own word is left.
fn statuses(protocol: &Protocol, trace: &Trace) -> (Vec<Status>, Option<String>) {
    let as_saved = || {
        trace
            .violation
            .iter()
            .map(|wrong| Status {
                name: wrong.property.clone(),
                broken_at: Some(trace.steps.len()),
            })
            .collect()
    };
    let (model, moves) = match protocol.build(trace.spec.clone()) {
        Ok(model) => (model, trace.moves()),
        Err(invalid) if trace.spec.adapter.is_some() => {
            return (as_saved(), Some(format!("This run is of an adapter: {}.", invalid.cause)));
        }
        Err(_) => {
            return (
                as_saved(),
                Some(format!("This run is of `{}`, another protocol.", trace.protocol.name)),
            );
        }
    };
    if let Some((_, how)) = trace.parts_from(&model.replay(&moves)) {
        return (
            as_saved(),
            Some(format!("The protocol has changed since this run was saved. {how}")),
        );
    }
    let mut properties = Spec { properties: None, expect: Expect::default(), ..trace.spec.clone() }
        .checked_properties();
    properties.extend(trace.spec.checked_properties());
    let (mut unbroken, mut broken_at) = (properties.clone(), BTreeMap::new());
    loop {
        let replayed =
            model.edited(&|raft| raft.judge.properties = unbroken.clone()).replay(&moves);
        let Some(wrong) = replayed.violation else { break };
        let Some(&property) = unbroken.iter().find(|one| one.to_string() == wrong.property) else {
            break;
        };
        unbroken.remove(&property);
        broken_at.insert(property, replayed.steps.len());
    }
    let status = |property| Status {
        broken_at: broken_at.get(&property).copied(),
        name: format!("{property}"),
    };
    (properties.into_iter().map(status).collect(), None)
}

impl Card {
    /// It shows the values of the first `keys` keys.
    fn of(cluster: &Cluster, keys: u8, view: &View) -> Self {
        let unflushed =
            view.log.missing_from(view.durable_log()).map(|(index, _)| index).collect_vec();
        let cell = |index: Index| {
            let entry = view.log.get(index);
            Cell {
                term: entry.map(|entry| entry.term),
                content: entry.and_then(|entry| cluster.content(entry)),
                flushed: !unflushed.contains(&index),
            }
        };
        let values = (0..keys).map(Key);
        let notes = [
            (!view.votes.is_empty()).then(|| format!("votes from {}", cluster.set(view.votes))),
            view.flushed.is_some().then(|| "writes waiting".to_owned()),
            (!view.reads.is_empty()).then(|| "read waiting".to_owned()),
            view.lease.map(|_| "lease running".to_owned()),
            (!view.promises.is_empty()).then(|| "promised not to vote".to_owned()),
            (view.wipes > 0).then(|| "lost its disk".to_owned()),
            view.forced.then(|| "forced".to_owned()),
        ];
        Self {
            role: view.role,
            term: view.term,
            vote: view.voted_for.map(|chosen| cluster.name(chosen).to_owned()),
            config: cluster.config(&view.config),
            commit: view.commit,
            applied: view.applied,
            cells: (1..=view.log.last_index().0).map(Index).map(cell).collect(),
            notes: values
                .map(|key| format!("{key}={}", view.machine.values[key]))
                .chain(notes.into_iter().flatten())
                .collect(),
        }
    }
}
