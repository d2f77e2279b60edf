//! The files that a check leaves under `--out`. None of them ever replaces a file of the user's.

mod index;
mod junit;
mod markdown;
mod results;
mod traces;

use std::path::{Path, PathBuf};

use serde_json::Value;

pub use markdown::summary;
pub use results::{Results, complaint};

use crate::gate::{Baseline, Gate};
use crate::{BadInput, files};
pub(crate) use traces::TraceFiles;

pub const RESULTS: &str = "results.json";

/// The baseline that a gated run would give. Its summary goes beside it.
const THIS_RUN: [&str; 2] = ["this-run.json", "this-run.md"];

/// One of the files that every check writes.
struct ReportFile {
    name: &'static str,
    render: fn(&Results) -> String,
    /// Tells an earlier report from another file of that name.
    is_report: fn(&str) -> bool,
}

const REPORT_FILES: [ReportFile; 4] = [
    ReportFile {
        name: RESULTS,
        render: |results| files::json(&results.to_json()),
        is_report: |text| {
            serde_json::from_str::<Value>(text).is_ok_and(|json| json.get("bad_input").is_some())
        },
    },
    ReportFile {
        name: "junit.xml",
        render: junit::junit,
        is_report: junit::is_junit,
    },
    ReportFile {
        name: "summary.md",
        render: markdown::summary,
        is_report: markdown::is_summary,
    },
    ReportFile {
        name: "index.html",
        render: index::index,
        is_report: index::is_index,
    },
];

pub struct OutputFolder {
    path: PathBuf,
    pub(crate) traces: TraceFiles,
}

impl OutputFolder {
    /// Fails if a report would replace a file that is not raftcheck's.
    pub fn open(path: &Path) -> Result<Self, BadInput> {
        let folder = Self {
            path: path.to_owned(),
            traces: TraceFiles::new(path),
        };
        folder.require_only_reports()?;
        folder.traces.adopt_those_in(&path.join(RESULTS))?;
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether an earlier check has left reports here.
    pub(crate) fn has_reports(&self) -> bool {
        REPORT_FILES
            .iter()
            .any(|file| self.path.join(file.name).is_file())
    }

    /// Replaces any earlier reports with ones that say that this check has not finished. So if it
    /// fails early or is killed, they cannot pass for its own.
    pub fn withdraw_reports(&self) -> Result<(), BadInput> {
        if self.has_reports() {
            self.write_reports(&Results::default())
        } else {
            Ok(())
        }
    }

    /// Fails if writing here would change the gate's own baseline, which would accept a run unasked.
    pub(crate) fn require_apart_from(&self, gate: &Gate) -> Result<(), BadInput> {
        let names = THIS_RUN
            .into_iter()
            .chain(REPORT_FILES.iter().map(|file| file.name));
        for written in names.map(|name| self.path.join(name)) {
            if let Some(kept) = gate
                .files()
                .iter()
                .find(|kept| files::is_same(kept, &written))
            {
                let cause = "each run writes that file under --out, so it cannot be the baseline: copy it to another name";
                return Err(BadInput::new(kept.display(), cause));
            }
        }
        let this_run = self.path.join(THIS_RUN[0]);
        match files::may_replace(&this_run, |_| Baseline::read(&this_run).is_ok()) {
            true => Ok(()),
            false => Err(not_a_report(&this_run)),
        }
    }

    /// Is called before the first search, so that a folder that cannot be written shows at once.
    pub(crate) fn begin(&self, is_gated: bool) -> Result<(), BadInput> {
        if is_gated {
            Baseline::remove(&self.path.join(THIS_RUN[0]))?;
        }
        self.write_reports(&Results::default())
    }

    pub(crate) fn write_reports(&self, results: &Results) -> Result<(), BadInput> {
        self.require_only_reports()?;
        for file in &REPORT_FILES {
            files::write(&self.path.join(file.name), &(file.render)(results))?;
        }
        results
            .gate
            .iter()
            .try_for_each(|gate| gate.verified.write(&self.path.join(THIS_RUN[0])))
    }

    fn require_only_reports(&self) -> Result<(), BadInput> {
        for file in &REPORT_FILES {
            let path = self.path.join(file.name);
            if !files::may_replace(&path, file.is_report) {
                return Err(not_a_report(&path));
            }
        }
        Ok(())
    }
}

fn not_a_report(path: &Path) -> BadInput {
    let cause = "a report would replace it, and it is none of raftcheck's: choose another --out";
    BadInput::new(path.display(), cause)
}
