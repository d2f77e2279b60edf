//! What the page asks about one run.

use raftcheck_cluster::Goal;
use raftcheck_properties::Milestone;
use raftcheck_runner::export::{self, Format, TracePage};
use raftcheck_runner::inspect::Contrast;
use raftcheck_runner::model::Model;
use raftcheck_runner::trace::{SavedAction, Trace};
use raftcheck_spec::Spec;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Refusal, Response};
use crate::Explorer;

const MAX_MOVES: usize = 5_000;

/// A state of a spec: the one after `moves`, or else after its script, and then after the steps that
/// `then` names.
#[derive(Deserialize)]
pub struct Place {
    pub spec: Spec,
    moves: Option<Vec<SavedAction>>,
    #[serde(default)]
    then: Vec<String>,
    /// A milestone that the run reaches at its end, or that a search is to reach.
    pub goal: Option<Milestone>,
}

#[derive(Deserialize)]
pub struct TraceRequest {
    trace: Trace,
    format: Option<Format>,
}

impl Place {
    /// The spec's model, and the steps that lead here.
    pub(super) fn reach(&self, explorer: &Explorer) -> Result<(Model, Vec<SavedAction>), Refusal> {
        let model = explorer.protocol.build(self.spec.clone())?;
        let moves = self.moves.clone().map_or_else(|| model.opening(), Ok)?;
        if moves.len() + self.then.len() > MAX_MOVES {
            return Err(format!("A run may have at most {MAX_MOVES} steps here.").into());
        }
        let moves = model.extended(&moves, &self.then).map_err(|step| {
            model.failure().unwrap_or_else(|| {
                format!("Step {step} of this branch cannot happen. Its spec, its trace or the protocol has changed.")
            })
        })?;
        Ok((model, moves))
    }
}

fn unless_failed(model: &Model, answer: Value) -> Response {
    model.failure().map_or(Ok(answer), |why| Err(why.into()))
}

pub fn walk(explorer: &Explorer, place: Place) -> Response {
    let (model, moves) = place.reach(explorer)?;
    let trace = match place.goal {
        None => model.replay(&moves),
        Some(goal) if model.steps_reaching(&moves, goal).contains(&moves.len()) => Trace {
            goal: Some(Goal::Milestones(vec![goal])),
            ..model.unjudged().replay(&moves)
        },
        Some(goal) => return Err(format!("This branch does not reach {goal}.").into()),
    };
    unless_failed(&model, json!(TracePage::of(&explorer.protocol, &trace)))
}

pub fn choices(explorer: &Explorer, place: Place) -> Response {
    let (model, moves) = place.reach(explorer)?;
    unless_failed(&model, json!(model.choices(&moves)))
}

pub fn without_faults(explorer: &Explorer, TraceRequest { trace, .. }: TraceRequest) -> Response {
    trace.validate()?;
    let contrast = Contrast::of(&explorer.protocol, &trace)?;
    let page = TracePage::of(&explorer.protocol, &contrast.trace);
    Ok(json!({ "contrast": contrast, "page": page }))
}

pub fn export(explorer: &Explorer, TraceRequest { trace, format }: TraceRequest) -> Response {
    trace.validate()?;
    let format = format.unwrap_or(Format::Html);
    Ok(export::export(&explorer.protocol, &trace, format)?.into())
}
