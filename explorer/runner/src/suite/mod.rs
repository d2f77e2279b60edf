//! Checking many specs as one run: each result is held against the gate and shown as it comes, and the
//! reports are written at the end.

mod check;
mod checkpoint;
mod merge;
mod search;

pub use check::CheckOptions;
pub use merge::Shards;

use std::path::PathBuf;

use crate::exit::Exit;
use crate::gate::Gate;
use crate::job::Sample;
use crate::model::Protocol;
use crate::output::{OutputFolder, Results};
use crate::report::Report;
use crate::{BadInput, conform, files};

/// Is told what a [`Suite`] does as it goes, in order to show it.
pub trait Observer {
    /// A search begins. The function that this returns is given its samples, and is dropped at its end.
    /// `resume` is the command that will resume it, once it has a checkpoint.
    fn search_begins(&mut self, name: &str, resume: Option<String>) -> Box<dyn FnMut(&Sample)>;
    /// A spec has been checked. If it is the suite's only one, it is `alone`.
    fn report(&mut self, report: &Report, alone: bool);
    fn warning(&mut self, text: &str);
    fn error(&mut self, error: &BadInput);
    /// The suite has ended, and its reports are written.
    fn results(&mut self, results: &Results) -> Result<(), BadInput>;
}

pub struct Suite<'a> {
    protocol: &'a Protocol,
    folder: OutputFolder,
    gate: Option<Gate>,
    observer: &'a mut dyn Observer,
    results: Results,
    /// What is wrong with the run as a whole, for the gate to report.
    failures: Vec<String>,
    exit: Exit,
    /// Where to write one run of the search as a log.
    log: Option<PathBuf>,
}

impl<'a> Suite<'a> {
    pub fn new(
        protocol: &'a Protocol,
        folder: OutputFolder,
        gate: Option<Gate>,
        observer: &'a mut dyn Observer,
    ) -> Result<Self, BadInput> {
        gate.iter()
            .try_for_each(|gate| folder.require_apart_from(gate))?;
        let results = Results::default();
        Ok(Self {
            protocol,
            folder,
            gate,
            observer,
            results,
            failures: Vec::new(),
            exit: Exit::Ok,
            log: None,
        })
    }

    /// Has the search write its counterexample, or else one random run, as a log at `path`.
    pub fn with_log(self, path: Option<PathBuf>) -> Result<Self, BadInput> {
        match path {
            Some(path) if !files::may_replace(&path, conform::is_exported_log) => {
                let cause = "the log would replace it, and raftcheck did not write it: remove it, or choose another --log";
                Err(BadInput::new(path.display(), cause))
            }
            log => Ok(Self { log, ..self }),
        }
    }

    /// Call this before the first search. It fails if the reports cannot be written.
    pub fn begin(&self) -> Result<(), BadInput> {
        self.folder.begin(self.gate.is_some())
    }

    /// Records a spec or trace that cannot be checked.
    pub fn refuse(&mut self, error: BadInput) {
        self.observer.error(&error);
        self.exit = Exit::BadInput;
        self.results.refused.push(error);
    }

    /// Holds a report against the gate, writes its traces, and shows it.
    pub fn add(&mut self, mut report: Report, alone: bool) {
        self.gate.iter().for_each(|gate| gate.hold(&mut report));
        report.note_failure();
        if let Err(error) = self.folder.traces.write(self.protocol, &mut report) {
            self.observer.error(&error);
            self.exit = self.exit.max(exit_after_failed_write(&report));
        }
        self.observer.report(&report, alone);
        self.exit = self.exit.max(report.exit());
        self.results.reports.push(report);
    }

    /// Closes the gate, and writes the reports.
    pub fn finish(mut self) -> Result<Exit, BadInput> {
        let results = &mut self.results;
        if let Some(gate) = self.gate {
            let whole_suite = results.shard.iter().flat_map(|shard| &shard.suite);
            let is_elsewhere =
                |name: &&String| results.reports.iter().all(|report| report.spec != **name);
            let elsewhere: Vec<String> = whole_suite.filter(is_elsewhere).cloned().collect();
            let verdict = gate.close(
                &results.reports,
                results.refused.len(),
                &elsewhere,
                self.failures,
            )?;
            if !verdict.passed {
                self.exit = self.exit.max(Exit::Failed);
            }
            results.gate = Some(verdict);
        }
        results.is_finished = true;
        if let Err(error) = self.folder.write_reports(results) {
            self.observer.error(&error);
            let exit = results.reports.iter().map(exit_after_failed_write).min();
            self.exit = self.exit.max(exit.unwrap_or(Exit::BadInput));
        }
        self.observer.results(results)?;
        Ok(self.exit)
    }
}

/// A disk that a search has already found to be full is no fault of the input.
fn exit_after_failed_write(report: &Report) -> Exit {
    if report.ran_out_of_disk() {
        Exit::Incomplete
    } else {
        Exit::BadInput
    }
}
