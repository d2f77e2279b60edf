//! Judging a step. Plain runs, simulation and the search all do it through [`judge`].

use serde::{Deserialize, Serialize};

use crate::ServerId;

/// What the monitor makes of an event. The engine uses it on ids, and then keeps no `Why`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Judgement<Monitor, Why = Violation> {
    Allowed(Monitor),
    /// An assumption rules the step out, so it cannot happen.
    Vetoed,
    Violated(Why),
    /// The step can happen and its state is judged, but the search goes no further.
    OverBudget(Monitor),
}

impl<Monitor, Why> Judgement<Monitor, Why> {
    /// The same judgement, with `convert` applied to its monitor.
    #[inline]
    pub fn map<New>(self, convert: impl FnOnce(Monitor) -> New) -> Judgement<New, Why> {
        match self {
            Self::Allowed(monitor) => Judgement::Allowed(convert(monitor)),
            Self::Vetoed => Judgement::Vetoed,
            Self::Violated(why) => Judgement::Violated(why),
            Self::OverBudget(monitor) => Judgement::OverBudget(convert(monitor)),
        }
    }
}

/// How a step that can happen stands with the properties and the budgets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepStatus<Why = Violation> {
    Fine,
    OverBudget,
    Violated(Why),
}

/// A broken property.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Violation {
    pub property: String,
    /// One sentence on what is wrong.
    pub detail: String,
    pub blame: Vec<Blame>,
}

/// An actor that a violation is about, or a place in its log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blame {
    pub server: ServerId,
    pub index: Option<u8>,
}

/// Judges a step from a state whose invariant holds. Gives the next monitor and the step's status, or
/// `None` if the step is vetoed.
///
/// `observed` is the judgement of the step's event by `monitor`, if it has an event. The `invariant` of the
/// next state is asked for only if the monitor has changed or the facts may have. It is asked past a
/// budget too, so that a budget never hides a violation.
#[inline(always)]
pub fn judge<Monitor: Clone + PartialEq, Why>(
    monitor: &Monitor,
    observed: Option<Judgement<Monitor, Why>>,
    facts_may_differ: bool,
    invariant: impl FnOnce(&Monitor) -> Result<(), Why>,
) -> Option<(Monitor, StepStatus<Why>)> {
    let (next, status) = match observed {
        None => (monitor.clone(), StepStatus::Fine),
        Some(Judgement::Allowed(next)) => (next, StepStatus::Fine),
        Some(Judgement::OverBudget(next)) => (next, StepStatus::OverBudget),
        Some(Judgement::Violated(why)) => {
            return Some((monitor.clone(), StepStatus::Violated(why)));
        }
        Some(Judgement::Vetoed) => return None,
    };
    if (facts_may_differ || next != *monitor)
        && let Err(why) = invariant(&next)
    {
        return Some((next, StepStatus::Violated(why)));
    }
    Some((next, status))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The invariant is that the monitor is even.
    fn judged(observed: Option<Judgement<u8, &str>>) -> Option<(u8, StepStatus<&str>)> {
        judge(&0, observed, false, |next| {
            if next % 2 == 0 { Ok(()) } else { Err("odd") }
        })
    }

    #[test]
    fn the_monitor_judges_first_and_a_budget_hides_no_violation() {
        use StepStatus::{Fine, OverBudget, Violated};
        assert_eq!(judged(Some(Judgement::Vetoed)), None);
        assert_eq!(
            judged(Some(Judgement::Violated("event"))),
            Some((0, Violated("event")))
        );
        assert_eq!(judged(Some(Judgement::Allowed(2))), Some((2, Fine)));
        assert_eq!(
            judged(Some(Judgement::Allowed(1))),
            Some((1, Violated("odd")))
        );
        assert_eq!(
            judged(Some(Judgement::OverBudget(2))),
            Some((2, OverBudget))
        );
        assert_eq!(
            judged(Some(Judgement::OverBudget(1))),
            Some((1, Violated("odd")))
        );
    }

    #[test]
    fn without_an_event_the_invariant_is_asked_only_if_the_facts_may_differ() {
        let judged = |facts_may_differ| judge(&0, None, facts_may_differ, |_| Err("asked"));
        assert_eq!(judged(false), Some((0, StepStatus::Fine)));
        assert_eq!(judged(true), Some((0, StepStatus::Violated("asked"))));
    }
}
