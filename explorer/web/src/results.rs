//! What `raftcheck check` last found in the folder, from the results that it left there.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use raftcheck_runner::files;
use raftcheck_runner::input::{self, Overrides, Source};
use raftcheck_runner::output::{RESULTS, complaint};
use raftcheck_runner::report::{Report, Tone};
use serde::{Deserialize, Serialize};

use crate::library::Library;

/// Where a check writes unless it is told otherwise.
const USUAL_FOLDER: &str = "reports/latest";

/// The results in one output folder.
#[derive(Serialize)]
pub struct Check {
    name: String,
    results: Vec<SpecResult>,
}

#[derive(Serialize)]
struct SpecResult {
    spec: String,
    /// The name under which the page can open the spec.
    file: Option<String>,
    title: Option<String>,
    outcome: String,
    tone: Tone,
    about: String,
    /// Whether the file now says something else than was checked.
    is_outdated: bool,
    /// What each trace shows, and its name.
    traces: Vec<(String, String)>,
}

#[derive(Deserialize)]
struct Saved {
    results: Vec<Report>,
}

/// The checks in the usual folder and beside any trace, the latest first.
pub fn checks(library: &Library) -> Vec<Check> {
    if !library.is_folder() {
        return Vec::new();
    }
    let paths = library.files();
    let traces = paths.iter().filter(|path| input::is_trace(path));
    let folders = traces.filter_map(|path| path.parent().map(Path::to_owned));
    let folders = folders.chain([library.root().to_owned(), library.root().join(USUAL_FOLDER)]);
    let found = folders.map(|folder| folder.join(RESULTS)).unique();
    let known = paths
        .iter()
        .filter_map(|path| Some((path.canonicalize().ok()?, path.clone())));
    let known: HashMap<PathBuf, PathBuf> = known.collect();
    let check = |path: PathBuf| {
        let saved: Saved = files::read_json(&path, "report", files::MAX_OUTPUT).ok()?;
        let results = saved.results.iter();
        let results = results.map(|report| SpecResult::of(library, &known, &path, report));
        Some(Check {
            name: library.name_of(&path),
            results: results.collect(),
        })
    };
    found
        .filter(|path| library.holds(path))
        .sorted_by_key(|path| path.metadata().and_then(|about| about.modified()).ok())
        .rev()
        .filter_map(check)
        .collect()
}

impl SpecResult {
    /// `known` has the library's files by their canonical paths, and the `report` is from the file `saved`.
    fn of(
        library: &Library,
        known: &HashMap<PathBuf, PathBuf>,
        saved: &Path,
        report: &Report,
    ) -> Self {
        let find = |path: &Path| known.get(&path.canonicalize().ok()?);
        // The check was most likely run in the opened folder, or else where the explorer was.
        let file = find(&library.root().join(&report.spec)).or_else(|| find(report.spec.as_ref()));
        let differs = |path: &PathBuf| {
            let spec =
                Source::read(path).and_then(|text| input::load(&text, &Overrides::default()));
            !input::is_trace(path) && spec.as_ref() != Ok(&report.resolved_spec)
        };
        let found = report.violation.iter();
        let found = found.map(|found| ("Counterexample".to_owned(), &found.trace));
        let goals = report.goals.iter();
        let goals = goals.map(|goal| (format!("Run to {}", goal.goal), &goal.trace));
        let traces = found.chain(goals).filter_map(|(shows, path)| {
            let beside = saved.with_file_name(Path::new(path.as_ref()?).file_name()?);
            Some((shows, library.name_of(find(&beside)?)))
        });
        Self {
            spec: report.place(),
            file: file.map(|path| library.name_of(path)),
            title: report.resolved_spec.title.clone(),
            outcome: report.in_a_word(),
            tone: report.tone(),
            about: if report.ok {
                report.bounds.clone()
            } else {
                complaint(report)
            },
            is_outdated: file.is_some_and(differs),
            traces: traces.collect(),
        }
    }
}
