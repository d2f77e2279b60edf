//! Filling a report in, from a search or from a replay.

use std::collections::BTreeSet;

use raftcheck_engine::{Progress, Stop};
use raftcheck_properties::Coverage;
use raftcheck_spec::Spec;

use super::{Incomplete, Reason, Replay, Report, ReportedViolation, Simulation, Usage, Verdict};
use crate::conform::first_broken_rule;
use crate::files;
use crate::identity::Identity;
use crate::method::{Engine, Method};
use crate::model::{Model, SearchEnd, Searched};
use crate::review::Review;
use crate::trace::Trace;

impl Report {
    /// The report of a check that has not begun.
    pub(crate) fn blank(name: &str, spec: &Spec, protocol: &Identity, method: &Method) -> Self {
        let is_simulation = method.engine == Engine::Simulation;
        Self {
            spec: name.to_owned(),
            verdict: Verdict::Incomplete,
            ok: false,
            failure: None,
            unmet: Vec::new(),
            notes: Vec::new(),
            events: None,
            log: None,
            states: 0,
            transitions: 0,
            depth: 0,
            seconds: 0.0,
            audit_seconds: 0.0,
            peak_memory: 0,
            collision_chance: 0.0,
            violation: None,
            incomplete: None,
            simulation: is_simulation.then_some(Simulation {
                seed: method.seed,
                walks: 0,
            }),
            replay: None,
            unchecked_breach: None,
            bounds: spec.in_words(),
            resolved_spec: spec.clone(),
            properties: spec.checked_properties(),
            reductions: BTreeSet::new(),
            abandoned: Vec::new(),
            coverage: Coverage::default(),
            never: Vec::new(),
            strength: None,
            goals: Vec::new(),
            zones: spec.zone_losses(),
            engine: method.engine,
            order: method.order,
            protocol: protocol.clone(),
            trace: None,
        }
    }

    pub(crate) fn record_search(&mut self, searched: Searched) {
        self.notes.extend(searched.assumption);
        self.states = searched.counts.states;
        self.transitions = searched.counts.transitions;
        self.depth = searched.counts.depth;
        self.coverage = searched.counts.coverage.into();
        self.audit_seconds = searched.audit_time.as_secs_f64();
        self.collision_chance = searched.collision_chance;
        self.reductions = searched.reductions;
        self.abandoned = searched.abandoned;
        if let Some(simulation) = &mut self.simulation {
            simulation.walks = searched.walks;
        }
        match searched.ending {
            SearchEnd::Exhausted => self.verdict = Verdict::Holds,
            SearchEnd::Found(trace) => self.record_violation(*trace),
            SearchEnd::Undecided(why) => self.incomplete = Some(Incomplete::undecided(why)),
            SearchEnd::Incomplete(ended) => {
                let mut incomplete = Incomplete::of_search(ended, self.engine);
                // Unless the spec asks for a number of walks, time is how a simulation is meant to end.
                if incomplete.reason == Reason::Timeout && self.is_timed_simulation() {
                    incomplete.reason = Reason::Simulation;
                }
                incomplete.met_violation = searched.met_violation;
                incomplete.failure = searched.failure;
                self.incomplete = Some(incomplete);
            }
        }
    }

    /// Of a search that did not come back, only its last `progress` is known.
    pub(crate) fn record_given_up(&mut self, stop: Stop, progress: Progress) {
        self.states = progress.states;
        self.depth = progress.depth;
        self.incomplete = Some(Incomplete {
            met_violation: progress.violated,
            ..Incomplete::given_up(stop)
        });
    }

    /// Whether the search has gone well enough for the spec's goals to be worth seeking.
    pub(crate) fn may_seek_goals(&self) -> bool {
        match &self.incomplete {
            Some(why) => matches!(why.reason, Reason::FallbackTerms | Reason::Simulation),
            None => self.violation.is_none() || self.resolved_spec.expect.violates.is_some(),
        }
    }

    /// Settles the verdict, once the search and those for its goals have ended.
    pub(crate) fn conclude(&mut self, usage: Usage) {
        self.seconds = usage.elapsed.as_secs_f64();
        self.peak_memory = usage.peak_memory;
        self.compare_with_expectations();
        // A goal guards against an empty pass, so a spec does not hold until each has been decided.
        let undecided = self.goals.iter().find_map(|goal| goal.incomplete.clone());
        if let Some(why) = undecided.filter(|_| self.verdict == Verdict::Holds) {
            self.verdict = Verdict::Incomplete;
            self.incomplete = Some(Incomplete {
                in_goals: true,
                holds_to_term: None,
                ..why
            });
        }
        if self.verdict == Verdict::Holds {
            self.never = super::never_happened(&self.resolved_spec, &self.coverage);
        }
        self.note_failure();
        if let Some(incomplete) = &mut self.incomplete {
            incomplete.after_seconds = usage.stopped_after.unwrap_or(usage.elapsed).as_secs_f64();
        }
    }

    /// Replays a saved trace as a regression test: it must break what its spec expects, and nothing
    /// else that its spec checks.
    pub(crate) fn record_replay(&mut self, model: &Model, saved: &Trace) {
        let actions = saved.moves();
        let replayed = model.replay(&actions);
        let steps_taken = replayed.steps.len();
        self.depth = steps_taken as u64;
        self.replay = Some(Replay {
            digest: files::digest(files::json(&actions)),
            steps_taken,
        });
        self.notes
            .extend(saved.parts_from(&replayed).map(|(_, how)| how));
        let expected = saved
            .spec
            .expect
            .violates
            .filter(|_| saved.violation.is_some());
        let expected = expected.map(|property| property.to_string());
        if let Some(violation) = &replayed.violation {
            self.ok = Some(&violation.property) == expected.as_ref();
            return self.record_violation(replayed);
        }

        self.incomplete = Some(Incomplete {
            reason: Reason::Replay,
            ..Incomplete::default()
        });
        self.unchecked_breach = Review::of(model, &actions).worst().cloned();
        if steps_taken < actions.len() && steps_taken == model.knows(&actions) {
            self.unmet.push(format!(
                "Step {} has an input that this protocol does not have, so the rest tests nothing.",
                steps_taken + 1
            ));
        } else if steps_taken == 0 {
            self.unmet
                .push("The trace has no step that can be taken, so it tests nothing.".into());
        }
        self.unmet.extend(expected.map(|expected| {
            format!("The trace's spec expects {expected} to be violated, and it was not.")
        }));
        self.ok = self.unmet.is_empty();
    }

    pub(crate) fn record_violation(&mut self, trace: Trace) {
        self.verdict = Verdict::Violated;
        self.violation = trace.violation.clone().map(|violation| ReportedViolation {
            property: violation.property,
            detail: violation.detail,
            steps: trace.steps.len(),
            cause: first_broken_rule(&trace).filter(|_| trace.recording.is_none()),
            file: None,
            line: None,
            trace: None,
        });
        self.trace = Some(trace);
    }
}
