//! Finding the specs to check.

use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use include_dir::{Dir, include_dir};
use itertools::Itertools;
use walkdir::WalkDir;

use super::BadInput;
use crate::files;

static QUICK: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../specs/quick");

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

/// Each file named, and each `.toml` file under each folder named. With no path, the built-in suite.
pub fn find(paths: &[PathBuf]) -> Vec<Result<Source, BadInput>> {
    if paths.is_empty() {
        let built_in = QUICK.files().map(|file| Source {
            name: format!("specs/quick/{}", file.path().display()),
            text: String::from_utf8_lossy(file.contents()).into_owned(),
        });
        return built_in.sorted_by(|a, b| a.name.cmp(&b.name)).map(Ok).collect();
    }
    paths
        .iter()
        .flat_map(|path| if path.is_dir() { under(path) } else { vec![Source::read(path)] })
        .collect()
}

fn under(folder: &Path) -> Vec<Result<Source, BadInput>> {
    let visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
    };
    let is_spec = |path: &Path| {
        path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml")) && !path.is_dir()
    };
    let entries = WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(visible);
    let specs = entries.filter_map(|entry| match entry {
        Ok(entry) => is_spec(entry.path()).then(|| Source::read(entry.path())),
        Err(error) => Some(Err(BadInput::new(folder.display(), error.to_string()))),
    });
    let specs = specs.collect_vec();
    if specs.is_empty() {
        vec![Err(BadInput::new(folder.display(), "the folder has no .toml spec in it"))]
    } else {
        specs
    }
}
