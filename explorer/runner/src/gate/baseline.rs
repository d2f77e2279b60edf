//! What a run verified, as a file to commit. It holds no timing and no digest, so its diffs are quiet.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path};

use bytesize::ByteSize;
use itertools::Itertools;
use raftcheck_properties::{Coverage, Property};
use raftcheck_raft::spec::Spec;
use serde::{Deserialize, Serialize};

use super::summary::{VERIFIED, verified};
use crate::BadInput;
use crate::files::{self, FORMAT};
use crate::report::{Report, Verdict};

const MAX_BASELINE: ByteSize = ByteSize::mib(64);

#[derive(Debug, Serialize, Deserialize)]
pub struct Baseline {
    format: u32,
    pub specs: BTreeMap<String, Entry>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    pub verdict: Verdict,
    pub states: u64,
    /// Of its counterexample.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub steps: Option<usize>,
    pub properties: BTreeSet<Property>,
    /// Only of a whole search: one that stops at a violation covers what it happens to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Coverage>,
    pub spec: Spec,
}

/// A spec's path, the same however it was typed and on every system.
pub fn key(name: &str) -> String {
    let (path, here) = (Path::new(name), std::env::current_dir().unwrap_or_default());
    let parts = path
        .strip_prefix(here)
        .unwrap_or(path)
        .components()
        .filter(|part| *part != Component::CurDir);
    parts
        .map(|part| {
            if part == Component::RootDir { "".into() } else { part.as_os_str().to_string_lossy() }
        })
        .join("/")
}

impl Entry {
    pub fn of(report: &Report) -> Self {
        Self {
            verdict: report.verdict,
            states: report.states,
            steps: report.violation.as_ref().map(|found| found.steps),
            properties: report.properties.clone(),
            coverage: (report.verdict == Verdict::Holds).then(|| report.coverage.clone()),
            spec: report.resolved_spec.clone(),
        }
    }
}

impl Baseline {
    pub fn of(reports: &[Report]) -> Self {
        Self {
            format: FORMAT,
            specs: reports.iter().map(|report| (key(&report.spec), Entry::of(report))).collect(),
        }
    }

    pub fn read(path: &Path) -> Result<Self, BadInput> {
        files::read_json(path, "baseline", MAX_BASELINE)
    }

    /// Writes it, and beside it the summary of what it verifies: x.json has x.md.
    pub fn write(&self, path: &Path) -> Result<(), BadInput> {
        let summary = path.with_extension("md");
        if summary.exists() && !files::read_text(&summary, MAX_BASELINE)?.starts_with(VERIFIED) {
            return Err(BadInput::new(
                summary.display(),
                "the baseline's summary would replace it: move it, or rename the baseline",
            ));
        }
        files::write(&summary, &verified(self))?;
        files::write(path, &files::json(self))
    }
}
