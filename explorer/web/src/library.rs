//! The specs and traces that the page may open: those in the folder that was given, or the one file.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use raftcheck_spec::Adapter;
use serde::Serialize;

use raftcheck_runner::BadInput;
use raftcheck_runner::input::{self, BuiltInSpecs, Overrides, Source};
use raftcheck_runner::trace::Trace;

/// The prefix that tells a built-in spec's name from a file's.
const BUILT_IN: &str = "built-in:";

pub struct Library {
    root: PathBuf,
    pub built_in: BuiltInSpecs,
}

#[derive(Serialize)]
pub struct Listing {
    name: String,
    is_trace: bool,
    title: Option<String>,
    /// What a trace shows, what a spec's bounds are, or what is wrong with the file.
    about: String,
    is_bad: bool,
}

pub enum Content {
    Spec(Source),
    Trace(Box<Trace>),
}

impl Library {
    pub fn open(path: &Path, built_in: BuiltInSpecs) -> Result<Self, BadInput> {
        if !path.exists() {
            Source::named(path, built_in)?;
        }
        Ok(Self {
            root: path.to_owned(),
            built_in,
        })
    }

    /// The specs and traces on offer. Links are not followed, so none leads outside.
    fn files(&self) -> Vec<PathBuf> {
        if !self.root.is_dir() {
            return self
                .root
                .exists()
                .then(|| self.root.clone())
                .into_iter()
                .collect();
        }
        let is_built = |folder: &Path| {
            folder.join("CACHEDIR.TAG").exists() || folder.ends_with("node_modules")
        };
        input::files_under(&self.root, false, is_built)
            .into_iter()
            .flatten()
            .collect()
    }

    pub fn name_of(&self, path: &Path) -> String {
        let inside = path
            .strip_prefix(&self.root)
            .ok()
            .filter(|_| self.root.is_dir());
        inside
            .or(path.file_name().map(Path::new))
            .unwrap_or(path)
            .iter()
            .map(|part| part.to_string_lossy())
            .join("/")
    }

    /// A name is looked up among the files and never made into a path, so none reaches outside.
    pub fn read(&self, name: &str) -> Result<Content, BadInput> {
        if let Some(source) = built_in(self.built_in).find(|source| source.name == name) {
            return Ok(Content::Spec(source));
        }
        let path = self
            .files()
            .into_iter()
            .find(|path| self.name_of(path) == name);
        self.content(
            &path.ok_or_else(|| BadInput::new(name, "there is no such spec or trace here"))?,
        )
    }

    fn content(&self, path: &Path) -> Result<Content, BadInput> {
        match input::is_trace(path) {
            true => Trace::read(path).map(|trace| Content::Trace(Box::new(trace))),
            false => Source::read(path).map(|source| {
                Content::Spec(Source {
                    name: self.name_of(path),
                    ..source
                })
            }),
        }
    }

    /// The adapters that the files name.
    pub fn adapters(&self) -> Vec<Adapter> {
        let adapter = |path: PathBuf| match self.content(&path).ok()? {
            Content::Spec(source) => input::load(&source, &Overrides::default()).ok()?.adapter,
            Content::Trace(trace) => trace.spec.adapter,
        };
        self.files().into_iter().filter_map(adapter).collect()
    }

    /// Every file, and the built-in specs if the user has none.
    pub fn list(&self) -> Vec<Listing> {
        let is_other_toml = |content: &Result<Content, BadInput>| matches!(content, Ok(Content::Spec(source)) if !source.text.to_lowercase().contains("cluster"));
        let files = self
            .files()
            .into_iter()
            .map(|path| (self.name_of(&path), self.content(&path)));
        let mut files = files
            .filter(|(_, content)| !is_other_toml(content))
            .collect_vec();
        if files
            .iter()
            .all(|(name, _)| input::is_trace(Path::new(name)))
        {
            files.extend(
                built_in(self.built_in)
                    .map(|source| (source.name.clone(), Ok(Content::Spec(source)))),
            );
        }
        files
            .into_iter()
            .map(|(name, content)| listing(name, content))
            .collect()
    }
}

fn built_in(specs: BuiltInSpecs) -> impl Iterator<Item = Source> {
    let sources = ["faults", "scenarios", "quick"]
        .into_iter()
        .flat_map(move |folder| specs.in_folder(folder));
    sources.map(|source| Source {
        name: format!("{BUILT_IN}{}", source.name),
        ..source
    })
}

fn listing(name: String, content: Result<Content, BadInput>) -> Listing {
    let read = content.and_then(|content| match content {
        Content::Spec(source) => {
            input::load(&source, &Overrides::default()).map(|spec| (spec.in_words(), spec.title))
        }
        Content::Trace(trace) => {
            let wrong = trace
                .violation
                .map(|wrong| format!("{}: {}", wrong.property, wrong.detail));
            let about = wrong
                .or(trace.goal.map(|goal| format!("Reaches {goal}.")))
                .unwrap_or_default();
            Ok((about, trace.spec.title))
        }
    });
    let is_bad = read.is_err();
    let (about, title) = read.unwrap_or_else(|error| (error.cause, None));
    Listing {
        is_trace: input::is_trace(Path::new(&name)),
        name,
        title,
        about,
        is_bad,
    }
}
