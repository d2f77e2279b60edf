//! The first page's list of files, each with what it is about or what is wrong with it.

use std::path::Path;

use raftcheck_runner::BadInput;
use raftcheck_runner::input::{self, Overrides, Source};
use serde::Serialize;

use crate::Explorer;
use crate::library::{BUILT_IN, Content, is_meant_as_spec};

#[derive(Serialize)]
pub struct Listing {
    name: String,
    is_trace: bool,
    is_built_in: bool,
    title: Option<String>,
    /// What a trace shows, what a spec's bounds are, or what is wrong with the file.
    about: String,
    is_bad: bool,
}

pub fn list(explorer: &Explorer) -> Vec<Listing> {
    let library = &explorer.library;
    let files = library.files().into_iter();
    let files = files.map(|path| (library.name_of(&path), library.content(&path)));
    let own = files.filter(|(_, content)| {
        !matches!(content, Ok(Content::Spec(source)) if !is_meant_as_spec(&source.text))
    });
    let handed_over = library.handed_over().into_iter();
    let handed_over = handed_over.filter(|(name, _)| !name.starts_with(BUILT_IN));
    let examples = library.examples();
    let examples = examples.map(|source| (source.name.clone(), Content::Spec(source)));
    own.chain(
        handed_over
            .chain(examples)
            .map(|(name, content)| (name, Ok(content))),
    )
    .map(|(name, content)| Listing::of(explorer, name, content))
    .collect()
}

impl Listing {
    fn of(explorer: &Explorer, name: String, content: Result<Content, BadInput>) -> Self {
        let read = content.and_then(|content| match content {
            Content::Spec(source) => describe_spec(explorer, &source),
            Content::Trace(trace) => {
                let wrong = trace
                    .violation
                    .map(|wrong| format!("{}: {}", wrong.property, wrong.detail));
                let reached = trace.goal.map(|goal| format!("Reaches {goal}."));
                Ok((wrong.or(reached).unwrap_or_default(), trace.spec.title))
            }
        });
        let is_bad = read.is_err();
        let (about, title) = read.unwrap_or_else(|error| (error.in_full(), None));
        Self {
            is_trace: input::is_trace(Path::new(&name)),
            is_built_in: name.starts_with(BUILT_IN),
            name,
            title,
            about,
            is_bad,
        }
    }
}

/// The spec's bounds and title. The user's own script is played, unless that would start an adapter.
fn describe_spec(
    explorer: &Explorer,
    source: &Source,
) -> Result<(String, Option<String>), BadInput> {
    let spec = input::load(source, &Overrides::default())?;
    if spec.adapter.is_none() && !source.name.starts_with(BUILT_IN) {
        explorer.prepare(source)?;
    }
    Ok((spec.in_words(), spec.title))
}
