//! Live progress on stderr.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use bytesize::ByteSize;
use indicatif::{ProgressBar, ProgressStyle};
use raftcheck_engine::Progress;

use super::{count, inert, warn};
use raftcheck_runner::watch::Sample;

/// One line that is redrawn on a terminal, or a new line now and then in a log.
pub struct Meter {
    name: String,
    bar: Option<ProgressBar>,
    /// The time, the states and the queue when it was last shown.
    last: (Duration, u64, u64),
    /// The command that resumes, until there is a checkpoint to tell of.
    resume: Option<String>,
}

impl Meter {
    pub fn new(name: &str, resume: Option<String>) -> Self {
        let style = ProgressStyle::with_template("{wide_msg}").expect("a valid template");
        let bar =
            std::io::stderr().is_terminal().then(|| ProgressBar::no_length().with_style(style));
        Self { name: inert(name), bar, last: (Duration::ZERO, 0, 0), resume }
    }

    pub fn show(&mut self, &Sample { progress, elapsed, memory }: &Sample) {
        if let Some(command) = self.resume.take_if(|_| progress.checkpoints > 0) {
            let tell =
                || warn(&format!("Saved. If this run is lost, resume with: {}", inert(&command)));
            self.bar.as_ref().map_or_else(tell, |bar| bar.suspend(tell));
        }
        let since = elapsed - self.last.0;
        if since < Duration::from_millis(if self.bar.is_some() { 250 } else { 5_000 }) {
            return;
        }
        // A repeated search counts from zero again.
        let added = progress.states.checked_sub(self.last.1).unwrap_or(progress.states);
        let queue = match progress.queue {
            0 => String::new(),
            waiting => format!(
                " queue {} and {},",
                count(waiting),
                if waiting < self.last.2 { "shrinking" } else { "growing" }
            ),
        };
        self.last = (elapsed, progress.states, progress.queue);
        let doing = match progress {
            Progress { violated: true, .. } => "retracing a violation in ",
            Progress { auditing: true, .. } => "auditing the reductions of ",
            _ => "",
        };
        let line = format!(
            "{} states, {} a second, depth {},{queue} {}, {} s: {doing}{}",
            count(progress.states),
            count((added as f64 / since.as_secs_f64()) as u64),
            progress.depth,
            ByteSize(memory),
            elapsed.as_secs(),
            self.name,
        );
        match &self.bar {
            Some(bar) => bar.set_message(line),
            None => drop(writeln!(std::io::stderr(), "{line}")),
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
