//! Running raftcheck, and measuring it.

use std::process::{Command, Stdio};

use raftcheck::report::Report;
use wait4::Wait4;

pub const OUT: &str = env!("CARGO_TARGET_TMPDIR");

/// The command that runs raftcheck with these words as its arguments.
pub fn raftcheck(words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_raftcheck"));
    command
        .args(words.split_whitespace())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    command
}

/// The words that check the spec of this name under specs/bench.
pub fn check(spec: &str, flags: &str) -> String {
    format!("check specs/bench/{spec}.toml --no-checkpoint {flags}")
}

pub struct Run {
    pub report: Report,
    pub peak_bytes: u64,
}

impl Run {
    pub fn of(words: &str) -> Self {
        let mut child = raftcheck(words)
            .args(["--json", "--out", OUT])
            .spawn()
            .expect("raftcheck starts");
        let report = serde_json::from_reader(child.stdout.take().expect("it is piped"))
            .unwrap_or_else(|error| panic!("{words}: {error}"));
        Self {
            report,
            peak_bytes: child.wait4().expect("raftcheck ends").rusage.maxrss,
        }
    }

    pub fn check(spec: &str, flags: &str) -> Self {
        Self::of(&check(spec, flags))
    }

    pub fn rate(&self) -> f64 {
        self.report.states as f64 / self.report.seconds
    }

    pub fn transitions_a_second(&self) -> f64 {
        self.report.transitions as f64 / self.report.seconds
    }

    pub fn bytes_a_state(&self) -> f64 {
        self.peak_bytes as f64 / self.report.states as f64
    }
}

/// The run of median speed.
pub fn median(mut runs: Vec<Run>) -> Run {
    runs.sort_by(|a, b| {
        b.transitions_a_second()
            .total_cmp(&a.transitions_a_second())
    });
    runs.swap_remove(runs.len() / 2)
}
