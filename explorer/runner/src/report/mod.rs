//! The result of checking one spec. Every output is drawn from it.

mod expect;

use std::collections::BTreeSet;

use raftcheck_engine::{self as engine, Abandoned, Reduction, Stop};
use raftcheck_properties::{Coverage, Property};
use raftcheck_raft::Goal;
use raftcheck_raft::spec::{Spec, Stage};
use raftcheck_system::Violation;
use serde::{Deserialize, Serialize};

use crate::method::{Engine, Method, Order};
use crate::model::{Identity, Model, SearchEnd, Searched};
use crate::trace::Trace;
use crate::watch::Usage;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    /// The spec's path.
    pub spec: String,
    pub verdict: Verdict,
    /// Whether it did what the spec expects.
    pub ok: bool,
    /// Each expectation that was not met, other than a plain violation.
    pub unmet: Vec<String>,
    /// What else a reader should know, such as why a reduction is off.
    pub notes: Vec<String>,
    pub states: u64,
    pub transitions: u64,
    pub depth: u64,
    pub seconds: f64,
    /// The part of `seconds` spent in audits and in the searches that they made the engine repeat.
    pub audit_seconds: f64,
    /// In bytes, sampled.
    pub peak_memory: u64,
    pub collision_chance: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub violation: Option<Found>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub incomplete: Option<Incomplete>,
    /// If set, `states` counts only those that the walks could tell apart.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub simulation: Option<Simulation>,
    /// Every bound and limit in force, in words.
    pub bounds: String,
    pub resolved_spec: Spec,
    pub properties: BTreeSet<Property>,
    pub reductions: BTreeSet<Reduction>,
    pub abandoned: Vec<Abandoned>,
    pub coverage: Coverage,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub goals: Vec<Sought>,
    /// For each stage of the cluster, which losses of one zone leave a quorum.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub zones: Vec<Stage>,
    pub engine: Engine,
    pub order: Order,
    pub protocol: Identity,
    /// It has a file of its own.
    #[serde(skip)]
    pub trace: Option<Trace>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    Holds,
    Violated,
    Incomplete,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Found {
    pub property: String,
    pub detail: String,
    pub steps: usize,
    /// The path of the trace, if it could be written.
    pub trace: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Simulation {
    pub seed: u64,
    pub walks: u64,
}

/// The search for a run that reaches a goal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sought {
    pub goal: Goal,
    /// `None` if the search ended before it could tell.
    pub reached: Option<bool>,
    /// The path of the run, if it could be written.
    pub trace: Option<String>,
    #[serde(skip)]
    pub run: Option<Trace>,
}

