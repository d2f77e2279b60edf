//! Finding the specs and traces to check.

use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use include_dir::Dir;
use itertools::Itertools;
use raftcheck_spec::Spec;
use walkdir::WalkDir;

use crate::BadInput;
use crate::files;
use crate::trace::{self, Trace};

/// The specs that are compiled into the program.
#[derive(Clone, Copy)]
pub struct BuiltInSpecs(pub &'static Dir<'static>);

const MAX_SPEC: ByteSize = ByteSize::mib(1);

/// The text of a spec.
#[derive(Clone, Debug)]
pub struct Source {
    /// The spec's path, as the user gave it.
    pub name: String,
    pub text: String,
}

impl Source {
    /// The file at `path`, or if there is none, the built-in spec of that name, as in `log`,
    /// `quick/log` or `specs/quick/log.toml`.
    pub fn named(path: &Path, built_in: BuiltInSpecs) -> Result<Self, BadInput> {
        match built_in_named(path, built_in).into_iter().exactly_one() {
            Ok(source) => Ok(source),
            Err(sources) => match sources.map(|source| source.name).take(2).join(" or ") {
                none if none.is_empty() => Self::read(path),
                names => Err(BadInput::new(
                    path.display(),
                    format!("it may mean the built-in {names}: say which"),
                )),
            },
        }
    }

    pub fn of(name: &str, spec: &Spec) -> Self {
        Self {
            name: name.to_owned(),
            text: toml::to_string(spec).expect("a spec came from TOML"),
        }
    }

    pub fn read(path: &Path) -> Result<Self, BadInput> {
        Ok(Self {
            name: path.display().to_string(),
            text: files::read_text(path, MAX_SPEC)?,
        })
    }
}

/// One thing to check.
pub enum SuiteItem {
    Spec(Source),
    /// A trace to replay, after its path.
    Trace(String, Box<Trace>),
}

impl SuiteItem {
    pub fn read(path: &Path, built_in: BuiltInSpecs) -> Result<Self, BadInput> {
        match is_trace(path) {
            true => Ok(Self::Trace(
                path.display().to_string(),
                Box::new(Trace::read(path)?),
            )),
            false => Source::named(path, built_in).map(Self::Spec),
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Spec(source) => &source.name,
            Self::Trace(name, _) => name,
        }
    }
}

impl BuiltInSpecs {
    /// The specs in one folder of specs/.
    pub fn in_folder(self, folder: &str) -> Vec<Source> {
        let sources = self
            .0
            .get_dir(folder)
            .into_iter()
            .flat_map(Dir::files)
            .map(|file| Source {
                name: format!("specs/{}", file.path().display()),
                text: String::from_utf8_lossy(file.contents()).into_owned(),
            });
        sources.sorted_by(|a, b| a.name.cmp(&b.name)).collect()
    }
}

/// A built-in spec or folder may be named without "specs/" and ".toml".
fn bare_name(path: &Path) -> String {
    let name = path
        .iter()
        .map(|part| part.to_string_lossy().to_lowercase())
        .join("/");
    let name = name.strip_prefix("specs/").unwrap_or(&name);
    name.strip_suffix(".toml").unwrap_or(name).to_owned()
}

/// A name such as log.toml, or any under the user's own specs/, is meant for a file. If that is
/// missing, nothing else may quietly be checked in its place.
fn may_be_built_in(path: &Path) -> bool {
    let is_own = if path.starts_with("specs") {
        Path::new("specs").exists()
    } else {
        path.extension().is_some()
    };
    !is_own && !path.exists()
}

fn built_in_named(path: &Path, built_in: BuiltInSpecs) -> Vec<Source> {
    if !may_be_built_in(path) {
        return Vec::new();
    }
    let ending = format!("/{}.toml", bare_name(path));
    let sources = built_in
        .0
        .dirs()
        .flat_map(|folder| built_in.in_folder(&folder.path().to_string_lossy()));
    sources
        .filter(|source| source.name.ends_with(&ending))
        .collect()
}

/// Each file named, and each spec and trace under each folder named, but no trace that is there
/// only as output under `out`. With no path, the built-in quick suite.
pub fn find(
    paths: &[PathBuf],
    out: &Path,
    built_in: BuiltInSpecs,
) -> Vec<Result<SuiteItem, BadInput>> {
    if paths.is_empty() {
        return built_in
            .in_folder("quick")
            .into_iter()
            .map(|source| Ok(SuiteItem::Spec(source)))
            .collect();
    }
    let out = out.canonicalize().ok();
    let files = paths.iter().flat_map(|path| {
        let folder = if may_be_built_in(path) {
            built_in.in_folder(&bare_name(path))
        } else {
            Vec::new()
        };
        if !folder.is_empty() {
            return folder
                .into_iter()
                .map(|source| Ok(bare_name(source.name.as_ref()).into()))
                .collect();
        } else if !path.is_dir() {
            return vec![Ok(path.clone())];
        }
        let is_output = |file: &PathBuf| {
            let inner = file.ancestors().skip(1).take_while(|folder| folder != path);
            is_trace(file)
                && out.is_some()
                && inner
                    .into_iter()
                    .any(|folder| folder.canonicalize().ok() == out)
        };
        let mut files = files_under(path, true, is_spec_or_trace, |_| false);
        files.retain(|file| !file.as_ref().is_ok_and(is_output));
        if files.is_empty() {
            vec![Err(BadInput::new(
                path.display(),
                "the folder has no .toml spec in it",
            ))]
        } else {
            files
        }
    });
    files
        .map(|path| SuiteItem::read(&path?, built_in))
        .collect()
}

pub fn is_trace(path: &Path) -> bool {
    path.extension()
        .is_some_and(|ending| ending.eq_ignore_ascii_case("json"))
}

/// The `wanted` files under `folder`, in order. Hidden files, and inner folders that are `skipped`,
/// are left out.
pub fn files_under(
    folder: &Path,
    follow_links: bool,
    wanted: fn(&Path) -> bool,
    skipped: impl Fn(&Path) -> bool,
) -> Vec<Result<PathBuf, BadInput>> {
    let is_visible = |entry: &walkdir::DirEntry| {
        let is_skipped = entry.file_type().is_dir() && skipped(entry.path());
        entry.depth() == 0 || !(is_hidden(entry.path()) || is_skipped)
    };
    let walk = WalkDir::new(folder)
        .follow_links(follow_links)
        .sort_by_file_name();
    let files = walk
        .into_iter()
        .filter_entry(is_visible)
        .filter_map(|entry| match entry {
            Ok(entry) if entry.file_type().is_file() && wanted(entry.path()) => {
                Some(Ok(entry.into_path()))
            }
            Ok(_) => None,
            // A link is followed before it can be filtered, and an editor's lock file is a dangling one.
            Err(error) if error.depth() > 0 && error.path().is_some_and(is_of_no_interest) => None,
            Err(error) => Some(Err(BadInput::new(folder.display(), error.to_string()))),
        });
    files.collect()
}

fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .starts_with('.')
}

pub fn is_spec_or_trace(path: &Path) -> bool {
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    name.ends_with(".toml") || name.ends_with(trace::ENDING)
}

/// Whether the name of something unreadable shows that it is no spec, no trace and no folder of them.
fn is_of_no_interest(path: &Path) -> bool {
    is_hidden(path) || path.extension().is_some() && !is_spec_or_trace(path) && !path.is_dir()
}
