//! What the spec editor knows of TOML and of specs. The page only shows it.

mod assist;
mod caret;
pub mod form;
mod schema;

use raftcheck_runner::BadInput;
use raftcheck_runner::input::{self, Overrides, Source};
use serde::Serialize;

pub use assist::assist;

use crate::library::{BUILT_IN, Content, Library};

/// What is wrong with a spec, in the command line's words.
#[derive(Serialize)]
pub struct Problem {
    /// It counts from 1.
    line: Option<usize>,
    words: String,
}

impl Problem {
    pub fn of(source: &Source, error: &BadInput) -> Self {
        let line = error.place.strip_prefix(&format!("{}:", source.name));
        Self {
            line: line.and_then(|number| number.parse().ok()),
            words: [vec![error.cause.clone()], error.details.clone()]
                .concat()
                .join("\n"),
        }
    }
}

/// A command for a POSIX shell that checks this very text, from where the explorer was started. It
/// names the spec if that has the text, and carries the text otherwise.
pub fn command(library: &Library, source: &Source) -> String {
    let quoted = |word: &str| shell_escape::unix::escape(word.into()).into_owned();
    let program = quoted(
        &std::env::args_os()
            .next()
            .unwrap_or_default()
            .to_string_lossy(),
    );
    let spec = input::load(source, &Overrides::default());
    let has_adapter = spec.is_ok_and(|spec| spec.adapter.is_some());
    let check = format!(
        "{program} check{}",
        if has_adapter { " --allow-adapter" } else { "" }
    );

    let is_stored = matches!(
        library.read(&source.name),
        Ok(Content::Spec(stored)) if stored.text.lines().eq(source.text.lines())
    );
    let built_in = source.name.strip_prefix(BUILT_IN);
    let built_in = built_in.map(|name| name.trim_start_matches("specs/").trim_end_matches(".toml"));
    let path = library
        .path_of(&source.name)
        .map(|path| path.display().to_string());
    match path.as_deref().or(built_in).filter(|_| is_stored) {
        Some(name) => format!("{check} {}", quoted(name)),
        None => {
            let mut endings = raftcheck_runner::files::numbered("SPEC");
            let is_free = |ending: &String| source.text.lines().all(|line| line != ending);
            let ending = endings
                .find(is_free)
                .expect("there are more endings than lines");
            format!(
                "{check} /dev/stdin <<'{ending}'\n{}\n{ending}",
                source.text.trim_end()
            )
        }
    }
}
