//! Showing a suite in the terminal as it goes.

use raftcheck_runner::escape::inert;
use raftcheck_runner::job::Sample;
use raftcheck_runner::output::Results;
use raftcheck_runner::report::Report;
use raftcheck_runner::suite::Observer;
use raftcheck_runner::{BadInput, text};

use super::meter::Meter;
use super::streams::{complain, say, warn};
use super::{SweepTable, github};

pub struct Console {
    /// Whether stdout has one JSON object for each report, and nothing else.
    json: bool,
    table: Option<SweepTable>,
    /// Whether the command shows its reports in a way of its own.
    hides_reports: bool,
}

impl Console {
    pub fn new(json: bool) -> Self {
        Self {
            json,
            table: None,
            hides_reports: false,
        }
    }

    pub fn hiding_reports(self) -> Self {
        Self {
            hides_reports: true,
            ..self
        }
    }

    /// Shows each report as a row of `table`, and not as a verdict.
    pub fn with_table(self, table: SweepTable) -> Self {
        Self {
            table: Some(table),
            ..self
        }
    }
}

impl Observer for Console {
    fn search_begins(&mut self, name: &str, resume: Option<String>) -> Box<dyn FnMut(&Sample)> {
        let mut meter = Meter::new(name, resume);
        Box::new(move |sample| meter.show(sample))
    }

    fn report(&mut self, report: &Report, alone: bool) {
        if self.hides_reports {
            return;
        }
        say(&match &mut self.table {
            _ if self.json => serde_json::to_string(report).expect("a report is plain data"),
            Some(table) => table.next_row(report),
            None => text::verdict(report, alone),
        });
    }

    fn warning(&mut self, text: &str) {
        warn(&inert(text));
    }

    fn error(&mut self, error: &BadInput) {
        complain(error);
    }

    fn results(&mut self, results: &Results) -> Result<(), BadInput> {
        if results.given() > 1 && !self.json {
            say(&text::summary(
                &results.reports,
                results.given(),
                results.skipped.len(),
            ));
        }
        if let Some(diagnosis) = results
            .diagnosis()
            .filter(|_| !self.json && (results.given() > 1 || results.gate.is_some()))
        {
            say(&inert(&diagnosis));
        }
        if let Some(gate) = &results.gate {
            let tell = if self.json { warn } else { say };
            tell(&text::gate(gate));
        }
        github::publish(results)
    }
}
