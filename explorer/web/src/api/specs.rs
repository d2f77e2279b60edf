//! What the editor asks about the text in it.

use raftcheck_runner::export::TracePage;
use raftcheck_runner::input::Source;
use serde::Deserialize;
use serde_json::json;

use super::Response;
use crate::Explorer;
use crate::editor::{self, Problem, form};

/// A spec as the editor has it.
#[derive(Deserialize)]
pub struct Draft {
    pub name: String,
    pub text: String,
}

impl From<Draft> for Source {
    fn from(Draft { name, text }: Draft) -> Self {
        Self { name, text }
    }
}

/// The text on either side of the caret.
#[derive(Deserialize)]
pub struct Split {
    before: String,
    after: String,
}

#[derive(Deserialize)]
pub struct Setting {
    text: String,
    key: String,
    value: String,
}

pub fn lint(explorer: &Explorer, draft: Draft) -> Response {
    let source = Source::from(draft);
    let prepared = explorer.prepare(&source);
    let spec = prepared.as_ref().ok().map(|job| job.spec());
    Ok(json!({
        "problem": prepared.as_ref().err().map(|error| Problem::of(&source, error)),
        "title": spec.and_then(|spec| spec.title.as_ref()),
        "bounds": spec.map(|spec| spec.in_words()),
        "fields": form::fields(&source.text),
        "command": editor::command(&explorer.library, &source),
    }))
}

pub fn assist(explorer: &Explorer, Split { before, after }: Split) -> Response {
    let next_steps = |text| {
        let name = String::new();
        let job = explorer.prepare(&Source { name, text }).ok()?;
        let choices = job.model.choices(&job.opening).into_iter();
        Some(choices.map(|choice| choice.says).collect())
    };
    Ok(json!(editor::assist(&before, &after, next_steps)))
}

pub fn set(_: &Explorer, Setting { text, key, value }: Setting) -> Response {
    Ok(form::set(&text, &key, &value)?.into())
}

/// The run of the spec's script, from which to go on by hand.
pub fn first_state(explorer: &Explorer, draft: Draft) -> Response {
    let job = explorer.prepare(&draft.into())?;
    let trace = job.model.replay(&job.opening);
    Ok(json!(TracePage::of(&explorer.protocol, &trace)))
}
