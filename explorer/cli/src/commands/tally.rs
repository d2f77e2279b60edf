//! Gathering a run's results: showing each as it comes, holding it against the gate, and writing the
//! reports at the end.

use crate::args::Outlet;
use crate::terminal;
use raftcheck_runner::BadInput;
use raftcheck_runner::exit::Exit;
use raftcheck_runner::gate::Gate;
use raftcheck_runner::model::Protocol;
use raftcheck_runner::output::{Output, Results};
use raftcheck_runner::report::Report;
use raftcheck_runner::shard::Part;

pub struct Tally<'a> {
    pub exit: Exit,
    pub gate: Option<Gate>,
    /// If this run is one shard.
    pub part: Option<Part>,
    /// What is wrong with the run as a whole, for the gate to report.
    pub failures: Vec<String>,
    pub output: Output<'a>,
    json: bool,
    reports: Vec<Report>,
    refused: Vec<BadInput>,
}

impl<'a> Tally<'a> {
    pub fn new(
        protocol: &'a Protocol,
        outlet: &'a Outlet,
        gate: Option<Gate>,
    ) -> Result<Self, BadInput> {
        let output = Output::new(protocol, &outlet.out)?;
        Ok(Self {
            exit: Exit::Ok,
            gate,
            part: None,
            failures: Vec::new(),
            output,
            json: outlet.json,
            reports: Vec::new(),
            refused: Vec::new(),
        })
    }

    pub fn refuse(&mut self, error: BadInput) {
        self.exit = terminal::complain(&error);
        self.refused.push(error);
    }

    /// A spec that is checked `alone` is shown in more detail.
    pub fn take(&mut self, report: Result<Report, BadInput>, alone: bool) {
        match report {
            Ok(report) => self.add(report, |report| raftcheck_runner::text::verdict(report, alone)),
            Err(error) => self.refuse(error),
        }
    }

    /// Unless it is to be JSON, `words` says how the report is shown.
    pub fn add(&mut self, mut report: Report, words: impl FnOnce(&Report) -> String) {
        self.gate.iter().for_each(|gate| gate.hold(&mut report));
        if let Err(error) = self.output.write_traces(&mut report) {
            self.exit = terminal::complain(&error);
        }
        terminal::say(&if self.json {
            serde_json::to_string(&report).expect("a report is plain data")
        } else {
            words(&report)
        });
        self.exit = self.exit.max(report.exit());
        self.reports.push(report);
    }

    /// For a run with nothing but bad input. It writes reports only so that no earlier ones pass for its own.
    pub fn finish_unchecked(self) -> Result<Exit, BadInput> {
        if self.output.has_reports() { self.finish() } else { Ok(self.exit) }
    }

    pub fn finish(self) -> Result<Exit, BadInput> {
        let Self { mut exit, gate, part, failures, output, json, reports, refused } = self;
        let (tell, given) =
            (if json { terminal::warn } else { terminal::say }, reports.len() + refused.len());
        if given > 1 && !json {
            tell(&raftcheck_runner::text::summary(&reports, given));
        }
        let suite = part.iter().flat_map(|part| &part.suite);
        let elsewhere: Vec<String> = suite
            .filter(|name| reports.iter().all(|report| report.spec != **name))
            .cloned()
            .collect();
        let judgement = gate
            .map(|gate| gate.close(&reports, refused.len(), &elsewhere, failures))
            .transpose()?;
        if let Some(judgement) = &judgement {
            tell(&raftcheck_runner::text::gate(judgement));
            exit = exit.max(if judgement.passed { Exit::Ok } else { Exit::Failed });
        }
        match output.write_reports(&reports, &refused, judgement.as_ref(), part.as_ref()) {
            // A full disk has been reported already, and is no fault of the input.
            Err(error) if reports.iter().any(Report::ran_out_of_disk) => {
                _ = terminal::complain(&error);
            }
            written => {
                let results =
                    Results { reports: &reports, refused: &refused, gate: judgement.as_ref() };
                crate::github::publish(&results, &written?)?;
            }
        }
        Ok(exit)
    }
}
