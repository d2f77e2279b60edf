//! The table that a sweep prints, with a row for each value of its key.

use bytesize::ByteSize;
use raftcheck_runner::escape::{count, inert};
use raftcheck_runner::report::{Report, Verdict};

pub struct SweepTable {
    key: String,
    /// The key's value in the next row.
    value: u64,
    /// The number of states in the last row.
    last_states: Option<u64>,
}

impl SweepTable {
    pub fn new(key: &str, first_value: u64) -> Self {
        Self {
            key: inert(key),
            value: first_value,
            last_states: None,
        }
    }

    pub fn header(&self) -> String {
        format!(
            "{}  {:>15}  {:>7}  {:>8}  {:>10}  verdict",
            self.key, "states", "growth", "seconds", "memory"
        )
    }

    pub fn next_row(&mut self, report: &Report) -> String {
        let over = if report.verdict == Verdict::Incomplete {
            ">"
        } else {
            ""
        };
        let growth = self
            .last_states
            .map(|last| format!("{over}{:.1}×", report.states as f64 / last as f64));
        let trace = report
            .violation
            .as_ref()
            .and_then(|violation| violation.trace.as_ref());
        let row = format!(
            "{:>width$}  {:>15}  {:>7}  {:>8.2}  {:>10}  {}{}",
            self.value,
            format!("{over}{}", count(report.states)),
            growth.unwrap_or_default(),
            report.seconds,
            ByteSize(report.peak_memory).to_string(),
            report.in_a_word(),
            trace
                .map(|path| format!(", in {}", inert(path)))
                .unwrap_or_default(),
            width = self.key.len(),
        );
        self.value += 1;
        self.last_states = Some(report.states);
        row
    }
}
