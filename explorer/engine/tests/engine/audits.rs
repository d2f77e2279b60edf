//! Bugs that idle messages and symmetry would hide without their audits.

use raftcheck_engine::{Options, Reduction, Verdict};
use raftcheck_system::PANIC;

use crate::systems::two_phase::{Bug, TwoPhase};
use crate::twins::{broken, run};

fn with(bug: Bug) -> raftcheck_engine::Outcome<TwoPhase> {
    run(&TwoPhase { participants: 3, bug: Some(bug) }, &Options::default())
}

#[test]
fn a_message_that_is_idle_now_and_harmful_later_is_kept() {
    let outcome = with(Bug::WakesLate);
    assert_eq!(broken(&outcome), Some("atomicity"));
    assert!(outcome.reductions.contains(&Reduction::IdleMessages));
}

#[test]
fn a_bug_behind_one_id_is_found() {
    let outcomes = [Bug::Fickle(1), Bug::Fickle(2), Bug::Fickle(3), Bug::SkipsLast].map(with);
    assert!(outcomes.iter().all(|outcome| broken(outcome) == Some("atomicity")));
    // Sorting lets some of them through by luck. The rest are found only because the audit objects.
    let abandoned: Vec<_> = outcomes.iter().flat_map(|outcome| &outcome.abandoned).collect();
    assert!(!abandoned.is_empty());
    assert!(abandoned.iter().all(|gone| gone.reduction == Reduction::Symmetry && gone.reason.contains("swap names")));
}

#[test]
fn a_panic_is_a_violation_with_its_message_and_its_run() {
    let Verdict::Violated(found) = with(Bug::Panics).verdict else { panic!("it must be violated") };
    assert_eq!(found.violation.property, PANIC);
    assert!(found.violation.detail.contains("everyone prepared (at "));
    assert_eq!(found.run.steps.len(), 6);
}
