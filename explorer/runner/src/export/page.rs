//! All that the explorer's page shows of a trace, already in words, so that the page only lays it out.

use raftcheck_properties::{Index, Property};
use raftcheck_system::ServerId;
use serde::Serialize;

use super::cards::Card;
use super::diagram::{Arrow, arrows, operations};
use super::svg::svg;
use crate::inspect::words::{self, Message};
use crate::inspect::{Culprit, Inspection};
use crate::model::Protocol;
use crate::report::Tone;
use crate::trace::Trace;

#[derive(Serialize)]
pub struct TracePage {
    pub trace: Trace,
    bounds: String,
    headline: Headline,
    /// The step that breaks a property which the spec checks. No step can follow it.
    ends_at: Option<usize>,
    cause: Option<Culprit>,
    names: Vec<String>,
    /// The index that each column of the logs stands for.
    indexes: Vec<u64>,
    /// Each actor before the first step.
    start: Vec<Card>,
    steps: Vec<StepPage>,
    properties: Vec<PropertyStatus>,
    /// Why the run cannot be taken further, if this protocol would not take it.
    stale: Option<String>,
    svg: String,
}

#[derive(Serialize)]
struct StepPage {
    /// What an address calls the step.
    id: String,
    /// The step's actor after it.
    card: Card,
    received: Option<Message>,
    /// The step that sent the message which this one delivers.
    sent_at: Option<usize>,
    sent: Vec<Message>,
    /// Whether the violation would happen without the step.
    is_aside: bool,
    /// The file and line, if the step is from a recorded log.
    place: Option<String>,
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

impl TracePage {
    pub fn of(protocol: &Protocol, trace: &Trace) -> Self {
        let run = Inspection::of(protocol, trace);
        let Inspection { roster, review, .. } = &run;
        let operations = operations(trace, roster);
        let arrows = arrows(&run);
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
        let steps = (1..).zip(&trace.steps).zip(trace.moves());
        let steps = steps.map(|((number, step), action)| {
            let delivers = |arrow: &&Arrow| arrow.delivered == Some(number);
            let received = |_| words::message(&run, step.server, &step.cause, Some(&step.input));
            StepPage {
                id: action.id(),
                card: Card::of(&run, &operations, number, step.server, &step.view),
                received: step.cause.from.map(received),
                sent_at: arrows.iter().find(delivers).map(|arrow| arrow.sent),
                sent: run.sent_in_words(number),
                is_aside: run.is_aside(number),
                place: run.place(number).cloned(),
            }
        });
        let actors = ServerId::all(trace.start.len()).zip(&trace.start);
        Self {
            trace: trace.clone(),
            bounds: trace.bounds(),
            headline: Headline::of(&run),
            ends_at: review
                .worst()
                .filter(|breach| breach.checked)
                .map(|breach| breach.step),
            cause: run.cause.clone(),
            names: roster.names.clone(),
            indexes: (1..=columns(trace))
                .map(|index| trace.index_number(Index(index)))
                .collect(),
            start: actors
                .map(|(actor, view)| Card::of(&run, &operations, 0, actor, view))
                .collect(),
            steps: steps.collect(),
            properties: review.properties.iter().map(status).collect(),
            stale: run.replayed.as_ref().err().cloned(),
            svg: svg(&run),
        }
    }
}

/// The highest index that any log has or that the violation names, and at least 1.
fn columns(trace: &Trace) -> u8 {
    let views = trace
        .start
        .iter()
        .chain(trace.steps.iter().map(|step| &step.view));
    let blamed = trace
        .violation
        .iter()
        .flat_map(|violation| &violation.blame);
    let lengths = views.map(|view| view.log.last_index().0);
    lengths
        .chain(blamed.filter_map(|blame| blame.index))
        .fold(1, u8::max)
}

impl Headline {
    fn of(run: &Inspection) -> Self {
        let Inspection { trace, review, .. } = run;
        let was_replayed = run.replayed.is_ok();
        let steps = trace.steps.len();
        let length = if steps == 1 {
            "1 step".to_owned()
        } else {
            format!("{steps} steps")
        };
        let (tone, words, detail) = match (review.worst(), &trace.goal) {
            (Some(breach), goal) => {
                let subject = if breach.property == Property::Invariants.to_string() {
                    "An invariant"
                } else if breach.property == Property::Transitions.to_string() {
                    "A condition on steps"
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
            (None, None) if trace.recording.is_some() => (
                Tone::Plain,
                "No recorded step breaks a rule.".to_owned(),
                String::new(),
            ),
            (None, None) if was_replayed && run.cause.is_some() => (
                Tone::Unfinished,
                "This run breaks a rule, but no property so far.".to_owned(),
                format!("It has {length}."),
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
