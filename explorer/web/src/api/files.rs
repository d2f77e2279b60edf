//! Listing, opening and saving files.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use raftcheck_runner::export::TracePage;
use raftcheck_runner::input::{self, Overrides, Source};
use raftcheck_runner::{catalogue, files};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Response;
use crate::library::Content;
use crate::{Explorer, listing, results};

#[derive(Deserialize)]
pub struct Opening {
    name: String,
    /// Whether a trace is to give its spec.
    #[serde(default)]
    as_spec: bool,
}

#[derive(Deserialize)]
pub struct Upload {
    name: PathBuf,
    /// The file's bytes, in base 64.
    content: String,
}

#[derive(Deserialize)]
pub struct Saving {
    name: String,
    text: String,
    /// The version of the file that the text is to replace. Without one, the file must be new.
    replaces: Option<String>,
}

pub fn library(explorer: &Explorer, _: Value) -> Response {
    let runs = explorer.searches.newest_first();
    let runs = runs.iter().map(|run| run.state.lock().summary());
    Ok(json!({
        "files": listing::list(explorer),
        "runs": runs.collect::<Vec<_>>(),
        "checks": results::checks(&explorer.library),
        "faults": catalogue::exhibits(explorer.library.built_in),
    }))
}

pub fn open(explorer: &Explorer, Opening { name, as_spec }: Opening) -> Response {
    let library = &explorer.library;
    let (text, is_file) = match library.read(&name)? {
        Content::Spec(source) => (source.text, library.path_of(&name).is_some()),
        Content::Trace(trace) if as_spec => (Source::of(&name, &trace.spec).text, false),
        Content::Trace(trace) => {
            return Ok(json!({ "page": TracePage::of(&explorer.protocol, &trace) }));
        }
    };
    Ok(json!({ "spec": {
        // A text box has no other line ending.
        "text": text.replace("\r\n", "\n"),
        "version": files::digest(&text),
        "is_file": is_file,
        "has_folder": library.is_folder(),
        "key": library.key_of(&name),
    } }))
}

pub fn upload(explorer: &Explorer, uploads: Vec<Upload>) -> Response {
    let names: Vec<PathBuf> = uploads.iter().map(|upload| upload.name.clone()).collect();
    let contents = uploads
        .iter()
        .map(|upload| BASE64_STANDARD.decode(&upload.content));
    let contents: Vec<_> = contents
        .collect::<Result<_, _>>()
        .map_err(|error| error.to_string())?;
    Ok(explorer
        .library
        .keep(&names, contents.iter().map(Vec::as_slice).collect())?
        .into())
}

/// Only a spec is saved, and none with a command that the files did not name when the explorer started.
pub fn save(
    explorer: &Explorer,
    Saving {
        name,
        text,
        replaces,
    }: Saving,
) -> Response {
    let source = Source { name, text };
    let spec = input::load(&source, &Overrides::default())?;
    if (spec.adapters().iter()).any(|adapter| !explorer.adapters.contains(adapter)) {
        let words = "The page cannot save a new [adapter] table. Download the spec instead.";
        return Err(words.to_owned().into());
    }
    Ok(explorer.library.save(&source, replaces.as_deref())?.into())
}
