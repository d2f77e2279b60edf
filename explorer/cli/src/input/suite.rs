//! Finding the specs and traces to check.

use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use include_dir::{Dir, include_dir};
use itertools::Itertools;
use walkdir::WalkDir;

use super::BadInput;
use crate::files;
use crate::trace::{self, Trace};

static SPECS: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../specs");

const MAX_SPEC: ByteSize = ByteSize::mib(1);

/// The text of a spec.
#[derive(Clone, Debug)]
pub struct Source {
    /// Its path, as the user gave it.
    pub name: String,
    pub text: String,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self, BadInput> {
        Ok(Self { name: path.display().to_string(), text: files::read_text(path, MAX_SPEC)? })
    }
}

pub enum Item {
    Spec(Source),
    /// With its path.
    Trace(String, Box<Trace>),
}

/// The specs that are compiled in, from one folder of specs/.
pub fn built_in(folder: &str) -> Vec<Source> {
    let sources = SPECS.get_dir(folder).into_iter().flat_map(Dir::files).map(|file| Source {
        name: format!("specs/{}", file.path().display()),
        text: String::from_utf8_lossy(file.contents()).into_owned(),
    });
    sources.sorted_by(|a, b| a.name.cmp(&b.name)).collect()
}

/// Each file named, and each spec and trace under each folder named but not under `out`. With no
/// path, the built-in quick suite.
pub fn find(paths: &[PathBuf], out: &Path) -> Vec<Result<Item, BadInput>> {
    if paths.is_empty() {
        return built_in("quick").into_iter().map(|source| Ok(Item::Spec(source))).collect();
    }
    let out = out.canonicalize().ok();
    let files = paths.iter().flat_map(|path| {
        if !path.is_dir() {
            return vec![Ok(path.clone())];
        }
        let files =
            files_under(path, true, |folder| out.is_some() && folder.canonicalize().ok() == out);
        if files.is_empty() {
            vec![Err(BadInput::new(path.display(), "the folder has no .toml spec in it"))]
        } else {
            files
        }
    });
    let read = |path: PathBuf| match is_trace(&path) {
        true => Ok(Item::Trace(path.display().to_string(), Box::new(Trace::read(&path)?))),
        false => Source::read(&path).map(Item::Spec),
    };
    files.map(|path| path.and_then(read)).collect()
}

pub fn is_trace(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json"))
}

/// The specs and traces under `folder`, in order. Hidden files, and inner folders that are `skipped`,
/// are left out.
pub fn files_under(
    folder: &Path,
    follow_links: bool,
    skipped: impl Fn(&Path) -> bool,
) -> Vec<Result<PathBuf, BadInput>> {
    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0
            || !(entry.file_name().to_string_lossy().starts_with('.')
                || entry.file_type().is_dir() && skipped(entry.path()))
    };
    let is_wanted = |name: String| name.ends_with(".toml") || name.ends_with(trace::ENDING);
    let entries = WalkDir::new(folder)
        .follow_links(follow_links)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_visible);
    let files = entries.filter_map(|entry| match entry {
        Ok(entry) => (entry.file_type().is_file()
            && is_wanted(entry.file_name().to_string_lossy().to_lowercase()))
        .then(|| Ok(entry.into_path())),
        Err(error) => Some(Err(BadInput::new(folder.display(), error.to_string()))),
    });
    files.collect()
}
