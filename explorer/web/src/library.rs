//! The specs, traces and logs that the page may open: those in the folder that was given, or the one file,
//! those that are built in, and those that the reader has handed over.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Component, Path, PathBuf};

use itertools::Itertools;
use parking_lot::Mutex;
use raftcheck_runner::input::{self, BuiltInSpecs, Overrides, Source};
use raftcheck_runner::trace::Trace;
use raftcheck_runner::{BadInput, conform, files};
use raftcheck_spec::Adapter;

use crate::logs;

/// The prefix that tells a built-in spec's name from a file's.
pub const BUILT_IN: &str = "built-in:";

/// The name and the text of the spec from which a new one starts.
const NEW: (&str, &str) = ("new:cluster.toml", include_str!("new.toml"));

pub struct Library {
    root: PathBuf,
    pub built_in: BuiltInSpecs,
    /// What the reader has opened from elsewhere, by name.
    handed_over: Mutex<Vec<(String, Content)>>,
    /// Is held while a file is compared and replaced.
    saving: Mutex<()>,
}

#[derive(Clone)]
pub enum Content {
    Spec(Source),
    Trace(Box<Trace>),
}

impl Library {
    pub fn open(path: &Path, built_in: BuiltInSpecs) -> Result<Self, BadInput> {
        let mut handed_over = Vec::new();
        if !path.exists() {
            let source = Source::named(path, built_in)?;
            let name = format!("{BUILT_IN}{}", source.name);
            handed_over.push((name.clone(), Content::Spec(Source { name, ..source })));
        }
        Ok(Self {
            root: path.to_owned(),
            built_in,
            handed_over: Mutex::new(handed_over),
            saving: Mutex::default(),
        })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn is_folder(&self) -> bool {
        self.root.is_dir()
    }

    /// The name of the one spec or trace that was given in place of a folder.
    pub fn only_name(&self) -> String {
        let built_in = self
            .handed_over
            .lock()
            .first()
            .map(|(name, _)| name.clone());
        built_in.unwrap_or_else(|| self.name_of(&self.root))
    }

    /// The specs and traces on offer. A file that was given by itself may have any name but a log's.
    pub fn files(&self) -> Vec<PathBuf> {
        match self.is_folder() {
            true => self.walk(input::is_spec_or_trace),
            false => self.walk(|path| !logs::is_log(path)),
        }
    }

    /// The `wanted` files. Links are not followed, so none leads outside.
    pub fn walk(&self, wanted: fn(&Path) -> bool) -> Vec<PathBuf> {
        if !self.is_folder() {
            let is_wanted = self.root.exists() && wanted(&self.root);
            return Vec::from_iter(is_wanted.then(|| self.root.clone()));
        }
        let is_built = |folder: &Path| {
            folder.join("CACHEDIR.TAG").exists() || folder.ends_with("node_modules")
        };
        input::files_under(&self.root, false, wanted, is_built)
            .into_iter()
            .flatten()
            .collect()
    }

    pub fn name_of(&self, path: &Path) -> String {
        let inside = path
            .strip_prefix(&self.root)
            .ok()
            .filter(|_| self.is_folder());
        inside
            .or(path.file_name().map(Path::new))
            .unwrap_or(path)
            .iter()
            .map(|part| part.to_string_lossy())
            .join("/")
    }

    /// A name is looked up among the files and never made into a path, so none reaches outside.
    pub fn path_of(&self, name: &str) -> Option<PathBuf> {
        self.files()
            .into_iter()
            .find(|path| self.name_of(path) == name)
    }

    /// Tells this spec from one of the same name in another folder.
    pub fn key_of(&self, name: &str) -> String {
        let root = std::path::absolute(&self.root).unwrap_or_default();
        files::digest(format!("{}\n{name}", root.display()))
    }

    pub fn read(&self, name: &str) -> Result<Content, BadInput> {
        let new = Source {
            name: NEW.0.to_owned(),
            text: NEW.1.to_owned(),
        };
        if let Some(source) = self
            .examples()
            .chain([new])
            .find(|source| source.name == name)
        {
            return Ok(Content::Spec(source));
        }
        if let Some((_, content)) = self.handed_over().into_iter().find(|(own, _)| own == name) {
            return Ok(content);
        }
        if let Some(path) = self.path_of(name) {
            return self.content(&path);
        }
        match logs::find(self).into_iter().find(|(own, _)| own == name) {
            Some((_, paths)) => Ok(Content::Trace(Box::new(conform::trace_of_log(&paths)?))),
            None => Err(BadInput::new(name, "there is no such spec or trace here")),
        }
    }

    pub fn content(&self, path: &Path) -> Result<Content, BadInput> {
        if input::is_trace(path) {
            return Trace::read(path).map(|trace| Content::Trace(Box::new(trace)));
        }
        let name = self.name_of(path);
        Source::read(path).map(|source| Content::Spec(Source { name, ..source }))
    }

    /// The built-in specs that are quick to check.
    pub fn examples(&self) -> impl Iterator<Item = Source> {
        let sources = ["scenarios", "quick", "faults"]
            .into_iter()
            .flat_map(|folder| self.built_in.in_folder(folder));
        sources.map(|source| Source {
            name: format!("{BUILT_IN}{}", source.name),
            ..source
        })
    }

    pub fn handed_over(&self) -> Vec<(String, Content)> {
        self.handed_over.lock().clone()
    }

    /// Remembers files from elsewhere until the explorer stops, and gives their name here. They are one
    /// spec, one trace, or the logs of one run.
    pub fn keep(&self, names: &[PathBuf], contents: Vec<&[u8]>) -> Result<String, BadInput> {
        let file = names.iter().map(|name| name.display()).join(", ");
        let name = format!("opened:{}/{file}", &files::digest(contents.concat())[..8]);
        let text = || files::decode(contents[0]).map_err(|cause| BadInput::new(&file, cause));
        let content = match names {
            [only] if input::is_trace(only) => {
                Content::Trace(Box::new(Trace::parse(&file, &text()?)?))
            }
            [only] if input::is_spec_or_trace(only) => Content::Spec(Source {
                name: name.clone(),
                text: text()?,
            }),
            [] => return Err(BadInput::new("the files", "there are none")),
            _ => Content::Trace(Box::new(conform::trace_of_contents(names, contents)?)),
        };
        let mut kept = self.handed_over.lock();
        kept.retain(|(other, _)| *other != name);
        kept.push((name.clone(), content));
        Ok(name)
    }

    /// The adapters that the files name.
    pub fn adapters(&self) -> Vec<Adapter> {
        let spec = |path: PathBuf| match self.content(&path).ok()? {
            Content::Spec(source) => input::load(&source, &Overrides::default()).ok(),
            Content::Trace(trace) => Some(trace.spec),
        };
        let specs = self.files().into_iter().filter_map(spec);
        specs.flat_map(|spec| spec.adapters()).collect()
    }

    /// Writes a spec in place of the `version` of its file, or else as a new file. It gives the new version.
    pub fn save(&self, source: &Source, version: Option<&str>) -> Result<String, BadInput> {
        let _alone = self.saving.lock();
        let refuse = |cause: &str| BadInput::new(&source.name, cause);
        let Some(version) = version else {
            let path = self.new_path(&source.name).map_err(refuse)?;
            let write = |mut file: File| file.write_all(source.text.as_bytes());
            let written = File::create_new(&path).and_then(write);
            written.map_err(|error| files::cannot_write(&path, &error))?;
            return Ok(files::digest(&source.text));
        };
        let gone = || refuse("it is no longer there. Save your text under a name");
        let path = self.path_of(&source.name).ok_or_else(gone)?;
        let old = Source::read(&path)?.text;
        if input::is_trace(&path) || !is_meant_as_spec(&old) {
            return Err(refuse("it is no spec, so it is left as it is"));
        } else if files::digest(&old) != version {
            return Err(refuse(
                "it has changed since you began to edit, so it is left as it is. Save your text under another name, or discard it",
            ));
        }
        let text = match old.contains("\r\n") {
            true => source.text.replace('\n', "\r\n"),
            false => source.text.clone(),
        };
        let cannot_write = |error| files::cannot_write(&path, &error);
        let permissions = path.metadata().map_err(cannot_write)?.permissions();
        if permissions.readonly() {
            return Err(refuse("it is read-only"));
        }
        files::write(&path, &text)?;
        fs::set_permissions(&path, permissions).map_err(cannot_write)?;
        Ok(files::digest(&text))
    }

    /// Where a new spec of this `name` goes.
    fn new_path(&self, name: &str) -> Result<PathBuf, &'static str> {
        let is_plain = |part: Component| matches!(part, Component::Normal(word) if !word.to_string_lossy().starts_with('.'));
        let path = self.root.join(name);
        if !self.is_folder() {
            Err("the explorer was given no folder to save it in. Download it instead")
        } else if !name.ends_with(".toml") {
            Err("a spec's name ends in .toml")
        } else if !Path::new(name).components().all(is_plain) || self.name_of(&path) != name {
            Err("give a name inside the opened folder, such as specs/mine.toml")
        } else if !path.parent().is_some_and(|folder| self.holds(folder)) {
            Err("the opened folder has no such folder in it")
        } else if !files::is_vacant(&path) {
            Err("it already exists, so it is left as it is. Choose another name")
        } else {
            Ok(path)
        }
    }

    /// Whether `path` exists in the folder, with no link on the way to it.
    pub fn holds(&self, path: &Path) -> bool {
        let mut inner = path.ancestors().take_while(|folder| *folder != self.root);
        path.starts_with(&self.root) && path.exists() && !inner.any(Path::is_symlink)
    }
}

/// Whether a TOML file is a spec, broken or not, and no other program's.
pub fn is_meant_as_spec(text: &str) -> bool {
    let tables = ["cluster", "bounds"];
    match text.parse::<toml_edit::DocumentMut>() {
        Ok(document) => document
            .iter()
            .any(|(key, _)| tables.contains(&&*input::spelling(key))),
        Err(_) => tables
            .iter()
            .any(|table| text.to_lowercase().contains(table)),
    }
}
