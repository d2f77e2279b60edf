//! Bugs that idle messages and symmetry would hide without their audits.

use itertools::Itertools;
use raftcheck_engine::{Options, Reduction, Verdict};
use raftcheck_system::{PANIC, ServerId};

use crate::systems::caller::{Bias, Caller};
use crate::systems::ladder::{Ladder, TOP};
use crate::systems::two_phase::{Bug, TwoPhase};
use crate::twins::{broken, run};

fn with(bug: Bug) -> raftcheck_engine::SearchOutcome<TwoPhase> {
    run(
        &TwoPhase {
            participants: 3,
            bug: Some(bug),
        },
        &Options::default(),
    )
}

#[test]
fn a_message_that_is_idle_now_and_harmful_later_is_kept() {
    let outcome = with(Bug::WakesLate);
    assert_eq!(broken(&outcome), Some("atomicity"));
    assert!(outcome.reductions.contains(&Reduction::IdleMessages));
}

#[test]
fn a_bug_behind_one_id_is_found() {
    let outcomes = [
        Bug::Fickle(1),
        Bug::Fickle(2),
        Bug::Fickle(3),
        Bug::SkipsLast,
    ]
    .map(with);
    assert!(
        outcomes
            .iter()
            .all(|outcome| broken(outcome) == Some("atomicity"))
    );
    // Sorting lets some of them through by luck. The rest are found only because the audit objects.
    let abandoned: Vec<_> = outcomes
        .iter()
        .flat_map(|outcome| &outcome.abandoned)
        .collect();
    assert!(!abandoned.is_empty());
    assert!(abandoned.iter().all(|gone| gone.reduction == Reduction::Symmetry && gone.reason.contains("swap names")));
}

fn under_each_choice(bias: Bias) -> impl Iterator<Item = raftcheck_engine::SearchOutcome<Caller>> {
    let choices = ServerId::all(4).permutations(3).cartesian_product(0..2);
    choices.map(move |(names, salt)| {
        run(
            &Caller {
                bias,
                names: Some(names),
                salt,
            },
            &Options::default(),
        )
    })
}

#[test]
fn an_answer_that_differs_under_any_one_choice_of_names_is_noticed() {
    for bias in [
        Bias::Step,
        Bias::Call,
        Bias::Timers,
        Bias::Facts,
        Bias::Ruling,
        Bias::History,
    ] {
        for outcome in under_each_choice(bias) {
            let [gone] = &outcome.abandoned[..] else {
                panic!("{bias:?} went unnoticed")
            };
            assert!(gone.reason.ends_with("swap names"), "{}", gone.reason);
        }
        assert!(
            run(
                &Caller {
                    bias,
                    names: None,
                    salt: 0
                },
                &Options::default()
            )
            .abandoned
            .is_empty()
        );
    }
}

#[test]
fn a_violation_under_any_one_choice_of_names_is_found() {
    for bias in [
        Bias::Invariant,
        Bias::Seats,
        Bias::LateAnswer,
        Bias::Forgets,
    ] {
        assert!(
            under_each_choice(bias).all(|outcome| broken(&outcome) == Some("good")),
            "{bias:?}"
        );
    }
}

#[test]
fn a_late_question_is_audited_though_it_is_like_an_early_one() {
    for rungs in [TOP, 1, 0].into_iter().permutations(3) {
        let ladder = Ladder {
            bad: rungs.try_into().ok(),
            control: None,
        };
        assert_eq!(
            broken(&run(&ladder, &Options::default())),
            Some("good"),
            "{:?}",
            ladder.bad
        );
    }
}

#[test]
fn a_dropped_message_keeps_its_sender_as_it_is_followed() {
    for salt in 0..20 {
        let outcome = run(
            &Caller {
                bias: Bias::LateAnswer,
                names: None,
                salt,
            },
            &Options::default(),
        );
        assert_eq!(
            (broken(&outcome), outcome.abandoned.len()),
            (Some("good"), 0)
        );
    }
}

#[test]
fn a_panic_is_a_violation_with_its_message_and_its_run() {
    let Verdict::Violated(found) = with(Bug::Panics).verdict else {
        panic!("it must be violated")
    };
    assert_eq!(found.violation.property, PANIC);
    assert!(found.violation.detail.contains("everyone prepared (at "));
    assert_eq!(found.run.steps.len(), 6);
}
