//! Looking into one run for a reader: which step broke a rule, which led to its violation,
//! what each step held, and what correct Raft does in its place.

mod contrast;
mod culprit;
mod following;
mod needed;
pub(crate) mod recorded;
mod recovery;
pub(crate) mod words;

use raftcheck_cluster::{Cluster, Detail};
use raftcheck_engine::trace::Run;
use raftcheck_properties::{Roster, View};
use raftcheck_system::{Action, Input, ServerId};
use serde_json::Value;

pub use contrast::Contrast;
pub(crate) use culprit::Culprit;
pub use following::without_expectations;

use crate::model::{Model, Protocol};
use crate::review::{Breach, Review};
use crate::trace::Trace;

/// A trace, with what replaying it adds. One that cannot be replayed has only its own word.
pub(crate) struct Inspection<'t> {
    pub trace: &'t Trace,
    pub roster: Roster,
    /// The run, or why this protocol would not take it.
    pub replayed: Result<Replayed, String>,
    pub review: Review,
    pub cause: Option<Culprit>,
    /// For each step, whether the violation needs it. `None` if there is none, or no way to tell.
    pub needed: Option<Vec<bool>>,
}

pub(crate) struct Replayed {
    model: Model,
    run: Run<Cluster>,
}

impl<'t> Inspection<'t> {
    pub fn of(protocol: &Protocol, trace: &'t Trace) -> Self {
        let (replayed, review) = match replay(protocol, trace) {
            Ok((replayed, review)) => (Ok(replayed), review),
            Err(why) => (Err(why), review_as_saved(trace)),
        };
        let needed = replayed.as_ref().ok().zip(review.worst());
        let mut run = Self {
            trace,
            roster: trace.roster(),
            needed: needed.and_then(|(run, breach)| needed::steps(run, breach, trace.loops_from)),
            cause: None,
            replayed,
            review,
        };
        run.cause = Culprit::of(protocol, &run);
        run
    }

    fn run(&self) -> Result<&Run<Cluster>, String> {
        Ok(&self.replayed.as_ref().map_err(String::clone)?.run)
    }

    /// Whether the violation would happen without this step, which counts from 1.
    pub fn is_aside(&self, step: usize) -> bool {
        self.needed.as_ref().is_some_and(|needed| !needed[step - 1])
    }

    pub fn is_cause(&self, step: usize) -> bool {
        self.cause.as_ref().is_some_and(|cause| cause.step == step)
    }

    /// The file and line of a recorded step.
    pub fn place(&self, step: usize) -> Option<&'t String> {
        self.trace.recording.as_ref()?.places.get(step - 1)
    }

    /// The state of `actor` after `steps` steps, in which it has this `view`.
    pub fn state(&self, steps: usize, actor: ServerId, view: &View) -> Vec<Detail> {
        if self.trace.recording.is_some() {
            return recorded::state(self.trace, &self.roster, view);
        }
        let details = self.replayed.as_ref().ok().map(|Replayed { model, run }| {
            let node = &run.world_after(steps).actors[actor.index()];
            model.cluster().details(node)
        });
        words::state(&self.roster, &self.trace.spec, view, details)
    }

    /// Each message that a step sent, whole, as the input that delivers it. A trace itself has only
    /// their summaries, in the same order.
    pub fn sent(&self, step: usize) -> Option<Vec<Value>> {
        let (Action { actor, .. }, taken) = &self.run().ok()?.steps[step - 1];
        let delivery = |(_, message): &(_, _)| {
            Cluster::write_input(&Input::Deliver {
                from: *actor,
                message: Clone::clone(message),
            })
        };
        Some(taken.sent.iter().map(delivery).collect())
    }

    /// Each message that a step sent, in words.
    pub fn sent_in_words(&self, step: usize) -> Vec<words::Message> {
        let whole = self.sent(step).unwrap_or_default();
        let summaries = self.trace.steps[step - 1].sent.iter().enumerate();
        summaries
            .map(|(place, (to, cause))| words::message(self, *to, cause, whole.get(place)))
            .collect()
    }
}

/// The trace's run and this protocol's judgement of it, or why this protocol would not take that run.
fn replay(protocol: &Protocol, trace: &Trace) -> Result<(Replayed, Review), String> {
    if let Some(log) = &trace.recording {
        return Err(recorded::extent(trace, log));
    }
    let model = protocol
        .build(trace.spec.clone())
        .map_err(|invalid| match trace.spec.adapter {
            Some(_) => format!("This run is of an adapter: {}.", invalid.cause),
            None => format!(
                "This run is of `{}`, another protocol.",
                trace.protocol.name
            ),
        })?;
    let moves = trace.moves();
    let unjudged = model.unjudged();
    let parting = trace.parts_from(&unjudged.replay(&moves));
    let run = unjudged.run(&moves);
    let review = Review::of(&model, &moves);
    match (model.failure(), parting) {
        (Some(failure), _) => Err(format!("This run cannot be replayed: {failure}")),
        (None, Some((_, how))) => Err(format!(
            "The protocol has changed since this run was saved. {how}"
        )),
        (None, None) if run.steps.len() < moves.len() => {
            Err("This run went another way when it was replayed again.".to_owned())
        }
        (None, None) => Ok((Replayed { model, run }, review)),
    }
}

fn review_as_saved(trace: &Trace) -> Review {
    let broken_at = trace.recording.as_ref().and_then(|log| log.broken_at);
    let breach = trace.violation.as_ref().map(|violation| Breach {
        property: violation.property.clone(),
        step: broken_at.unwrap_or(trace.steps.len()),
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
