//! Exploring one term at a time loses no outcome and invents none.

use std::collections::BTreeSet;

use itertools::{Itertools, iproduct};
use raftcheck_cluster::Cluster;
use raftcheck_engine::{Options, Reduction};
use raftcheck_properties::Observed;
use raftcheck_properties::{Entry, Index};
use raftcheck_spec::Fault;
use raftcheck_system::{Renaming, numbering};

use crate::raft;
use crate::twins::{broken, options, run};

const CORE_FAULTS: [Fault; 6] = [
    Fault::StaleTermVoteCounted,
    Fault::DuplicateVoteCounted,
    Fault::VoteNotDurable,
    Fault::TruncateWithoutConflict,
    Fault::FollowerCommitPastVerifiedPrefix,
    Fault::CommitOldTermByCount,
];

/// The servers' logs and commit indexes, in no order.
type Logs = Vec<(Vec<Entry>, Index)>;

fn closed() -> Options {
    options(&Reduction::ALL)
}

fn open() -> Options {
    options(&[Reduction::IdleMessages, Reduction::Symmetry])
}

/// Every outcome, found with no property checked so that a violation does not end the search.
fn outcomes(raft: &Cluster, options: &Options) -> BTreeSet<Logs> {
    let mut unjudged = raft.clone();
    unjudged.judge.properties.clear();
    let outcome = run(&unjudged, options);
    assert_eq!(broken(&outcome), None);
    assert_eq!(
        outcome.reductions, options.reductions,
        "{:?}",
        outcome.abandoned
    );
    let logs = |servers: &Vec<_>| {
        servers
            .iter()
            .map(|server| raft.view(server))
            .map(|view| (view.log.entries, view.commit))
            .sorted()
            .collect()
    };
    outcome.census.iter().map(logs).collect()
}

fn renumbered(outcomes: BTreeSet<Logs>) -> BTreeSet<Logs> {
    let by_rank = |logs: Logs| {
        let terms = numbering::numbers_in(&logs)
            .into_iter()
            .unique()
            .collect_vec();
        let rank = |term: u16| terms.iter().filter(|&&other| other <= term).count() as u16;
        Renaming::terms(&(0..=20).map(rank).collect_vec()).of(&logs)
    };
    outcomes.into_iter().map(by_rank).collect()
}

fn assert_closing_agrees(servers: u8, terms: u16, entries: u8, limits: &str) {
    for (crashes, fault) in iproduct!(
        [true, false],
        CORE_FAULTS.map(Some).into_iter().chain([None])
    ) {
        if !crashes && fault == Some(Fault::VoteNotDurable) {
            continue;
        }
        let case = format!(
            "{limits} failures.crashes={crashes} protocol.faults=[{}]",
            fault.iter().join("")
        );
        let bounded = raft(servers, terms, entries, &case);
        let [with, without] =
            [closed(), open()].map(|options| broken(&run(&bounded, &options)).is_some());
        assert_eq!(with, without, "{case}");
        let reached = outcomes(&bounded, &open());
        let when_closed = outcomes(&bounded, &closed());
        // A stale vote that counts is assumed to be there, whether or not it was sent.
        let may_invent = fault == Some(Fault::StaleTermVoteCounted);
        assert!(
            when_closed == reached || may_invent && when_closed.is_superset(&reached),
            "{case}"
        );
        let unbounded = outcomes(&raft(servers, "unbounded", entries, &case), &closed());
        assert!(
            renumbered(reached).is_subset(&renumbered(unbounded)),
            "{case}"
        );
    }
}

#[test]
fn on_two_servers_and_four_terms() {
    assert_closing_agrees(2, 4, 2, "");
}

#[test]
fn on_three_servers_and_two_entries() {
    assert_closing_agrees(3, 2, 2, "bounds.candidates=1");
}

#[test]
fn on_three_servers_and_split_votes() {
    assert_closing_agrees(3, 3, 1, "protocol.appends=whole-log");
}

#[test]
#[ignore = "it takes half a minute, so it runs nightly"]
fn on_three_servers_and_four_terms() {
    assert_closing_agrees(3, 4, 1, "bounds.candidates=1 protocol.appends=whole-log");
}

#[test]
#[ignore = "it takes half a minute, so it runs nightly"]
fn on_four_servers_and_three_terms() {
    assert_closing_agrees(4, 3, 1, "bounds.candidates=1 protocol.appends=whole-log");
}
