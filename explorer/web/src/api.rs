//! What the page may ask. Each request is a POST of JSON, which no other site can send unasked, and
//! each failure is a sentence for the reader.

use std::sync::Arc;

use axum::extract::State;
use axum::response::Html;
use axum::routing::{MethodRouter, get, post};
use axum::{Json, Router};
use raftcheck_cluster::Goal;
use raftcheck_properties::Milestone;
use raftcheck_spec::Spec;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Explorer;
use super::library::Content;
use raftcheck_runner::BadInput;
use raftcheck_runner::export::{self, Format, TracePage};
use raftcheck_runner::input::{self, Overrides};
use raftcheck_runner::job::Job;
use raftcheck_runner::model::Model;
use raftcheck_runner::trace::{SavedAction, Trace};

const MAX_MOVES: usize = 5_000;

type Response = Result<Value, String>;

pub fn routes(explorer: Arc<Explorer>) -> Router {
    Router::new()
        .route(
            "/",
            get(async |State(explorer): State<Arc<Explorer>>| Html(explorer.shell.clone())),
        )
        .route("/api/library", answer(Explorer::library))
        .route(
            "/api/schema",
            answer(|_, _: Value| Ok(json!(schemars::schema_for!(Spec)))),
        )
        .route("/api/open", answer(Explorer::open))
        .route("/api/walk", answer(Explorer::walk))
        .route("/api/choices", answer(Explorer::choices))
        .route("/api/without-faults", answer(Explorer::without_faults))
        .route("/api/export", answer(Explorer::export))
        .route("/api/start", answer(Explorer::start))
        .route(
            "/api/run",
            answer(|explorer, SearchId { id, .. }| {
                Ok(json!(*explorer.searches.get(id)?.state.lock()))
            }),
        )
        .route("/api/run-trace", answer(Explorer::run_trace))
        .route("/api/cancel", answer(Explorer::cancel))
        .with_state(explorer)
}

/// Responses `{"ok": …}` or `{"error": "…"}`, off the server's own thread.
fn answer<Q: DeserializeOwned + 'static>(
    handler: fn(&Explorer, Q) -> Response,
) -> MethodRouter<Arc<Explorer>> {
    post(
        async move |State(explorer): State<Arc<Explorer>>, Json(question): Json<Value>| {
            let work = move || {
                handler(
                    &explorer,
                    serde_path_to_error::deserialize(question)
                        .map_err(|error| error.to_string())?,
                )
            };
            Json(
                match tokio::task::spawn_blocking(work)
                    .await
                    .unwrap_or_else(|_| Err("That failed: see the terminal.".to_owned()))
                {
                    Ok(value) => json!({ "ok": value }),
                    Err(error) => json!({ "error": error }),
                },
            )
        },
    )
}

#[derive(Deserialize)]
struct FileName {
    name: String,
}

#[derive(Deserialize)]
struct SearchId {
    id: u32,
    /// Which of the search's traces is meant, from 0.
    #[serde(default)]
    trace: usize,
}

/// A state: the one after `moves`, or else the one after the spec's script.
#[derive(Deserialize)]
struct RunPrefix {
    spec: Spec,
    moves: Option<Vec<SavedAction>>,
    #[serde(default)]
    name: String,
    goal: Option<Milestone>,
}

#[derive(Deserialize)]
struct TraceRequest {
    trace: Trace,
    format: Option<Format>,
}

impl Explorer {
    fn library(&self, _: Value) -> Response {
        let runs = self.searches.newest_first().into_iter().map(|run| {
            let state = run.state.lock();
            json!({ "id": state.id, "name": state.name, "outcome": state.outcome })
        });
        Ok(
            json!({ "files": self.library.list(), "runs": runs.collect::<Vec<_>>(), "faults": raftcheck_runner::catalogue::exhibits(self.library.built_in) }),
        )
    }

    fn open(&self, FileName { name }: FileName) -> Response {
        let content = self.library.read(&name).and_then(|content| match content {
            Content::Spec(source) => {
                Ok(json!({ "spec": input::load(&source, &Overrides::default())? }))
            }
            Content::Trace(trace) => Ok(json!({ "page": self.page(*trace) })),
        });
        content.map_err(|error: BadInput| error.to_string())
    }

