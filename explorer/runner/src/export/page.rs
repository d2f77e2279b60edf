//! All that the explorer's page shows of a trace, already in words, so that the page only lays it out.

use itertools::Itertools;
use raftcheck_properties::{Index, Key, Property, Role, Roster, View};
use raftcheck_system::Term;
use serde::Serialize;

use super::svg::svg;
use crate::model::Protocol;
use crate::report::Tone;
use crate::review::{Breach, Review};
use crate::trace::Trace;

#[derive(Serialize)]
pub struct TracePage {
    pub trace: Trace,
    bounds: String,
    headline: Headline,
    /// The step that breaks a property which the spec checks. No step can follow it.
    ends_at: Option<usize>,
    names: Vec<String>,
    servers: usize,
    /// Each server before the first step, and then the actor of each step after it.
    start: Vec<ServerCard>,
    cards: Vec<Option<ServerCard>>,
    properties: Vec<PropertyStatus>,
    /// Why the run cannot be taken further, if this protocol would not take it.
    stale: Option<String>,
    svg: String,
}

/// The verdict on the run, at the top of the page.
#[derive(Serialize)]
struct Headline {
    tone: Tone,
    words: String,
    detail: String,
}

#[derive(Serialize)]
struct PropertyStatus {
    name: String,
    /// The step that breaks the property.
    broken_at: Option<usize>,
}

/// One server at one step.
#[derive(Serialize)]
struct ServerCard {
    role: Role,
    term: Term,
    vote: Option<String>,
    config: String,
    commit: Index,
    applied: Index,
    cells: Vec<LogCell>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct LogCell {
    /// `None` if the entry is compacted.
    term: Option<Term>,
    content: Option<String>,
    flushed: bool,
}

impl TracePage {
    pub fn of(protocol: &Protocol, trace: Trace) -> Self {
        let roster = trace.roster();
        let keys = if trace.spec.has_clients() {
            trace.spec.bounds.keys
        } else {
            0
        };
        let card = |view: &View| {
            (view.role != Role::Outsider).then(|| ServerCard::of(&roster, keys, view))
        };
        let (review, stale) = match review(protocol, &trace) {
            Ok(review) => (review, None),
            Err(why) => (review_as_saved(&trace), Some(why)),
        };
        let status = |name: &String| {
            let breach = review
                .breaches
                .iter()
                .find(|breach| breach.property == *name);
            PropertyStatus {
                name: name.clone(),
                broken_at: breach.map(|breach| breach.step),
            }
        };
        Self {
            bounds: trace.spec.in_words(),
            headline: Headline::of(&trace, &review, stale.is_none()),
            ends_at: review
                .worst()
                .filter(|breach| breach.checked)
                .map(|breach| breach.step),
            start: trace.start[..roster.servers]
                .iter()
                .map(|view| ServerCard::of(&roster, keys, view))
                .collect(),
            cards: trace.steps.iter().map(|step| card(&step.view)).collect(),
            properties: review.properties.iter().map(status).collect(),
            stale,
            svg: svg(&trace, &roster),
            servers: roster.servers,
            names: roster.names,
            trace,
        }
    }
}

/// The trace's run as this protocol judges it, or why this protocol would not take that run.
fn review(protocol: &Protocol, trace: &Trace) -> Result<Review, String> {
    let model = protocol
        .build(trace.spec.clone())
        .map_err(|invalid| match trace.spec.adapter {
            Some(_) => format!("This run is of an adapter: {}.", invalid.cause),
            None => format!(
                "This run is of `{}`, another protocol.",
                trace.protocol.name
            ),
        })?;
    // With no property to end it early, since a run to a goal may go on past a violation.
    let replayed = model
        .edited(|cluster| cluster.judge.properties.clear())
        .replay(&trace.moves());
    let review = Review::of(&model, &trace.moves());
    match (model.failure(), trace.parts_from(&replayed)) {
        (Some(failure), _) => Err(format!("This run cannot be replayed: {failure}")),
        (None, Some((_, how))) => Err(format!(
            "The protocol has changed since this run was saved. {how}"
        )),
        (None, None) => Ok(review),
    }
}

/// If a run cannot be replayed, only the trace's own word is left.
fn review_as_saved(trace: &Trace) -> Review {
    let breach = trace.violation.as_ref().map(|violation| Breach {
        property: violation.property.clone(),
        step: trace.steps.len(),
        detail: violation.detail.clone(),
        checked: true,
    });
    let properties = breach
        .iter()
        .map(|breach| breach.property.clone())
        .collect();
    Review {
        properties,
        breaches: breach.into_iter().collect(),
    }
}

impl Headline {
    fn of(trace: &Trace, review: &Review, was_replayed: bool) -> Self {
        let steps = trace.steps.len();
        let length = if steps == 1 {
            "1 step".to_owned()
        } else {
            format!("{steps} steps")
        };
        let (tone, words, detail) = match (review.worst(), &trace.goal) {
            (Some(breach), goal) => {
                let is_own = breach.property == Property::Invariants.to_string();
                let subject = if is_own {
                    "An invariant"
                } else {
                    &breach.property
                };
                let when = if breach.step < steps {
                    format!(" at step {}", breach.step)
                } else {
                    String::new()
                };
                let mut detail = vec![breach.detail.clone()];
                detail.extend(
                    (!breach.checked).then(|| "The spec does not check this property.".to_owned()),
                );
                detail.extend(
                    goal.iter()
                        .map(|goal| format!("The run also reaches {goal}.")),
                );
                (
                    Tone::Bad,
                    format!("✗ {subject} is broken{when}."),
                    detail.join(" "),
                )
            }
            (None, Some(goal)) if was_replayed => (
                Tone::Good,
                format!("✓ Reached in {length}:"),
                format!("{goal}."),
            ),
            (None, Some(goal)) => (
                Tone::Plain,
                format!("Saved as reaching, in {length}:"),
                format!("{goal}."),
            ),
            (None, None) if was_replayed => (
                Tone::Plain,
                "This run breaks nothing.".to_owned(),
                format!("It has {length}."),
            ),
            (None, None) => (
                Tone::Plain,
                "This run could not be judged.".to_owned(),
                format!("It has {length}."),
            ),
        };
        Self {
            tone,
            words,
            detail,
        }
    }
}

impl ServerCard {
    /// The card shows the values of the first `keys` keys.
    fn of(roster: &Roster, keys: u8, view: &View) -> Self {
        let unflushed = view
            .log
            .missing_from(view.durable_log())
            .map(|(index, _)| index)
            .collect_vec();
        let cell = |index: Index| {
            let entry = view.log.get(index);
            LogCell {
                term: entry.map(|entry| entry.term),
                content: entry.and_then(|entry| roster.content(entry)),
                flushed: !unflushed.contains(&index),
            }
        };
        let values = (0..keys).map(Key);
        let notes = [
            (!view.votes.is_empty()).then(|| format!("votes from {}", roster.set(view.votes))),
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
            vote: view.voted_for.map(|chosen| roster.name(chosen).to_owned()),
            config: roster.config(&view.config),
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
