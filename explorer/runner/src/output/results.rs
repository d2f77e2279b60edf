//! All that one command found, which each report file shows in its own way.

use raftcheck_properties::and_list;
use serde_json::{Value, json};

use crate::BadInput;
use crate::files::FORMAT;
use crate::gate::GateVerdict;
use crate::report::{Failure, Report};
use crate::shard::ShardManifest;
use crate::text;

const UNFINISHED: &str = "This check has not finished: it is still running, or it ended early.";

#[derive(Default)]
pub struct Results {
    pub reports: Vec<Report>,
    /// The specs and traces that could not be checked.
    pub refused: Vec<BadInput>,
    /// The specs and traces that `--fail-fast` left unchecked.
    pub skipped: Vec<String>,
    pub gate: Option<GateVerdict>,
    /// Set if the command checked one shard of a suite.
    pub shard: Option<ShardManifest>,
    /// False in the reports that stand in until the command ends.
    pub is_finished: bool,
}

impl Results {
    /// How many specs and traces the command was given.
    pub fn given(&self) -> usize {
        self.reports.len() + self.refused.len() + self.skipped.len()
    }

    /// The reports in which a property that should hold is broken.
    pub fn violations(&self) -> impl Iterator<Item = &Report> {
        self.reports
            .iter()
            .filter(|report| report.failure == Some(Failure::Violation))
    }

    /// The reports that are not ok, the violations first.
    pub fn failed(&self) -> impl Iterator<Item = &Report> {
        let others = self
            .reports
            .iter()
            .filter(|report| !report.ok && report.failure != Some(Failure::Violation));
        self.violations().chain(others)
    }

    /// Why the whole fails, if it does for more than bad input or a search that was stopped.
    pub fn failure(&self) -> Option<Failure> {
        let of_gate = self.gate.iter().filter(|gate| !gate.failures.is_empty());
        let of_reports = self.reports.iter().filter_map(|report| report.failure);
        of_reports
            .chain(of_gate.map(|_| Failure::ChecksNeedUpdating))
            .min()
    }

    /// A sentence on [`Self::failure`].
    pub fn diagnosis(&self) -> Option<String> {
        Some(match self.failure()? {
            Failure::Violation => format!("A property is violated in {}.", and_list(self.violations().map(|report| &report.spec))),
            Failure::ChecksNeedUpdating => {
                "No violation was found, but the checks need updating. A spec that fails in this way may be hiding one.".to_owned()
            }
        })
    }

    /// One line on the whole, as in "The gate fails. 40 of 41 specs did what they expect."
    pub(super) fn headline(&self) -> String {
        if !self.is_finished {
            return "No results".to_owned();
        }
        if let [report] = &self.reports[..]
            && report.log.is_some()
        {
            return format!("The log's verdict is: {}.", report.in_a_word());
        }
        let ok = self.reports.iter().filter(|report| report.ok).count();
        let gate = self
            .gate
            .as_ref()
            .map(|gate| format!("{} ", gate.in_words()));
        let skipped = match self.skipped.len() {
            0 => String::new(),
            skipped => format!(" --fail-fast skipped {skipped}."),
        };
        format!(
            "{}{ok} of {} specs did what they expect.{skipped}",
            gate.unwrap_or_default(),
            self.given()
        )
    }

    /// What is wrong and belongs to no one report. A failure may have several lines.
    pub fn other_failures(&self) -> impl Iterator<Item = String> {
        let refused = self.refused.iter().map(BadInput::in_full);
        let of_gate = self.gate.iter().flat_map(|gate| gate.failures.clone());
        refused
            .chain(of_gate)
            .chain((!self.is_finished).then(|| UNFINISHED.to_owned()))
    }

    /// The content of results.json.
    pub(super) fn to_json(&self) -> Value {
        let bad_input: Vec<String> = self.refused.iter().map(BadInput::in_full).collect();
        json!({
            "format": FORMAT,
            "finished": self.is_finished,
            "failure": self.failure(),
            "results": self.reports,
            "bad_input": bad_input,
            "skipped": self.skipped,
            "gate": self.gate,
            "shard": self.shard,
        })
    }
}

/// One line on why a report is not ok.
pub fn complaint(report: &Report) -> String {
    let mut sentences = vec![format!("{}.", report.in_a_word())];
    let line = report.violation.iter().filter_map(|found| found.line);
    sentences.extend(line.map(|line| format!("At line {line}:")));
    sentences.extend(
        report
            .violation
            .iter()
            .map(|violation| violation.detail.clone()),
    );
    sentences.extend(report.incomplete.iter().map(text::why_incomplete));
    sentences.extend(report.unmet.iter().cloned());
    sentences.join(" ")
}
