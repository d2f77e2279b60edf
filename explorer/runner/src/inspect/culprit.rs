//! The step to look at first: the one that broke one of Raft's rules, or else the one at which a fault acted.

use serde::Serialize;

use super::Inspection;
use super::following::Following;
use crate::conform::{BrokenRule, first_broken_rule};
use crate::model::Protocol;

#[derive(Clone, Serialize)]
pub(crate) struct Culprit {
    /// Steps count from 1.
    pub step: usize,
    /// A few words to put beside the step.
    pub mark: &'static str,
    /// What follows "Step 17" in a sentence.
    pub words: String,
}

impl Culprit {
    pub(super) fn of(protocol: &Protocol, run: &Inspection) -> Option<Self> {
        Self::of_rule(run).or_else(|| Self::of_fault(protocol, run))
    }

    fn of_rule(run: &Inspection) -> Option<Self> {
        let BrokenRule { step, rule, detail } = first_broken_rule(run.trace)?;
        (1..=run.trace.steps.len()).contains(&step).then(|| Self {
            step,
            mark: "breaks a rule",
            // The violation of a log is this very rule, and says the rest.
            words: match run.place(step) {
                Some(place) => format!("is the first to break a rule, at {place}."),
                None => format!("is the first to break a rule, {rule}: {detail}"),
            },
        })
    }

    /// No rule for single steps covers what only clients see, or progress.
    fn of_fault(protocol: &Protocol, run: &Inspection) -> Option<Self> {
        if !run
            .trace
            .spec
            .in_any_release(|protocol| !protocol.faults.is_empty())
            || run.review.worst().is_none()
        {
            return None;
        }
        let following = Following::of(protocol, run).ok()?;
        Some(Self {
            step: following.parting(run, &Inspection::of(protocol, &following.trace))?,
            mark: "the fault acts",
            words: "is the first that goes another way without the fault.".to_owned(),
        })
    }
}
