//! Starting, watching and stopping searches.

use raftcheck_runner::export::TracePage;
use raftcheck_runner::inspect::without_expectations;
use raftcheck_runner::job::Job;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Response;
use super::specs::Draft;
use super::traces::Place;
use crate::Explorer;
use crate::search_state::Question;

const LEFT_OUT: &str = "The spec's `reaches` and goals are about all of its runs, so they were not checked from this step.";

#[derive(Deserialize)]
pub struct SearchRequest {
    #[serde(default)]
    name: String,
    #[serde(flatten)]
    from: Place,
    /// Whether the steps up to that place may reach the goal too, as they may for a check's coverage.
    #[serde(default)]
    whole_run: bool,
    /// Whether to try each fault as well.
    #[serde(default)]
    strength: bool,
}

#[derive(Deserialize)]
pub struct SearchId {
    id: u32,
    /// Which of the search's traces is meant, from 0.
    #[serde(default)]
    trace: usize,
}

pub fn check(explorer: &Explorer, draft: Draft) -> Response {
    let job = explorer.prepare(&draft.into())?;
    Ok(explorer.searches.start(job, Question::Check)?.into())
}

pub fn start(explorer: &Explorer, mut request: SearchRequest) -> Response {
    let from = &mut request.from;
    let plain = without_expectations(&from.spec);
    let given = std::mem::replace(&mut from.spec, plain);
    let (model, opening) = from.reach(explorer)?;
    if !model.is_within_bounds(&opening) {
        let words = "These steps go past one of the spec's bounds, so no search can start here.";
        return Err(words.to_owned().into());
    }
    let mut job = Job::new(request.name, model, opening);
    let question = match from.goal {
        Some(goal) if request.whole_run => Question::AnyRunTo(goal),
        Some(goal) => Question::WayOnTo(goal),
        None if request.strength => Question::Strength,
        None => Question::ViolationAhead,
    };
    let expect = &given.expect;
    let asks_nothing =
        expect.reaches.is_empty() && expect.goals.is_empty() && given.goals.is_empty();
    if question == Question::ViolationAhead && !asks_nothing {
        job.notes.push(LEFT_OUT.to_owned());
    }
    Ok(explorer.searches.start(job, question)?.into())
}

pub fn run(explorer: &Explorer, SearchId { id, .. }: SearchId) -> Response {
    Ok(json!(*explorer.searches.get(id)?.state.lock()))
}

pub fn run_trace(explorer: &Explorer, SearchId { id, trace }: SearchId) -> Response {
    let found = explorer
        .searches
        .get(id)?
        .state
        .lock()
        .traces
        .get(trace)
        .cloned();
    let found = found.ok_or_else(|| format!("Run {id} has no such trace."))?;
    Ok(json!(TracePage::of(&explorer.protocol, &found)))
}

pub fn cancel(explorer: &Explorer, SearchId { id, .. }: SearchId) -> Response {
    explorer.searches.get(id)?.cancel();
    Ok(Value::Null)
}
