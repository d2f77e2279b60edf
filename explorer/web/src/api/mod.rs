//! What the page may ask. Each request is a POST of JSON, which no other site can send unasked, and
//! each failure is a sentence for the reader.

mod files;
mod runs;
mod specs;
mod traces;

use std::sync::Arc;

use axum::extract::State;
use axum::response::Html;
use axum::routing::{MethodRouter, get, post};
use axum::{Json, Router};
use raftcheck_runner::BadInput;
use raftcheck_spec::{Invalid, Spec};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Explorer;
use crate::searches::Busy;

type Response = Result<Value, Refusal>;

#[derive(Serialize)]
struct Refusal {
    error: String,
    /// The run that is in the way.
    busy: Option<u32>,
}

impl From<String> for Refusal {
    fn from(error: String) -> Self {
        Self { error, busy: None }
    }
}

impl From<BadInput> for Refusal {
    fn from(error: BadInput) -> Self {
        error.in_full().into()
    }
}

impl From<Invalid> for Refusal {
    fn from(invalid: Invalid) -> Self {
        invalid.to_string().into()
    }
}

impl From<Busy> for Refusal {
    fn from(Busy(id): Busy) -> Self {
        Self {
            error: format!("Run {id} is still searching, and only one can at a time."),
            busy: Some(id),
        }
    }
}

pub fn routes(explorer: Arc<Explorer>) -> Router {
    let schema = |_: &Explorer, _: Value| Ok(json!(schemars::schema_for!(Spec)));
    Router::new()
        .route(
            "/",
            get(async |State(explorer): State<Arc<Explorer>>| Html(explorer.shell.clone())),
        )
        .route("/api/schema", answer(schema))
        .route("/api/library", answer(files::library))
        .route("/api/open", answer(files::open))
        .route("/api/upload", answer(files::upload))
        .route("/api/save", answer(files::save))
        .route("/api/lint", answer(specs::lint))
        .route("/api/assist", answer(specs::assist))
        .route("/api/set", answer(specs::set))
        .route("/api/first-state", answer(specs::first_state))
        .route("/api/walk", answer(traces::walk))
        .route("/api/choices", answer(traces::choices))
        .route("/api/without-faults", answer(traces::without_faults))
        .route("/api/export", answer(traces::export))
        .route("/api/check", answer(runs::check))
        .route("/api/start", answer(runs::start))
        .route("/api/run", answer(runs::run))
        .route("/api/run-trace", answer(runs::run_trace))
        .route("/api/cancel", answer(runs::cancel))
        .with_state(explorer)
}

/// Responds with `{"ok": …}` or a [`Refusal`], off the server's own thread.
fn answer<Q: DeserializeOwned + 'static>(
    handler: fn(&Explorer, Q) -> Response,
) -> MethodRouter<Arc<Explorer>> {
    post(
        async move |State(explorer): State<Arc<Explorer>>, Json(question): Json<Value>| {
            let work = move || {
                let question = serde_path_to_error::deserialize(question);
                handler(&explorer, question.map_err(|error| error.to_string())?)
            };
            let failed = |_| Err("That failed: see the terminal.".to_owned().into());
            Json(
                match tokio::task::spawn_blocking(work)
                    .await
                    .unwrap_or_else(failed)
                {
                    Ok(value) => json!({ "ok": value }),
                    Err(refusal) => json!(refusal),
                },
            )
        },
    )
}