    fn page(&self, trace: Trace) -> TracePage {
        TracePage::of(&self.protocol, trace)
    }

    /// The model of `spec`, with the `moves` if there are any, or else the steps of its script.
    fn reach(
        &self,
        spec: Spec,
        moves: Option<Vec<SavedAction>>,
    ) -> Result<(Model, Vec<SavedAction>), String> {
        let model = self
            .protocol
            .build(spec)
            .map_err(|invalid| invalid.to_string())?;
        let moves = moves.map_or_else(
            || model.opening().map_err(|invalid| invalid.to_string()),
            Ok,
        )?;
        if moves.len() > MAX_MOVES {
            return Err(format!("A run may have at most {MAX_MOVES} steps here."));
        }
        Ok((model, moves))
    }

    fn walk(&self, RunPrefix { spec, moves, .. }: RunPrefix) -> Response {
        let (model, moves) = self.reach(spec, moves)?;
        let trace = model.replay(&moves);
        model
            .failure()
            .map_or_else(|| Ok(json!(self.page(trace))), Err)
    }

    fn choices(&self, RunPrefix { spec, moves, .. }: RunPrefix) -> Response {
        let (model, moves) = self.reach(spec, moves)?;
        let choices = model.choices(&moves);
        model.failure().map_or_else(|| Ok(json!(choices)), Err)
    }

    fn without_faults(&self, TraceRequest { trace, .. }: TraceRequest) -> Response {
        let mut spec = trace.spec.clone();
        spec.protocol.faults.clear();
        let (model, moves) = self.reach(spec, Some(trace.moves()))?;
        let replayed = model.replay(&moves);
        let (step, how) = trace
            .parts_from(&replayed)
            .unwrap_or_else(|| (moves.len(), "Every step goes the same way.".to_owned()));
        Ok(
            json!({ "step": step.min(replayed.steps.len()), "how": how, "page": self.page(replayed) }),
        )
    }

    fn export(&self, TraceRequest { trace, format }: TraceRequest) -> Response {
        trace.validate()?;
        export::export(&self.protocol, &trace, format.unwrap_or(Format::Html)).map(Value::from)
    }

    fn start(
        &self,
        RunPrefix {
            spec,
            moves,
            name,
            goal,
        }: RunPrefix,
    ) -> Response {
        let (model, opening) = self.reach(spec.clone(), moves)?;
        if !model.is_within_bounds(&opening) {
            return Err(
                "These steps go past one of the spec's bounds, so no search can start here."
                    .to_owned(),
            );
        }
        let job = match goal {
            None => self.job_from_step(name, model, opening)?,
            Some(_) => Job::new(name, model, opening),
        };
        let goal = goal.map(|milestone| Goal::Milestones(vec![milestone]));
        self.searches.start(job, spec, goal).map(Value::from)
    }

    /// What some run of the whole spec must reach, the runs from a later step need not. So a check
    /// that starts anywhere but at the end of the script leaves that out, and says so.
    fn job_from_step(
        &self,
        name: String,
        model: Model,
        opening: Vec<SavedAction>,
    ) -> Result<Job, String> {
        let mut spec = model.spec().clone();
        spec.expect.reaches.clear();
        spec.expect.goals.clear();
        spec.goals.clear();
        if spec == *model.spec() || model.opening().is_ok_and(|script| script == opening) {
            return Ok(Job::new(name, model, opening));
        }
        let (model, opening) = self.reach(spec, Some(opening))?;
        let note = "The spec's `reaches` and goals are about all of its runs, so they were not checked from this step.";
        Ok(Job {
            notes: vec![note.to_owned()],
            ..Job::new(name, model, opening)
        })
    }

    fn cancel(&self, SearchId { id, .. }: SearchId) -> Response {
        self.searches.get(id)?.cancel();
        Ok(Value::Null)
    }

    fn run_trace(&self, SearchId { id, trace }: SearchId) -> Response {
        let found = self
            .searches
            .get(id)?
            .state
            .lock()
            .traces
            .get(trace)
            .cloned();
        Ok(json!(
            self.page(found.ok_or("That run has no such trace.")?)
        ))
    }
}
