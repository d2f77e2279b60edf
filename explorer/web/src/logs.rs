//! The recorded logs in a folder.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::library::Library;

const ENDINGS: [&str; 3] = ["jsonl", "ndjson", "log"];

/// How much of a file is read to tell whether it has events.
const HEAD: u64 = 1 << 20;

pub fn is_log(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default();
    ENDINGS
        .iter()
        .any(|known| ending.eq_ignore_ascii_case(known))
}

/// Each format has a key that is in every event. Other programs' logs are not on offer.
fn has_events(path: &Path) -> bool {
    let mut head = Vec::new();
    let read = File::open(path).and_then(|file| file.take(HEAD).read_to_end(&mut head));
    let head = String::from_utf8_lossy(&head);
    read.is_ok()
        && ["\"raftcheck\"", "\"nid\""]
            .iter()
            .any(|key| head.contains(key))
}

/// Each log by its name. Several in one folder may be one run, so they are also offered together,
/// under a name such as `run/*.log`.
pub fn find(library: &Library) -> Vec<(String, Vec<PathBuf>)> {
    let logs = library.walk(is_log).into_iter();
    let logs = logs
        .filter(|path| !library.is_folder() || has_events(path))
        .collect_vec();
    let pattern = |path: &PathBuf| {
        let all = Path::new("*").with_extension(path.extension().unwrap_or_default());
        library.name_of(&path.with_file_name(all))
    };
    let runs = logs.iter().cloned().into_group_map_by(pattern).into_iter();
    let runs = runs.filter(|(_, files)| files.len() > 1).sorted();
    runs.chain(
        logs.iter()
            .map(|path| (library.name_of(path), vec![path.clone()])),
    )
    .collect()
}
