//! The first page's list of files, each with what it is about or what is wrong with it.

use std::path::Path;

use raftcheck_runner::BadInput;
use raftcheck_runner::input::{self, Overrides, Source};
use serde::Serialize;

use crate::library::{BUILT_IN, Content, is_meant_as_spec};
use crate::{Explorer, logs};

#[derive(Serialize)]
pub struct Listing {
    name: String,
    /// A log counts as a trace.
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
    .chain(
        logs::find(library)
            .into_iter()
            .map(|(name, files)| Listing::of_logs(name, files.len())),
    )
    .collect()
}

impl Listing {
    /// A log may be long, so it is not judged until it is opened.
    fn of_logs(name: String, files: usize) -> Self {
        Self {
            name,
            is_trace: true,
            is_built_in: false,
            title: None,
            about: match files {
                1 => "A recorded log.".to_owned(),
                _ => format!("These {files} recorded logs, as one run."),
            },
            is_bad: false,
        }
    }

    fn of(explorer: &Explorer, name: String, content: Result<Content, BadInput>) -> Self {
        let is_trace =
            input::is_trace(Path::new(&name)) || matches!(content, Ok(Content::Trace(_)));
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
            is_trace,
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
