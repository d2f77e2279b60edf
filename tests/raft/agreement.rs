//! Every way to search Raft gives what the naive search gives.

use std::sync::Arc;

use raftcheck_cluster::Cluster;
use raftcheck_engine::{Options, Reduction};
use raftcheck_raft::Rules;
use raftcheck_system::ServerId;

use crate::raft;
use crate::twins::{
    assert_engines_agree, assert_reductions_agree, assert_threads_agree, broken, naive, options,
    run,
};

/// Gives the number of states.
#[track_caller]
pub fn assert_all_agree(raft: Cluster) -> u64 {
    let twin = naive(&raft, 300_000).expect("small enough for a naive search");
    assert_reductions_agree(&raft, &twin);
    assert_threads_agree(&raft);
    assert_engines_agree(&Arc::new(raft), &twin);
    twin.counts.states
}

#[test]
fn on_correct_raft() {
    let counts = [
        raft(1, 3, 3, ""),
        raft(2, 2, 2, ""),
        raft(3, 1, 1, ""),
        raft(3, 2, 0, "bounds.candidates=1"),
        raft(2, 2, 2, "protocol.appends=any protocol.back-off=hint"),
    ];
    assert_eq!(
        counts.map(assert_all_agree),
        [112, 11_885, 35_769, 4_513, 21_709]
    );
}

#[test]
#[ignore = "it takes half a minute, so it runs nightly"]
fn on_larger_specs_of_correct_raft() {
    let counts = [
        raft(2, 2, 1, "protocol.stale-requests=reject bounds.values=2"),
        raft(
            3,
            1,
            2,
            "protocol.appends=whole-log bounds.tell-commit=false failures.crashes=false",
        ),
    ];
    assert_eq!(counts.map(assert_all_agree), [22_549, 56_705]);
}

#[test]
fn on_faulty_raft() {
    assert_all_agree(raft(3, 1, 0, "protocol.faults=[vote-not-durable]"));
    assert_all_agree(raft(3, 2, 0, "protocol.faults=[stale-term-vote-counted]"));
    assert_all_agree(raft(3, 1, 1, "protocol.faults=[truncate-without-conflict]"));
    assert_all_agree(raft(3, 1, 1, "cluster.commit-quorum=1"));
}

#[test]
fn threads_change_nothing_in_a_larger_search() {
    assert_threads_agree(&raft(3, "unbounded", 2, ""));
    assert_threads_agree(&raft(3, 4, 1, "protocol.faults=[commit-old-term-by-count]"));
}

#[test]
fn a_bug_behind_a_tie_break_on_ids_is_found() {
    // A voter gives up its vote for one rival, if it chose one other server.
    macro_rules! yields {
        ($($from:literal to $to:literal),*) => {[$(
            Rules {
                vote_is_free: |voter, candidate| {
                    (Rules::CORRECT.vote_is_free)(voter, candidate)
                        || (voter.voted_for, candidate, &voter.role) == (Some(ServerId($from)), ServerId($to), &raftcheck_raft::Role::Follower)
                },
                ..Rules::CORRECT
            }
        ),*]};
    }
    let mut saved_by_the_audit = 0;
    for rules in yields!(0 to 1, 1 to 0, 0 to 2, 2 to 0, 1 to 2, 2 to 1) {
        let raft = crate::edited(raft(3, 1, 0, ""), |faulty| faulty.raft.rules = rules);
        let outcome = run(&raft, &Options::default());
        assert_eq!(
            [broken(&outcome), broken(&run(&raft, &options(&[])))],
            [Some("election-safety"); 2]
        );
        saved_by_the_audit += outcome
            .abandoned
            .iter()
            .filter(|gone| gone.reduction == Reduction::Symmetry)
            .count();
    }
    assert!(saved_by_the_audit > 0);
}