impl Sought {
    pub(crate) fn new(goal: Goal, ending: SearchEnd) -> Self {
        let (reached, run) = match ending {
            SearchEnd::Found(run) if run.violation.is_none() => {
                (Some(true), Some(Trace { goal: Some(goal.clone()), ..*run }))
            }
            SearchEnd::Exhausted => (Some(false), None),
            _ => (None, None),
        };
        Self { goal, reached, trace: None, run }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Incomplete {
    pub reason: Reason,
    pub after_seconds: f64,
    /// With unbounded terms that could not be closed, the highest bound under which it held.
    pub holds_to_term: Option<u16>,
    /// Whether it was stopped while working out the way to a violation.
    pub met_violation: bool,
    /// What went wrong, if it could not stop in good order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// The path of its last checkpoint.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<String>,
    /// The command that goes on from there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resume: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    #[default]
    Timeout,
    Memory,
    Signal,
    Disk,
    /// The checkpoint to resume from does not fit.
    Checkpoint,
    FallbackTerms,
    /// The search for a recovery gave up, so `progress` could not be judged in some state.
    Undecided,
    /// It is a simulation that ran its course.
    Simulation,
    /// It is a trace that was replayed.
    Replay,
}

/// How a search was run, and what else it found.
pub(crate) struct Circumstances {
    pub method: Method,
    pub usage: Usage,
    pub goals: Vec<Sought>,
    pub notes: Vec<String>,
}

impl Report {
    /// Of a search that has not begun.
    fn blank(name: &str, model: &dyn Model) -> Self {
        let raft = model.raft();
        Self {
            spec: name.to_owned(),
            verdict: Verdict::Incomplete,
            ok: false,
            unmet: Vec::new(),
            notes: Vec::new(),
            states: 0,
            transitions: 0,
            depth: 0,
            seconds: 0.0,
            audit_seconds: 0.0,
            peak_memory: 0,
            collision_chance: 0.0,
            violation: None,
            incomplete: None,
            simulation: None,
            bounds: raft.spec.in_words(),
            resolved_spec: raft.spec.clone(),
            properties: raft.spec.checked_properties(),
            reductions: BTreeSet::new(),
            abandoned: Vec::new(),
            coverage: Coverage::default(),
            goals: Vec::new(),
            zones: raft.zone_losses(),
            engine: Engine::default(),
            order: Order::default(),
            protocol: model.identity().clone(),
            trace: None,
        }
    }

    pub(crate) fn of_search(
        name: &str,
        model: &dyn Model,
        searched: Searched,
        how: Circumstances,
    ) -> Self {
        let mut report = Self {
            notes: how.notes.into_iter().chain(searched.assumption).collect(),
            states: searched.counts.states,
            transitions: searched.counts.transitions,
            depth: searched.counts.depth,
            seconds: how.usage.elapsed.as_secs_f64(),
            audit_seconds: searched.audit_time.as_secs_f64(),
            peak_memory: how.usage.peak_memory,
            collision_chance: searched.collision_chance,
            reductions: searched.reductions,
            abandoned: searched.abandoned,
            coverage: searched.counts.coverage.into(),
            goals: how.goals,
            engine: how.method.engine,
            order: how.method.order,
            simulation: (how.method.engine == Engine::Simulation)
                .then_some(Simulation { seed: how.method.seed, walks: searched.walks }),
            ..Self::blank(name, model)
        };
        match searched.ending {
            SearchEnd::Exhausted => report.verdict = Verdict::Holds,
            SearchEnd::Found(trace) => report.set_violated(*trace),
            SearchEnd::Undecided(why) => {
                report.incomplete = Some(Incomplete {
                    reason: Reason::Undecided,
                    after_seconds: report.seconds,
                    failure: Some(why),
                    ..Incomplete::default()
                });
            }
            SearchEnd::Incomplete(engine::Incomplete { stop, holds_to_term }) => {
                // Unless the spec asks for a number of walks, time is how a simulation is meant to end.
                let is_timed = report.resolved_spec.bounds.walks.is_none();
                let reason = match stop {
                    None if report.simulation.is_some() => Reason::Simulation,
                    Some(Stop::Timeout) if report.simulation.is_some() && is_timed => {
                        Reason::Simulation
                    }
                    Some(Stop::Timeout) => Reason::Timeout,
                    Some(Stop::Memory) => Reason::Memory,
                    Some(Stop::Signal) => Reason::Signal,
                    Some(Stop::Disk) => Reason::Disk,
                    Some(Stop::Checkpoint) => Reason::Checkpoint,
                    None => Reason::FallbackTerms,
                };
                let after_seconds =
                    how.usage.stopped_after.unwrap_or(how.usage.elapsed).as_secs_f64();
                report.incomplete = Some(Incomplete {
                    reason,
                    after_seconds,
                    holds_to_term,
                    met_violation: searched.met_violation,
                    failure: searched.failure,
                    ..Incomplete::default()
                });
            }
        }
        report.compare_with_expectations();
        report
    }

    /// A saved trace as a regression test: it must break what its spec expects, and nothing else.
    pub fn of_replay(name: &str, model: &dyn Model, saved: &Trace) -> Self {
        let replayed = model.replay(&saved.moves());
        let notes = saved.parts_from(&replayed).map(|(_, how)| how).into_iter().collect();
        let mut report =
            Self { notes, depth: replayed.steps.len() as u64, ..Self::blank(name, model) };
        let expected = saved
            .spec
            .expect
            .violates
            .filter(|_| saved.violation.is_some())
            .map(|property| property.to_string());
        report.ok = replayed.violation.as_ref().map(|found| &found.property) == expected.as_ref();
        let known = model.knows(&saved.moves());
        if known < saved.steps.len()
            && replayed.steps.len() == known
            && replayed.violation.is_none()
        {
            report.ok = false;
            report.unmet.push(format!(
                "Step {} has an input that this protocol does not have, so the rest tests nothing.",
                known + 1
            ));
        }
        if replayed.violation.is_some() {
            report.set_violated(replayed);
        } else {
            report.incomplete =
                Some(Incomplete { reason: Reason::Replay, ..Incomplete::default() });
            report.unmet.extend(expected.map(|expected| {
                format!("The trace's spec expects {expected} to be violated, and it was not.")
            }));
        }
        report
    }

    fn set_violated(&mut self, trace: Trace) {
        self.verdict = Verdict::Violated;
        self.violation = trace.violation.clone().map(|Violation { property, detail, .. }| Found {
            property,
            detail,
            steps: trace.steps.len(),
            trace: None,
        });
        self.trace = Some(trace);
    }

    /// "holds", or "violated, as expected: election-safety".
    pub fn in_a_word(&self) -> String {
        match &self.violation {
            Some(found) if self.ok => format!("violated, as expected: {}", found.property),
            Some(found) => format!("violated: {}", found.property),
            None if !self.unmet.is_empty() => format!("{}, but not as expected", self.verdict),
            None if self.ended_by(Reason::Replay) => "breaks nothing".to_owned(),
            None if self.ended_by(Reason::Simulation) => {
                "incomplete, with no violation met".to_owned()
            }
            None => self.verdict.to_string(),
        }
    }

    fn ended_by(&self, reason: Reason) -> bool {
        self.incomplete.as_ref().is_some_and(|incomplete| incomplete.reason == reason)
    }

    pub fn ran_out_of_disk(&self) -> bool {
        self.ended_by(Reason::Disk)
    }

    /// Whether the search did less than it set out to.
    fn was_stopped(&self) -> bool {
        self.verdict == Verdict::Incomplete
            && !self.ended_by(Reason::Replay)
            && !self.ended_by(Reason::Simulation)
    }

    /// Each run that it has to show, with where its path goes.
    pub(crate) fn traces_mut(&mut self) -> impl Iterator<Item = (&Trace, &mut Option<String>)> {
        let found = self.trace.iter().zip(self.violation.iter_mut().map(|found| &mut found.trace));
        found.chain(
            self.goals
                .iter_mut()
                .filter_map(|sought| Some((sought.run.as_ref()?, &mut sought.trace))),
        )
    }
}
