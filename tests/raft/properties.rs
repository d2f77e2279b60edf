//! The checks that no fault spec breaks can fail too.

use raftcheck_engine::Options;
use raftcheck_faults::{OpenStep, Tamper};
use raftcheck_properties::Index;
use raftcheck_raft::Rules;
use raftcheck_system::Term;

use crate::raft;
use crate::twins::{broken, run};

/// `property` holds, and with `tamper` breaks in these words.
#[track_caller]
fn assert_breaks(property: &str, more: &str, words: &str, tamper: Tamper) {
    let raft = raft(
        2,
        2,
        2,
        &format!("properties=[{property}] protocol.appends=whole-log {more}"),
    );
    assert_eq!(broken(&run(&raft, &Options::default())), None);
    let raft = crate::tampered(raft, tamper);
    let found = crate::counterexample(&raft, &Options::default());
    assert_eq!(found.violation.property, property);
    assert!(
        found.violation.detail.contains(words),
        "{}",
        found.violation.detail
    );
}

#[test]
fn a_term_that_goes_back() {
    assert_breaks(
        "monotonicity",
        "failures.crashes=false",
        "term went back from 1 to 0",
        |OpenStep { before, after, .. }| {
            if before.is_leader() && !after.is_leader() {
                after.term = Term::ZERO;
            }
        },
    );
}

#[test]
fn a_commit_index_that_goes_back() {
    assert_breaks(
        "monotonicity",
        "",
        "commit index went back from 1 to 0",
        |OpenStep { before, after, .. }| {
            if after.term > before.term {
                after.commit = Index::ZERO;
            }
        },
    );
}

#[test]
fn a_commit_index_past_the_log() {
    assert_breaks(
        "state-machine-safety",
        "",
        "its log ends at index 0",
        |OpenStep { after, .. }| {
            after.commit = after.commit.max(Index(after.is_leader().into()));
        },
    );
}

#[test]
fn a_removed_leader_that_counts_itself() {
    let raft = raft(
        3,
        1,
        0,
        "cluster.changes=[{voters=['B','C']}] properties=[only-voters-count]",
    );
    let raft = crate::edited(raft, |faulty| {
        faulty.raft.rules.is_quorum = |config, size, votes| {
            if config.is_joint() {
                (Rules::CORRECT.is_quorum)(config, size, votes)
            } else {
                votes.len() >= 2
            }
        }
    });
    assert_eq!(
        broken(&run(&raft, &Options::default())),
        Some("only-voters-count")
    );
}

#[test]
fn a_failed_assertion_in_a_handler() {
    let plain = raft(3, 2, 1, "");
    let raft = crate::tampered(plain, |OpenStep { after, .. }| {
        assert!(
            after.commit == Index::ZERO,
            "committed in term {}",
            after.term
        )
    });
    let outcome = run(&raft, &Options::default());
    assert_eq!(
        (broken(&outcome), &outcome.abandoned[..]),
        (Some("no-panic"), &[][..])
    );
}

#[test]
fn a_state_machine_that_runs_a_request_again_and_does_not_count_it() {
    let raft = raft(
        1,
        1,
        2,
        "properties=[at-most-once] bounds.writes=1 clients.commands=[add]",
    );
    assert_eq!(broken(&run(&raft, &Options::default())), None);
    let raft = crate::edited(raft, |faulty| {
        faulty.raft.rules.apply = |machine, payload| {
            let outcome = (Rules::CORRECT.apply)(machine, payload);
            machine.records.clear();
            machine.runs.clear();
            outcome
        }
    });
    assert_eq!(
        broken(&run(&raft, &Options::default())),
        Some("at-most-once")
    );
}
