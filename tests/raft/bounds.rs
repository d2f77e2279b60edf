//! A bound cuts only the steps that pass it, and nothing is claimed from beyond it.

use std::collections::HashSet;

use itertools::Itertools;
use raftcheck::model::SearchEnd;
use raftcheck::trace::Trace;
use raftcheck_engine::Options;
use raftcheck_properties::{Role, View, What};
use raftcheck_raft::Timer;
use raftcheck_spec::{Spec, Terms};
use raftcheck_system::numbering;

use crate::faults::sized_specs;
use crate::twins::{broken, options, run};
use crate::{raft, search, tampered, verdict};

fn counterexample(spec: &Spec) -> Trace {
    match search(spec, &Options::default()) {
        SearchEnd::Found(trace) => *trace,
        _ => panic!("{:?} must be violated", spec.title),
    }
}

/// The trace's spec, with the least bounds that its run stays inside.
fn tightened(trace: &Trace) -> Spec {
    let mut spec = trace.spec.clone();
    let views = || trace.steps.iter().map(|step| &step.view);
    let most = |measure: fn(&View) -> usize| views().map(measure).max().unwrap_or(0) as u8;
    let stood = trace
        .steps
        .iter()
        .filter(|step| matches!(step.view.role, Role::Candidate | Role::Leader));
    let stood: HashSet<_> = stood.map(|step| (step.view.term, step.server)).collect();
    let wipes = trace
        .steps
        .iter()
        .filter(|step| step.cause.what == What::Wipe)
        .count();
    let bounds = &mut spec.bounds;
    bounds.terms = Terms::UpTo(
        most(|view| numbering::number(view.term).into())
            .max(1)
            .into(),
    );
    bounds.entries = most(|view| {
        view.log.compacted().count()
            + view
                .log
                .entries
                .iter()
                .filter(|entry| entry.config().is_none())
                .count()
    });
    bounds.candidates = stood
        .iter()
        .map(|(term, _)| term)
        .counts()
        .into_values()
        .max()
        .map(|most| most as u8);
    bounds.leases = most(|view| view.lease.map_or(1, |lease| lease.round.into())).max(1);
    bounds.wipes = bounds.wipes.min(wipes as u8);
    spec
}

#[test]
fn a_violation_found_at_larger_bounds_is_found_at_the_least_that_hold_its_run() {
    let small = sized_specs().filter(|(spec, states)| {
        *states < 3_000
            && !spec.has_clients()
            && spec.bounds.walks.is_none()
            && spec
                .expect
                .violates
                .is_some_and(|property| property.is_safety())
    });
    let pre_vote =
        "protocol.pre-vote=true protocol.faults=[prevote-clears-vote] failures.crashes=false";
    let mut compared = 0;
    for mut spec in small
        .map(|(spec, _)| spec)
        .chain([raft(3, 1, 0, pre_vote).spec])
    {
        if let Terms::UpTo(terms) = &mut spec.bounds.terms {
            *terms += 1;
        }
        spec.bounds.entries += 1;
        let found = counterexample(&spec);
        let tight = tightened(&found);
        if tight.validate().is_ok() {
            let expected = found.violation.map(|violation| violation.property);
            assert_eq!(
                verdict(&tight, &Options::default()),
                expected,
                "{}",
                tight.in_words()
            );
            compared += 1;
        }
    }
    assert!(compared >= 25, "{compared}");
}

#[test]
fn a_timeout_that_raises_no_term_is_taken_in_the_top_term() {
    let cluster = raft(
        3,
        1,
        0,
        "protocol.pre-vote=true protocol.faults=[prevote-clears-vote] failures.crashes=false",
    );
    for options in [Options::default(), options(&[])] {
        assert_eq!(broken(&run(&cluster, &options)), Some("election-safety"));
    }
}

#[test]
fn a_timeout_that_panics_in_the_top_term_is_found_with_terms_closed() {
    let cluster = tampered(raft(3, 1, 0, ""), |step| {
        assert!(
            !matches!(step.timer(), Some(Timer::Election(_))) || step.before.voted_for.is_none()
        );
    });
    for options in [Options::default(), options(&[])] {
        assert_eq!(broken(&run(&cluster, &options)), Some("no-panic"));
    }
}

#[test]
fn a_proposal_that_adds_no_entry_is_taken_with_a_full_log() {
    // A leader replaces its last entry by the next proposal.
    let cluster = tampered(
        raft(2, 1, 1, "bounds.values=2 properties=[leader-append-only]"),
        |step| {
            if matches!(step.timer(), Some(Timer::Propose(_))) && step.after.log.entries.len() == 2
            {
                step.after.log.entries.remove(0);
            }
        },
    );
    assert_eq!(
        broken(&run(&cluster, &Options::default())),
        Some("leader-append-only")
    );
}

#[test]
fn a_server_that_stands_twice_in_one_term_is_one_candidate() {
    // It is heard before its term is on disk, so it can win term 1, lose that term, and win it again.
    let cluster = crate::edited(
        raft(
            3,
            1,
            1,
            "protocol.disk=queued bounds.candidates=1 bounds.values=2 properties=[log-matching]",
        ),
        |faulty| {
            faulty.raft.rules.durable = |_| Default::default();
        },
    );
    let found = crate::counterexample(&cluster, &Options::default());
    assert!(!found.run.is_over_budget(), "{}", found.violation.detail);
}

#[test]
fn a_safety_bug_just_past_a_budget_is_reported_as_such() {
    // Each candidate wins alone, and only the second breaks anything.
    let cluster = raft(2, 1, 0, "cluster.election-quorum=1 bounds.candidates=1");
    for options in [Options::default(), options(&[])] {
        let found = crate::counterexample(&cluster, &options);
        assert_eq!(found.violation.property, "election-safety");
        assert!(
            found
                .violation
                .detail
                .ends_with("This run goes past bounds.candidates.")
        );
    }
}
