//! What a run verified, as a file to commit. It holds no timing and no digest of the protocol, so
//! its diffs are quiet.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use bytesize::ByteSize;
use itertools::Itertools;
use raftcheck_properties::{Coverage, Property};
use raftcheck_spec::Spec;
use serde::{Deserialize, Serialize};

use super::summary::{VERIFIED, verified};
use crate::BadInput;
use crate::files::{self, FORMAT};
use crate::report::{Replay, Report, Verdict};

const MAX_BASELINE: ByteSize = ByteSize::mib(64);

#[derive(Debug, Serialize, Deserialize)]
pub struct Baseline {
    format: u32,
    pub specs: BTreeMap<String, BaselineEntry>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct BaselineEntry {
    pub verdict: Verdict,
    pub states: u64,
    /// The length of the counterexample.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub steps: Option<usize>,
    pub properties: BTreeSet<Property>,
    /// The coverage of a whole search. One that stops at a violation has none, since it covers only
    /// what it happens to meet first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Coverage>,
    /// The faults that the spec catches, if they were tried.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub catches: Option<BTreeSet<raftcheck_spec::Fault>>,
    /// The run, if the entry is of a regression trace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay: Option<Replay>,
    pub spec: Spec,
}

/// A spec's path, the same however it was typed and on every system.
pub fn key(name: &str) -> String {
    let path = Path::new(name);
    let here = std::env::current_dir().unwrap_or_default();
    let parts = path
        .strip_prefix(here)
        .unwrap_or(path)
        .components()
        .filter(|part| *part != Component::CurDir);
    parts
        .map(|part| {
            if part == Component::RootDir {
                "".into()
            } else {
                part.as_os_str().to_string_lossy()
            }
        })
        .join("/")
}

impl BaselineEntry {
    pub fn of(report: &Report) -> Self {
        Self {
            verdict: report.verdict,
            states: report.states,
            steps: report.violation.as_ref().map(|found| found.steps),
            properties: report.properties.clone(),
            coverage: (report.verdict == Verdict::Holds).then(|| report.coverage.clone()),
            catches: report.strength.as_ref().map(|trials| {
                let caught = trials.iter().filter(|trial| trial.caught == Some(true));
                caught.map(|trial| trial.fault).collect()
            }),
            replay: report.replay.clone(),
            spec: report.resolved_spec.clone(),
        }
    }
}

impl Baseline {
    pub fn of(reports: &[Report]) -> Self {
        Self {
            format: FORMAT,
            specs: reports
                .iter()
                .map(|report| (key(&report.spec), BaselineEntry::of(report)))
                .collect(),
        }
    }

    pub fn read(path: &Path) -> Result<Self, BadInput> {
        files::read_json(path, "baseline", MAX_BASELINE)
    }

    /// Removes the baseline at `path`, if there is one, and its summary.
    pub(crate) fn remove(path: &Path) -> Result<(), BadInput> {
        let summary = summary_beside(path)?;
        for path in [path, &summary].into_iter().filter(|path| path.is_file()) {
            std::fs::remove_file(path).map_err(|error| files::cannot_write(path, &error))?;
        }
        Ok(())
    }

    /// Writes the baseline, and beside it the summary of what it verifies: x.json has x.md.
    pub fn write(&self, path: &Path) -> Result<(), BadInput> {
        files::write(&summary_beside(path)?, &verified(self))?;
        files::write(path, &files::json(self))
    }
}

/// Where the summary of the baseline at `path` goes. It fails if another file is there.
fn summary_beside(path: &Path) -> Result<PathBuf, BadInput> {
    let summary = path.with_extension("md");
    if summary == path || !files::may_replace(&summary, |text| text.starts_with(VERIFIED)) {
        let cause = "the baseline's summary would replace it: move it, or rename the baseline";
        return Err(BadInput::new(summary.display(), cause));
    }
    Ok(summary)
}
