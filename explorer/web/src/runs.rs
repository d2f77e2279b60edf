//! The searches that the page starts. One runs at a time, within limits of time and memory.

use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use raftcheck_engine::{Control, Stop};
use raftcheck_raft::Goal;
use raftcheck_raft::spec::Spec;
use serde::Serialize;

use raftcheck_runner::job::Job;
use raftcheck_runner::method::Method;
use raftcheck_runner::report::{Report, Sought};
use raftcheck_runner::trace::{SavedAction, Trace};
use raftcheck_runner::watch::{self, Sample};

/// How many are remembered.
const KEPT: usize = 50;
const MAX_SAMPLES: usize = 400;

pub struct Runs {
    method: Method,
    runs: Mutex<BTreeMap<u32, Arc<Run>>>,
}

pub struct Run {
    control: Arc<Control>,
    pub state: Mutex<RunState>,
}

#[derive(Serialize)]
pub struct RunState {
    pub id: u32,
    pub name: String,
    spec: Spec,
    opening: Vec<SavedAction>,
    /// Seconds, states and queue.
    samples: Vec<(f64, u64, u64)>,
    /// `None` while it runs.
    pub outcome: Option<String>,
    /// What explains the outcome.
    remarks: Vec<String>,
    report: Option<Report>,
    /// If only one goal was sought.
    sought: Option<Sought>,
    #[serde(skip)]
    pub traces: Vec<Trace>,
    /// What each of the traces shows.
    trace_names: Vec<String>,
}

impl Runs {
    pub fn new(method: Method) -> Self {
        Self { method, runs: Mutex::default() }
    }

    pub fn get(&self, id: u32) -> Result<Arc<Run>, String> {
        self.runs.lock().get(&id).cloned().ok_or_else(|| {
            format!("There is no run {id}. Runs are forgotten when the explorer stops.")
        })
    }

    /// The newest first.
    pub fn all(&self) -> Vec<Arc<Run>> {
        self.runs.lock().values().rev().cloned().collect()
    }

    /// Checks the job, or only seeks a `goal`.
    pub fn start(&self, job: Job, goal: Option<Goal>) -> Result<u32, String> {
        let mut runs = self.runs.lock();
        if let Some(id) =
            runs.iter().find_map(|(id, run)| run.state.lock().outcome.is_none().then_some(id))
        {
            return Err(format!("Run {id} is still searching. Wait for it, or cancel it."));
        }
        let id = runs.last_key_value().map_or(1, |(last, _)| last + 1);
        let state = RunState {
            id,
            name: job.name.clone(),
            spec: job.model.raft().spec.clone(),
            opening: job.opening.clone(),
            samples: Vec::new(),
            outcome: None,
            remarks: Vec::new(),
            report: None,
            sought: None,
            traces: Vec::new(),
            trace_names: Vec::new(),
        };
        let (run, method) = (
            Arc::new(Run { control: Arc::default(), state: Mutex::new(state) }),
            self.method.clone(),
        );
        runs.insert(id, run.clone());
        if runs.len() > KEPT {
            runs.pop_first();
        }
        std::thread::spawn(move || {
            if panic::catch_unwind(AssertUnwindSafe(|| run.work(&job, goal, method))).is_err() {
                run.state.lock().outcome = Some("failed: see the terminal".to_owned());
            }
        });
        Ok(id)
    }
}

impl Run {
    pub fn cancel(&self) {
        self.control.stop(Stop::Signal);
    }

    fn work(&self, job: &Job, goal: Option<Goal>, method: Method) {
        let (mut interval, mut due) = (Duration::from_millis(20), Duration::ZERO);
        let show = |sample: &Sample| {
            if sample.elapsed >= due {
                let samples = &mut self.state.lock().samples;
                samples.push((
                    sample.elapsed.as_secs_f64(),
                    sample.progress.states,
                    sample.progress.queue,
                ));
                if samples.len() > MAX_SAMPLES {
                    *samples = samples.iter().copied().step_by(2).collect();
                    interval *= 2;
                }
                due = sample.elapsed + interval;
            }
        };
        match goal {
            None => self.finish_check(job.check(method, &self.control, show)),
            Some(goal) => {
                let mut notes = Vec::new();
                let (sought, _) = watch::watch(&self.control, method.limits, show, || {
                    job.seek(goal, method.clone(), &self.control, &mut notes)
                });
                self.finish_seeking(sought, notes);
            }
        }
        if let Some(failure) = job.model.failure() {
            let mut state = self.state.lock();
            (state.outcome, state.remarks, state.report) =
                (Some("failed".to_owned()), vec![failure], None);
        }
    }

    fn finish_check(&self, report: Report) {
        let mut state = self.state.lock();
        report
            .trace
            .iter()
            .chain(report.goals.iter().flat_map(|sought| &sought.run))
            .for_each(|trace| state.keep(trace));
        let stop = report.incomplete.iter().map(|incomplete| {
            raftcheck_runner::text::why_incomplete(incomplete).replace("by a signal", "on request")
        });
        let abandoned = report.abandoned.iter().map(|gone| {
            format!(
                "Searched without {}: {}.",
                raftcheck_runner::text::reduction_name(gone.reduction),
                gone.reason
            )
        });
        state.remarks =
            stop.chain(report.unmet.clone()).chain(report.notes.clone()).chain(abandoned).collect();
        state.samples.push((
            report.seconds,
            report.states,
            if report.incomplete.is_some() { self.control.progress().queue } else { 0 },
        ));
        (state.outcome, state.report) = (Some(report.in_a_word()), Some(report));
    }

    fn finish_seeking(&self, sought: Sought, notes: Vec<String>) {
        let mut state = self.state.lock();
        sought.run.iter().for_each(|trace| state.keep(trace));
        let outcome = match sought.reached {
            Some(true) => "reached",
            Some(false) if state.opening.is_empty() => "no run reaches",
            Some(false) => "no further step reaches",
            None => "stopped before it could reach",
        };
        (state.outcome, state.remarks, state.sought) =
            (Some(format!("{outcome} {}", sought.goal)), notes, Some(sought));
    }
}

impl RunState {
    fn keep(&mut self, trace: &Trace) {
        self.trace_names.push(
            trace
                .goal
                .as_ref()
                .map_or_else(|| "Counterexample".to_owned(), |goal| format!("Run to {goal}")),
        );
        self.traces.push(trace.clone());
    }
}
