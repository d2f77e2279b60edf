//! Whether a result is what its spec expects.

use raftcheck_properties::and_list;

use serde::{Deserialize, Serialize};

use super::Report;
use crate::exit::Exit;

/// Why a result fails. The first is a bug in the protocol. The second may follow from a correct change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Failure {
    /// A property that should hold is broken, or a run does what the spec forbids.
    Violation,
    /// A milestone, a goal or an expected violation has gone, or the spec verifies less than its baseline.
    ChecksNeedUpdating,
}

impl Report {
    /// Whether faults can say what its verdict is worth. They cannot be planted in an adapter.
    pub fn may_test_strength(&self) -> bool {
        self.verdict == super::Verdict::Holds && self.resolved_spec.adapter.is_none()
    }

    /// Call this whenever `ok` may have changed.
    pub(crate) fn note_failure(&mut self) {
        let expect = &self.resolved_spec.expect;
        let expected = expect.violates.map(|property| property.to_string());
        let is_violation = self
            .violation
            .as_ref()
            .is_some_and(|found| Some(&found.property) != expected.as_ref())
            || expected.is_none()
                && self
                    .incomplete
                    .as_ref()
                    .is_some_and(|why| why.met_violation)
            || !expect.avoids.is_disjoint(&self.coverage.milestones);
        self.failure = match self.exit() {
            Exit::Failed if is_violation => Some(Failure::Violation),
            Exit::Failed => Some(Failure::ChecksNeedUpdating),
            _ => None,
        };
    }

    pub(super) fn compare_with_expectations(&mut self) {
        let expect = &self.resolved_spec.expect;
        let expected = expect.violates.map(|property| property.to_string());
        let broken = self.violation.as_ref().map(|found| found.property.clone());
        if let Some(expected) = expected
            .as_ref()
            .filter(|_| !self.was_stopped() && broken != expected)
        {
            self.unmet.push(format!(
                "The spec expects {expected} to be violated, and it was not."
            ));
        }
        let missed: Vec<_> = expect
            .reaches
            .difference(&self.coverage.milestones)
            .collect();
        if !missed.is_empty() && self.violation.is_none() && !self.was_stopped() {
            let words = format!(
                "The spec requires {}, which no run reached.",
                and_list(missed)
            );
            // How far walks get in a given time depends on the machine.
            if self.is_timed_simulation() {
                &mut self.notes
            } else {
                &mut self.unmet
            }
            .push(words);
        }
        let forbidden: Vec<_> = expect
            .avoids
            .intersection(&self.coverage.milestones)
            .collect();
        if !forbidden.is_empty() {
            self.unmet.push(format!(
                "The spec forbids {}, which a run reached. Make it a goal to see that run.",
                and_list(forbidden)
            ));
        }
        for goal in self.goals.iter().filter(|goal| goal.reached == Some(false)) {
            self.unmet
                .push(format!("No run reaches the goal: {}.", goal.goal));
        }
        self.ok = !self.is_unfinished() && broken == expected && self.unmet.is_empty();
    }

    /// Whether the search, or that for a goal, was stopped.
    pub fn is_unfinished(&self) -> bool {
        self.was_stopped() || self.goals.iter().any(|goal| goal.reached.is_none())
    }

    pub fn exit(&self) -> Exit {
        let met_violation = self
            .incomplete
            .as_ref()
            .is_some_and(|incomplete| incomplete.met_violation);
        if self.ok {
            Exit::Ok
        } else if self.is_unfinished() && self.unmet.is_empty() && !met_violation {
            Exit::Incomplete
        } else {
            Exit::Failed
        }
    }
}
