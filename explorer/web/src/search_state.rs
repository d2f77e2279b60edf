//! What the page shows of one search, while it goes on and once it has ended.

use std::time::Duration;

use raftcheck_runner::job::{Job, Sample};
use raftcheck_runner::report::{GoalResult, Incomplete, Report, Tone};
use raftcheck_runner::text;
use raftcheck_runner::trace::{SavedAction, Trace};
use raftcheck_spec::Spec;
use serde::Serialize;

/// When the plot has more points, every second one is dropped.
const MAX_POINTS: usize = 400;

#[derive(Serialize)]
pub struct SearchState {
    pub id: u32,
    pub name: String,
    spec: Spec,
    opening: Vec<SavedAction>,
    /// The points of the plot: seconds, states, and states in the queue.
    samples: Vec<(f64, u64, u64)>,
    /// The time between two points.
    #[serde(skip)]
    interval: Duration,
    /// The verdict in a few words, or `None` while the search goes on.
    pub outcome: Option<String>,
    tone: Tone,
    /// Sentences that explain the outcome.
    remarks: Vec<String>,
    /// `None` if only a goal was sought.
    report: Option<Report>,
    #[serde(skip)]
    pub traces: Vec<Trace>,
    /// What each of the traces shows.
    trace_names: Vec<String>,
}

impl SearchState {
    pub fn new(id: u32, job: &Job, spec: Spec) -> Self {
        Self {
            id,
            name: job.name.clone(),
            spec,
            opening: job.opening.clone(),
            samples: Vec::new(),
            interval: Duration::from_millis(20),
            outcome: None,
            tone: Tone::Plain,
            remarks: Vec::new(),
            report: None,
            traces: Vec::new(),
            trace_names: Vec::new(),
        }
    }

    pub fn plot(&mut self, sample: &Sample) {
        let seconds = sample.elapsed.as_secs_f64();
        if self
            .samples
            .last()
            .is_some_and(|(last, ..)| seconds < last + self.interval.as_secs_f64())
        {
            return;
        }
        self.samples
            .push((seconds, sample.progress.states, sample.progress.queue));
        if self.samples.len() > MAX_POINTS {
            self.samples = self.samples.iter().copied().step_by(2).collect();
            self.interval *= 2;
        }
    }

    /// `queue` is how many states were waiting at the end.
    pub fn finish_check(&mut self, report: Report, queue: u64) {
        report.trace.iter().for_each(|trace| self.keep(trace));
        self.remarks
            .extend(report.incomplete.iter().map(why_incomplete));
        self.remarks
            .extend(report.unmet.iter().chain(&report.notes).cloned());
        for abandoned in &report.abandoned {
            let name = text::reduction_name(abandoned.reduction);
            self.remarks
                .push(format!("Searched without {name}: {}.", abandoned.reason));
        }
        for result in &report.goals {
            result.run.iter().for_each(|trace| self.keep(trace));
            if result.reached.is_none() {
                self.remarks.push(format!(
                    "The search for a goal did not finish: {}.",
                    result.goal
                ));
            }
        }
        let queue = if report.incomplete.is_some() {
            queue
        } else {
            0
        };
        self.samples.push((report.seconds, report.states, queue));
        self.outcome = Some(report.in_a_word());
        self.tone = report.tone();
        self.report = Some(report);
    }

    pub fn finish_seeking(&mut self, result: GoalResult, notes: Vec<String>) {
        let goal = &result.goal;
        let (tone, outcome) = match (result.reached, &result.breaks) {
            (Some(true), Some(breach)) => (
                Tone::Bad,
                format!("reached {goal}, by a run that breaks {}", breach.property),
            ),
            (Some(true), None) => (Tone::Good, format!("reached {goal}")),
            (Some(false), _) if self.opening.is_empty() => {
                (Tone::Plain, format!("no run reaches {goal}"))
            }
            (Some(false), _) => (Tone::Plain, format!("no further step reaches {goal}")),
            (None, _) => (
                Tone::Unfinished,
                format!("stopped before it could reach {goal}"),
            ),
        };
        result.run.iter().for_each(|trace| self.keep(trace));
        self.remarks
            .extend(result.breaks.iter().map(|breach| breach.in_words()));
        self.remarks
            .extend(result.incomplete.and_then(|why| why.failure));
        self.remarks.extend(notes);
        self.outcome = Some(outcome);
        self.tone = tone;
    }

    pub fn fail(&mut self, why: Vec<String>) {
        self.outcome = Some("failed".to_owned());
        self.tone = Tone::Bad;
        self.remarks = why;
    }

    fn keep(&mut self, trace: &Trace) {
        self.trace_names.push(match &trace.goal {
            Some(goal) => format!("Run to {goal}"),
            None => "Counterexample".to_owned(),
        });
        self.traces.push(trace.clone());
    }
}

/// The page's Cancel button stops a search as a signal would.
fn why_incomplete(incomplete: &Incomplete) -> String {
    text::why_incomplete(incomplete).replace("by a signal", "on request")
}
