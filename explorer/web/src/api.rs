//! What the page may ask. Each request is a POST of JSON, which no other site can send unasked, and
//! each failure is a sentence for the reader.

use std::sync::Arc;

use axum::extract::State;
use axum::response::Html;
use axum::routing::{MethodRouter, get, post};
use axum::{Json, Router};
use raftcheck_properties::Milestone;
use raftcheck_raft::Goal;
use raftcheck_raft::spec::Spec;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Explorer;
use super::library::Content;
use raftcheck_runner::BadInput;
use raftcheck_runner::export::{self, Format, Page};
use raftcheck_runner::input::{self, Overrides};
use raftcheck_runner::job::Job;
use raftcheck_runner::model::Model;
use raftcheck_runner::trace::{SavedAction, Trace};

const MAX_MOVES: usize = 5_000;

type Answer = Result<Value, String>;

pub fn routes(explorer: Arc<Explorer>) -> Router {
    Router::new()
        .route("/", get(async |State(explorer): State<Arc<Explorer>>| Html(explorer.shell.clone())))
        .route("/api/library", answer(Explorer::library))
        .route("/api/schema", answer(|_, _: Value| Ok(json!(schemars::schema_for!(Spec)))))
        .route("/api/open", answer(Explorer::open))
        .route("/api/walk", answer(Explorer::walk))
        .route("/api/choices", answer(Explorer::choices))
        .route("/api/without-faults", answer(Explorer::without_faults))
        .route("/api/export", answer(Explorer::export))
        .route("/api/start", answer(Explorer::start))
        .route(
            "/api/run",
            answer(|explorer, Numbered { id, .. }| Ok(json!(*explorer.runs.get(id)?.state.lock()))),
        )
        .route("/api/run-trace", answer(Explorer::run_trace))
        .route("/api/cancel", answer(Explorer::cancel))
        .with_state(explorer)
}

/// Answers `{"ok": …}` or `{"error": "…"}`, off the server's own thread.
fn answer<Q: DeserializeOwned + 'static>(
    handler: fn(&Explorer, Q) -> Answer,
) -> MethodRouter<Arc<Explorer>> {
    post(async move |State(explorer): State<Arc<Explorer>>, Json(question): Json<Value>| {
        let work = move || {
            handler(
                &explorer,
                serde_path_to_error::deserialize(question).map_err(|error| error.to_string())?,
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
    })
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

#[derive(Deserialize)]
struct Numbered {
    id: u32,
    #[serde(default)]
    trace: usize,
}

/// A state: the one after `moves`, or else the one after the spec's script.
#[derive(Deserialize)]
struct Place {
    spec: Spec,
    moves: Option<Vec<SavedAction>>,
    #[serde(default)]
    name: String,
    goal: Option<Milestone>,
}

#[derive(Deserialize)]
struct OfTrace {
    trace: Trace,
    format: Option<Format>,
}

impl Explorer {
    fn library(&self, _: Value) -> Answer {
        let runs = self.runs.all().into_iter().map(|run| {
            let state = run.state.lock();
            json!({ "id": state.id, "name": state.name, "outcome": state.outcome })
        });
        Ok(
            json!({ "files": self.library.list(), "runs": runs.collect::<Vec<_>>(), "faults": raftcheck_runner::catalogue::exhibits(self.library.built_in) }),
        )
    }

    fn open(&self, Named { name }: Named) -> Answer {
        let content = self.library.read(&name).and_then(|content| match content {
            Content::Spec(source) => {
                Ok(json!({ "spec": input::load(&source, &Overrides::default())? }))
            }
            Content::Trace(trace) => Ok(json!({ "page": self.page(*trace) })),
        });
        content.map_err(|error: BadInput| error.to_string())
    }

    fn page(&self, trace: Trace) -> Page {
        Page::of(&self.protocol, trace)
    }

    fn reach(
        &self,
        spec: Spec,
        moves: Option<Vec<SavedAction>>,
    ) -> Result<(Box<dyn Model>, Vec<SavedAction>), String> {
        let model = self.protocol.build(spec).map_err(|invalid| invalid.to_string())?;
        let moves =
            moves.map_or_else(|| model.opening().map_err(|invalid| invalid.to_string()), Ok)?;
        if moves.len() > MAX_MOVES {
            return Err(format!("A run may have at most {MAX_MOVES} steps here."));
        }
        Ok((model, moves))
    }

    fn walk(&self, Place { spec, moves, .. }: Place) -> Answer {
        let (model, moves) = self.reach(spec, moves)?;
        let trace = model.replay(&moves);
        model.failure().map_or_else(|| Ok(json!(self.page(trace))), Err)
    }

    fn choices(&self, Place { spec, moves, .. }: Place) -> Answer {
        let (model, moves) = self.reach(spec, moves)?;
        let choices = model.choices(&moves);
        model.failure().map_or_else(|| Ok(json!(choices)), Err)
    }

    fn without_faults(&self, OfTrace { trace, .. }: OfTrace) -> Answer {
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

    fn export(&self, OfTrace { trace, format }: OfTrace) -> Answer {
        trace.validate()?;
        export::export(&self.protocol, &trace, format.unwrap_or(Format::Html)).map(Value::from)
    }

    fn start(&self, Place { spec, moves, name, goal }: Place) -> Answer {
        let (model, opening) = self.reach(spec, moves)?;
        if !model.is_within_bounds(&opening) {
            return Err(
                "These steps go past one of the spec's bounds, so no search can start here."
                    .to_owned(),
            );
        }
        self.runs
            .start(
                Job { name, model, opening },
                goal.map(|milestone| Goal::Milestones(vec![milestone])),
            )
            .map(Value::from)
    }

    fn cancel(&self, Numbered { id, .. }: Numbered) -> Answer {
        self.runs.get(id)?.cancel();
        Ok(Value::Null)
    }

    fn run_trace(&self, Numbered { id, trace }: Numbered) -> Answer {
        let found = self.runs.get(id)?.state.lock().traces.get(trace).cloned();
        Ok(json!(self.page(found.ok_or("That run has no such trace.")?)))
    }
}
