//! The files that a check leaves under `--out`.

mod index;
mod junit;
mod markdown;

use std::collections::HashSet;
use std::path::Path;

use bytesize::ByteSize;
use serde_json::{Value, json};

use crate::BadInput;
use crate::export;
use crate::files::{self, FORMAT};
use crate::gate::Judgement;
use crate::model::Protocol;
use crate::report::Report;
use crate::shard::Part;
use crate::trace;

pub const RESULTS: &str = "results.json";
pub const MAX_RESULTS: ByteSize = ByteSize::mib(256);
const JUNIT: &str = "junit.xml";
const SUMMARY: &str = "summary.md";
const INDEX: &str = "index.html";

/// All that one `check` found.
pub struct Results<'a> {
    pub reports: &'a [Report],
    pub refused: &'a [BadInput],
    pub gate: Option<&'a Judgement>,
}

impl Results<'_> {
    /// "The gate fails. 40 of 41 specs did what they expect."
    fn headline(&self) -> String {
        let (ok, given) = (
            self.reports.iter().filter(|report| report.ok).count(),
            self.reports.len() + self.refused.len(),
        );
        let gate = self.gate.map(|gate| format!("{} ", gate.in_words())).unwrap_or_default();
        format!("{gate}{ok} of {given} specs did what they expect.")
    }

    /// What is wrong and belongs to no one report.
    pub fn other_failures(&self) -> impl Iterator<Item = String> {
        self.refused
            .iter()
            .map(BadInput::to_string)
            .chain(self.gate.iter().flat_map(|gate| gate.failures.clone()))
    }
}

/// One line on why a report is not ok.
pub fn complaint(report: &Report) -> String {
    let violation = report.violation.iter().map(|found| found.detail.clone());
    let stop = report.incomplete.iter().map(crate::text::why_incomplete);
    [format!("{}.", report.in_a_word())]
        .into_iter()
        .chain(violation)
        .chain(stop)
        .chain(report.unmet.clone())
        .collect::<Vec<_>>()
        .join(" ")
}

pub struct Output<'a> {
    protocol: &'a Protocol,
    folder: &'a Path,
    /// The names of this run's traces, in lower case, since some systems ignore it.
    taken: HashSet<String>,
}

impl<'a> Output<'a> {
    /// Fails if the reports would replace files that are not raftcheck's.
    pub fn new(protocol: &'a Protocol, folder: &'a Path) -> Result<Self, BadInput> {
        let output = Self { protocol, folder, taken: HashSet::new() };
        let mut paths = [RESULTS, JUNIT, SUMMARY, INDEX].into_iter().map(|name| folder.join(name));
        match paths.find(|path| path.is_file()) {
            Some(path) if !output.has_reports() => Err(BadInput::new(
                path.display(),
                "a report would replace it, and it is none of raftcheck's: choose another --out",
            )),
            _ => Ok(output),
        }
    }

    pub fn has_reports(&self) -> bool {
        let results = files::read_json::<Value>(&self.folder.join(RESULTS), "report", MAX_RESULTS);
        results.is_ok_and(|results| results.get("bad_input").is_some())
    }

    /// Keeps a trace that this run reads from being replaced by one that it writes.
    pub fn spare(&mut self, trace: &Path) {
        let name = trace.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let own = self.folder.join(trace.file_name().unwrap_or_default()).canonicalize();
        if own.ok() == trace.canonicalize().ok() {
            self.taken.extend(name.strip_suffix(trace::ENDING).map(String::from));
        }
    }

    /// Writes each of a report's runs as a trace and as a page, and notes the trace's path.
    pub fn write_traces(&mut self, report: &mut Report) -> Result<(), BadInput> {
        let file =
            Path::new(&report.spec).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        // A replayed trace may lie in this very folder, and must not be overwritten.
        let stem =
            file.strip_suffix(".trace").map_or(file.clone(), |stem| format!("{stem}-replayed"));
        for (trace, written) in report.traces_mut() {
            let stem = if trace.goal.is_some() { format!("{stem}-goal") } else { stem.clone() };
            let name = files::numbered(&stem)
                .find(|name| self.taken.insert(name.to_lowercase()))
                .expect("some number is free");
            let path = self.folder.join(name + trace::ENDING);
            files::write(&path, &files::json(trace))?;
            files::write(&path.with_extension("html"), &export::html(self.protocol, trace))?;
            *written = Some(path.display().to_string());
        }
        Ok(())
    }

    pub fn write_reports(
        &self,
        reports: &[Report],
        refused: &[BadInput],
        gate: Option<&Judgement>,
        shard: Option<&Part>,
    ) -> Result<String, BadInput> {
        let results = Results { reports, refused, gate };
        let bad_input: Vec<String> = refused.iter().map(BadInput::to_string).collect();
        let summary = markdown::summary(&results);
        let write = |name: &str, text: &str| files::write(&self.folder.join(name), text);
        write(
            RESULTS,
            &files::json(
                &json!({ "format": FORMAT, "results": reports, "bad_input": bad_input, "gate": gate, "shard": shard }),
            ),
        )?;
        write(JUNIT, &junit::junit(&results))?;
        write(SUMMARY, &summary)?;
        write(INDEX, &index::index(&results))?;
        // Under another name than the baseline's, so that a baseline in this folder is never rewritten unasked.
        gate.iter().try_for_each(|gate| gate.verified.write(&self.folder.join("this-run.json")))?;
        Ok(summary)
    }
}
