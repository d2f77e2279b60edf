//! Each audited condition for closing terms, with a bug behind it.

use raftcheck_engine::{Incomplete, Options, Reduction, Verdict};

use crate::systems::ballot::{Ballot, Flaw};
use crate::systems::herald::Herald;
use crate::twins::{broken, naive, run};

fn deep() -> Options {
    Options {
        fallback_terms: 5,
        ..Options::default()
    }
}

/// The bug is real, and is found although `condition` fails, under each of the `bounds`.
#[track_caller]
fn assert_found_under(flaw: Flaw, condition: &str, bounds: &[Option<u16>]) {
    assert!(
        naive(
            &Ballot {
                flaw: Some(flaw),
                terms: Some(5)
            },
            usize::MAX
        )
        .unwrap()
        .violation
        .is_some()
    );
    let mut eager = deep();
    eager.reductions.remove(&Reduction::LazyActors);
    for (&terms, options) in itertools::iproduct!(bounds, [deep(), eager]) {
        let outcome = run(
            &Ballot {
                flaw: Some(flaw),
                terms,
            },
            &options,
        );
        assert_eq!(broken(&outcome), Some("good"));
        // The audit ran only because the search with closed terms met no violation.
        let [gone] = &outcome.abandoned[..] else {
            panic!("{:?}", outcome.abandoned)
        };
        assert_eq!(gone.reduction, Reduction::OneTermAtATime);
        assert!(gone.reason.starts_with(condition), "{}", gone.reason);
    }
}

#[track_caller]
fn assert_found(flaw: Flaw, condition: &str) {
    assert_found_under(flaw, condition, &[Some(5), None]);
}

#[test]
fn without_a_flaw_it_holds_for_any_number_of_terms() {
    let outcome = run(
        &Ballot {
            flaw: None,
            terms: None,
        },
        &deep(),
    );
    assert_eq!(broken(&outcome), None);
    assert!(outcome.reductions.contains(&Reduction::OneTermAtATime));
}

/// The bug is real and needs a message to cross terms. The search learns that, and finds it with terms closed.
#[track_caller]
fn assert_found_across(flaw: Flaw) {
    let ballot = |terms| Ballot {
        flaw: Some(flaw),
        terms,
    };
    assert!(
        naive(&ballot(Some(5)), usize::MAX)
            .unwrap()
            .violation
            .is_some()
    );
    for terms in [Some(5), None] {
        let outcome = run(&ballot(terms), &deep());
        assert_eq!(
            (broken(&outcome), outcome.has_assumed),
            (Some("good"), true),
            "{:?}",
            outcome.abandoned
        );
    }
}

#[test]
fn a_message_that_acts_from_a_lower_term_is_offered() {
    assert_found_across(Flaw::HeedsLower);
}

#[test]
fn a_message_must_not_need_a_term_between_those_that_a_server_knows() {
    assert_found(
        Flaw::HeedsBetween,
        "a message from another term must do no more",
    );
}

#[test]
fn an_early_state_is_tried_against_a_late_message() {
    assert_eq!(broken(&run(&Herald, &Options::default())), Some("good"));
}

#[test]
fn a_message_that_acts_without_its_term_being_entered_is_ambient() {
    let ballot = Ballot {
        flaw: Some(Flaw::StaysBehind),
        terms: None,
    };
    assert_eq!(broken(&run(&ballot, &deep())), Some("good"));
}

#[test]
fn a_higher_term_must_see_only_the_closed_form() {
    assert_found(
        Flaw::RemembersCalling,
        "a step into a higher term must not depend on what closing forgets",
    );
}

#[test]
fn a_timeout_must_see_only_the_closed_form() {
    assert_found(
        Flaw::TimeoutRemembers,
        "a step into a higher term must not depend on what closing forgets",
    );
    assert_found(
        Flaw::CallerOnlyTimeout,
        "a step into a higher term must not depend on what closing forgets",
    );
}

#[test]
fn a_term_must_not_fall() {
    assert_found(
        Flaw::TermFalls,
        "a term that has reached the disk must stay there",
    );
}

#[test]
fn a_message_that_carries_another_term_is_ambient() {
    assert_found_across(Flaw::SendsOldTerm);
}

#[test]
fn the_invariant_must_read_nothing_that_closing_forgets() {
    assert_found(
        Flaw::InvariantReadsRole,
        "closing must neither raise a term nor change what the invariant reads",
    );
}

#[test]
fn every_term_of_the_first_state_is_open() {
    let outcome = run(
        &Ballot {
            flaw: Some(Flaw::StartsAhead),
            terms: None,
        },
        &deep(),
    );
    assert_eq!(
        (broken(&outcome), &outcome.abandoned[..]),
        (Some("good"), &[][..])
    );
}

#[test]
fn terms_must_only_be_compared() {
    // Under a bound nothing is renumbered, so this bug is not hidden there.
    assert_found_under(Flaw::CountsTerms, "terms may only be compared", &[None]);
}

#[test]
fn renumbering_must_reach_every_term() {
    assert_found_under(
        Flaw::RenameMissesTerm,
        "renumbering must reach every term",
        &[None],
    );
}

#[test]
fn unbounded_terms_never_hold_without_closing() {
    let cases = [
        (Flaw::CountsTerms, "terms may only be compared"),
        (Flaw::ClosedFormDoesMore, "a violation must replay"),
    ];
    for (flaw, condition) in cases {
        let outcome = run(
            &Ballot {
                flaw: Some(flaw),
                terms: None,
            },
            &Options {
                fallback_terms: 4,
                ..deep()
            },
        );
        assert!(
            matches!(
                outcome.verdict,
                Verdict::Incomplete(Incomplete {
                    stop: None,
                    holds_to_term: Some(4)
                })
            ),
            "{flaw:?}"
        );
        assert!(
            outcome.abandoned[0].reason.starts_with(condition),
            "{}",
            outcome.abandoned[0].reason
        );
    }
}
