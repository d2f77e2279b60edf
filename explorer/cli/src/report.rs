//! The result of checking one spec. Every output is drawn from it.

use std::collections::BTreeSet;

use itertools::Itertools;
use raftcheck_engine::{self as engine, Abandoned, Outcome, Reduction, Stop};
use raftcheck_properties::{Coverage, GOAL, Milestone, Property, and_list};
use raftcheck_raft::Raft;
use raftcheck_raft::spec::{Spec, Stage};
use serde::{Deserialize, Serialize};

use crate::args::{Engine, Order};
use crate::exit::Exit;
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
    /// Every bound and limit in force, in words.
    pub bounds: String,
    pub resolved_spec: Spec,
    pub properties: BTreeSet<Property>,
    pub reductions: BTreeSet<Reduction>,
    pub abandoned: Vec<Abandoned>,
    pub coverage: Coverage,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub goals: Vec<Goal>,
    /// For each stage of the cluster, which losses of one zone leave a quorum.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub zones: Vec<Stage>,
    pub engine: Engine,
    pub order: Order,
    pub protocol: Protocol,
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

/// The search for a run that passes some milestones in order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Goal {
    pub milestones: Vec<Milestone>,
    /// `None` if the search was stopped before it could tell.
    pub reached: Option<bool>,
    /// The path of the run, if it could be written.
    pub trace: Option<String>,
    #[serde(skip)]
    pub run: Option<Trace>,
}

impl Goal {
    /// The `outcome` of searching `raft`, which seeks the goal.
    pub(crate) fn new(raft: &Raft, outcome: &Outcome<Raft>) -> Self {
        let (reached, run) = match &outcome.verdict {
            engine::Verdict::Violated(found) if found.violation.property == GOAL => {
                (Some(true), Some(Trace::of(raft, &found.run)))
            }
            engine::Verdict::Holds => (Some(false), None),
            _ => (None, None),
        };
        Self { milestones: raft.judge.goal.clone(), reached, trace: None, run }
    }

    pub fn in_words(&self) -> String {
        self.milestones.iter().join(", then ")
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Incomplete {
    pub reason: Reason,
    pub after_seconds: f64,
    /// With unbounded terms that could not be closed, the highest bound under which it held.
    pub holds_to_term: Option<u16>,
    /// Whether it was stopped while working out the way to a violation.
    pub met_violation: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    Timeout,
    Memory,
    Signal,
    FallbackTerms,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Protocol {
    pub name: String,
    /// Of its source.
    pub digest: String,
}

impl Protocol {
    pub fn current() -> Self {
        Self { name: "raft".to_owned(), digest: raftcheck_raft::SOURCE_DIGEST.to_owned() }
    }
}

/// How a search was run.
pub(crate) struct Circumstances {
    pub engine: Engine,
    pub order: Order,
    pub usage: Usage,
    pub met_violation: bool,
}

impl Report {
    pub(crate) fn new(
        name: &str,
        raft: &Raft,
        outcome: Outcome<Raft>,
        goals: Vec<Goal>,
        how: Circumstances,
    ) -> Self {
        let mut report = Self {
            spec: name.to_owned(),
            verdict: Verdict::Holds,
            ok: false,
            unmet: Vec::new(),
            states: outcome.counts.states,
            transitions: outcome.counts.transitions,
            depth: outcome.counts.depth,
            seconds: how.usage.elapsed.as_secs_f64(),
            audit_seconds: outcome.audit_time.as_secs_f64(),
            peak_memory: how.usage.peak_memory,
            collision_chance: outcome.collision_chance(),
            violation: None,
            incomplete: None,
            bounds: raft.spec.in_words(),
            resolved_spec: raft.spec.clone(),
            properties: raft.spec.checked_properties(),
            reductions: outcome.reductions,
            abandoned: outcome.abandoned,
            coverage: outcome.counts.marks.into(),
            goals,
            zones: raft.zone_losses(),
            engine: how.engine,
            order: how.order,
            protocol: Protocol::current(),
            trace: None,
        };
        match outcome.verdict {
            engine::Verdict::Holds => {}
            engine::Verdict::Violated(found) => {
                let (property, detail) = (found.violation.property, found.violation.detail);
                report.verdict = Verdict::Violated;
                report.violation =
                    Some(Found { property, detail, steps: found.run.steps.len(), trace: None });
                report.trace = Some(Trace::of(raft, &found.run));
            }
            engine::Verdict::Incomplete(engine::Incomplete { stop, holds_to_term }) => {
                let reason = match stop {
                    Some(Stop::Timeout) => Reason::Timeout,
                    Some(Stop::Memory) => Reason::Memory,
                    Some(Stop::Signal) => Reason::Signal,
                    None => Reason::FallbackTerms,
                };
                let after_seconds =
                    how.usage.stopped_after.unwrap_or(how.usage.elapsed).as_secs_f64();
                report.verdict = Verdict::Incomplete;
                report.incomplete = Some(Incomplete {
                    reason,
                    after_seconds,
                    holds_to_term,
                    met_violation: how.met_violation,
                });
            }
        }
        report.compare_with_expectations();
        report
    }

    fn compare_with_expectations(&mut self) {
        let expect = &self.resolved_spec.expect;
        let expected = expect.violates.map(|property| property.to_string());
        let broken = self.violation.as_ref().map(|found| found.property.clone());
        if let Some(expected) =
            expected.as_ref().filter(|_| self.verdict != Verdict::Incomplete && broken != expected)
        {
            self.unmet.push(format!("The spec expects {expected} to be violated, and it was not."));
        }
        let missed: Vec<_> = expect.reaches.difference(&self.coverage.milestones).collect();
        if self.verdict == Verdict::Holds && !missed.is_empty() {
            self.unmet
                .push(format!("The spec requires {}, which no run reached.", and_list(missed)));
        }
        let forbidden: Vec<_> = expect.avoids.intersection(&self.coverage.milestones).collect();
        if !forbidden.is_empty() {
            self.unmet.push(format!(
                "The spec forbids {}, which a run reached. Make it a goal to see that run.",
                and_list(forbidden)
            ));
        }
        for goal in self.goals.iter().filter(|goal| goal.reached == Some(false)) {
            self.unmet.push(format!("No run passes the goal: {}.", goal.in_words()));
        }
        self.ok = !self.is_unfinished() && broken == expected && self.unmet.is_empty();
    }

    /// Whether the search, or that for a goal, was stopped.
    pub fn is_unfinished(&self) -> bool {
        self.verdict == Verdict::Incomplete || self.goals.iter().any(|goal| goal.reached.is_none())
    }

    pub(crate) fn exit(&self) -> Exit {
        let met_violation =
            self.incomplete.as_ref().is_some_and(|incomplete| incomplete.met_violation);
        if self.ok {
            Exit::Ok
        } else if self.is_unfinished() && self.unmet.is_empty() && !met_violation {
            Exit::Incomplete
        } else {
            Exit::Failed
        }
    }
}
