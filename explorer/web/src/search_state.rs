//! What the page shows of one search, while it goes on and once it has ended.

use std::time::Duration;

use raftcheck_cluster::Goal;
use raftcheck_properties::Milestone;
use raftcheck_runner::job::{Job, Sample};
use raftcheck_runner::report::{GoalResult, Incomplete, Report, Tone};
use raftcheck_runner::text;
use raftcheck_runner::trace::{SavedAction, Trace};
use raftcheck_spec::{Spec, Stage};
use serde::Serialize;
use serde_json::{Value, json};

/// When the plot has more points, every second one is dropped.
const MAX_POINTS: usize = 400;

/// What a search is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Question {
    /// All that `raftcheck check` asks of a spec.
    Check,
    /// A check, and then which faults it would catch.
    Strength,
    /// Whether a property can break after the job's opening.
    ViolationAhead,
    /// How a milestone is reached after the opening.
    WayOnTo(Milestone),
    /// How a milestone is reached, within the opening or after it.
    AnyRunTo(Milestone),
}

#[derive(Serialize)]
pub struct SearchState {
    pub id: u32,
    pub name: String,
    spec: Spec,
    opening: Vec<SavedAction>,
    #[serde(skip)]
    question: Question,
    /// The question in words.
    purpose: String,
    bounds: String,
    zones: Vec<Stage>,
    /// How many walks it has taken in the end, if it is a simulation.
    walks: Option<u64>,
    /// Whether it was stopped or has failed, so that asking again may give more.
    #[serde(skip)]
    is_inconclusive: bool,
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
    /// Whether it holds, and has not been tried with each fault.
    may_test_strength: bool,
    /// `None` if only a goal was sought.
    report: Option<Report>,
    #[serde(skip)]
    pub traces: Vec<Trace>,
    /// What each of the traces shows.
    trace_names: Vec<String>,
}

impl SearchState {
    pub fn new(id: u32, job: &Job, question: Question) -> Self {
        let spec = job.spec();
        let from = job.opening.len();
        Self {
            id,
            name: job.name.clone(),
            spec: spec.clone(),
            opening: job.opening.clone(),
            question,
            purpose: match question {
                Question::Check => "a check".to_owned(),
                Question::Strength => "a check with each fault".to_owned(),
                Question::ViolationAhead => format!("a search for a violation from step {from}"),
                Question::WayOnTo(goal) => format!("a search for {goal} from step {from}"),
                Question::AnyRunTo(goal) => format!("a search for {goal}"),
            },
            bounds: spec.in_words(),
            zones: spec.zone_losses(),
            walks: None,
            is_inconclusive: false,
            samples: Vec::new(),
            interval: Duration::from_millis(20),
            outcome: None,
            tone: Tone::Plain,
            remarks: Vec::new(),
            may_test_strength: false,
            report: None,
            traces: Vec::new(),
            trace_names: Vec::new(),
        }
    }

    /// Whether this search stands for one of `job`. A check is always made afresh, and so is any search
    /// of an adapter, whose program may have changed.
    pub fn answers(&self, job: &Job, question: Question) -> bool {
        let is_same = (&self.name, &self.spec, &self.opening, self.question)
            == (&job.name, job.spec(), &job.opening, question);
        is_same
            && question != Question::Check
            && self.spec.adapter.is_none()
            && !self.is_inconclusive
    }

    /// What the first page shows of it.
    pub fn summary(&self) -> Value {
        json!({
            "id": self.id,
            "name": self.name,
            "title": self.spec.title,
            "purpose": self.purpose,
            "bounds": self.bounds,
            "outcome": self.outcome,
            "tone": self.tone,
            "trace_names": self.trace_names,
        })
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
        self.remarks.extend(text::strength::worth(&report));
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
        self.walks = report.simulation.map(|simulation| simulation.walks);
        let mut trials = report.strength.iter().flatten();
        self.is_inconclusive = report.is_unfinished() || trials.any(|trial| trial.caught.is_none());
        self.may_test_strength = self.question == Question::Check && report.may_test_strength();
        self.report = Some(report);
    }

    /// The `run` is a part of the opening, and ends where it reaches the `milestone`.
    pub fn finish_in_opening(&mut self, milestone: Milestone, run: Trace) {
        self.outcome = Some(format!(
            "reached {milestone} at step {}, before the search starts",
            run.steps.len()
        ));
        self.keep(&Trace {
            goal: Some(Goal::Milestones(vec![milestone])),
            ..run
        });
    }

    pub fn finish_seeking(&mut self, result: GoalResult, notes: Vec<String>, time: Duration) {
        let seen = self.samples.last().map_or(0, |(_, states, _)| *states);
        self.samples
            .push((time.as_secs_f64(), result.states.max(seen), 0));
        self.walks = self.spec.bounds.walks.map(|_| result.walks);
        self.is_inconclusive = result.reached.is_none();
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
        self.is_inconclusive = true;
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
