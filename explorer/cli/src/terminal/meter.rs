//! Live progress on stderr.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use bytesize::ByteSize;
use indicatif::{ProgressBar, ProgressStyle};
use raftcheck_engine::Progress;

use super::streams::warn;
use raftcheck_runner::escape::{count, inert};
use raftcheck_runner::job::Sample;

/// One line that is redrawn on a terminal, or a new line now and then in a log.
pub struct Meter {
    name: String,
    bar: Option<ProgressBar>,
    /// When the line was last shown, and what it showed.
    shown_at: Duration,
    shown: Progress,
    /// The command that resumes the search. It is printed once, after the first checkpoint.
    resume: Option<String>,
}

impl Meter {
    pub fn new(name: &str, resume: Option<String>) -> Self {
        let style = ProgressStyle::with_template("{wide_msg}").expect("a valid template");
        let bar = std::io::stderr()
            .is_terminal()
            .then(|| ProgressBar::no_length().with_style(style));
        Self {
            name: inert(name),
            bar,
            shown_at: Duration::ZERO,
            shown: Progress::default(),
            resume,
        }
    }

    pub fn show(
        &mut self,
        &Sample {
            progress,
            elapsed,
            memory,
        }: &Sample,
    ) {
        if let Some(command) = self.resume.take_if(|_| progress.checkpoints > 0) {
            let tell = || {
                warn(&format!(
                    "Saved. If this run is lost, resume with: {}",
                    inert(&command)
                ))
            };
            self.bar.as_ref().map_or_else(tell, |bar| bar.suspend(tell));
        }
        let since = elapsed - self.shown_at;
        if since < Duration::from_millis(if self.bar.is_some() { 250 } else { 5_000 }) {
            return;
        }
        let added = newly_explored(self.shown, progress);
        let queue = match progress.queue {
            0 => String::new(),
            waiting => format!(
                " queue {} and {},",
                count(waiting),
                if waiting < self.shown.queue {
                    "shrinking"
                } else {
                    "growing"
                }
            ),
        };
        self.shown_at = elapsed;
        self.shown = progress;
        let doing = match progress {
            Progress { saving: true, .. } => "saving ",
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

/// The states that were found between two samples. Those that a checkpoint brought do not count.
fn newly_explored(then: Progress, now: Progress) -> u64 {
    // A repeated search counts from zero again.
    let before = if now.states < then.states {
        0
    } else {
        then.states
    };
    now.states.saturating_sub(before.max(now.resumed_states))
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rate_counts_only_the_states_that_this_process_found() {
        let at = |states, resumed_states| Progress {
            states,
            resumed_states,
            ..Progress::default()
        };
        assert_eq!(newly_explored(at(0, 0), at(1_050, 1_000)), 50);
        assert_eq!(newly_explored(at(1_050, 1_000), at(1_070, 1_000)), 20);
        assert_eq!(newly_explored(at(1_070, 1_000), at(30, 0)), 30);
    }
}
