//! The checks that no fault spec breaks can fail too.

use raftcheck_engine::{Options, Verdict};
use raftcheck_properties::{Command, Index, Key, Outcome, Payload};
use raftcheck_raft::protocol::Rules;
use raftcheck_raft::{Packet, Raft, Tamper};
use raftcheck_system::Term;

use crate::raft;
use crate::twins::{broken, run};

const WORKLOAD: &str = "bounds.writes=1 bounds.reads=1 protocol.reads=stale";

/// `property` holds, and with `tamper` breaks in these words.
#[track_caller]
fn assert_breaks(property: &str, more: &str, words: &str, tamper: Tamper) {
    let mut raft =
        raft(2, 2, 2, &format!("properties=[{property}] protocol.appends=whole-log {more}"));
    assert_eq!(broken(&run(&raft, &Options::default())), None);
    raft.tampers.push(tamper);
    let Verdict::Violated(found) = run(&raft, &Options::default()).verdict else {
        panic!("it must be violated")
    };
    assert_eq!(found.violation.property, property);
    assert!(found.violation.detail.contains(words), "{}", found.violation.detail);
}

#[test]
fn a_leader_that_removes_an_entry() {
    assert_breaks(
        "leader-append-only",
        "",
        "removed its own entry at index 1",
        |before, after, _| {
            if after.is_leader()
                && before.log.last_index() == Index(1)
                && after.log.last_index() == Index(2)
            {
                after.log.truncate(Index::ZERO);
            }
        },
    );
}

#[test]
fn a_term_that_goes_back() {
    assert_breaks(
        "monotonicity",
        "failures.crashes=false",
        "term went back from 1 to 0",
        |before, after, _| {
            if before.is_leader() && !after.is_leader() {
                after.term = Term::ZERO;
            }
        },
    );
}

#[test]
fn a_commit_index_that_goes_back() {
    assert_breaks("monotonicity", "", "commit index went back from 1 to 0", |before, after, _| {
        if after.term > before.term {
            after.commit = Index::ZERO;
        }
    });
}

#[test]
fn a_commit_index_past_the_log() {
    assert_breaks("state-machine-safety", "", "its log ends at index 0", |_, after, _| {
        after.commit = after.commit.max(Index(after.is_leader().into()));
    });
}

#[test]
fn a_replica_that_applies_differently() {
    assert_breaks(
        "state-machine-safety",
        WORKLOAD,
        "holds x=7, but the committed entries give x=",
        |before, after, _| {
            if after.applied > before.applied && !after.is_leader() {
                after.machine.values[Key(0)] = 7;
            }
        },
    );
}

#[test]
fn a_command_that_nobody_sent() {
    assert_breaks("validity", WORKLOAD, "put x=7), which no client sent", |_, after, _| {
        for entry in &mut after.log.entries {
            if let Payload::Request(request) = &mut entry.payload {
                request.command = Command::Put(Key(0), 7);
            }
        }
    });
}

#[test]
fn a_stale_read_of_what_is_not_committed() {
    assert_breaks("committed-reads", WORKLOAD, "read x = 2, which no prefix", |_, after, out| {
        let answers: Vec<_> = out
            .iter()
            .filter_map(|command| match command {
                stateright::actor::Command::Send(client, Packet::Answer(request, _)) => {
                    Some((*client, *request))
                }
                _ => None,
            })
            .collect();
        for (client, request) in answers
            .into_iter()
            .filter(|_| after.log.entries.iter().any(|entry| entry.request().is_some()))
        {
            out.send(client, Packet::Answer(request, Outcome::Value(2)));
        }
    });
}

#[test]
fn a_removed_leader_that_counts_itself() {
    let mut raft =
        raft(3, 1, 0, "cluster.changes=[{voters=['B','C']}] properties=[only-voters-count]");
    raft.rules.is_quorum = |config, size, votes| {
        if config.is_joint() {
            (Rules::CORRECT.is_quorum)(config, size, votes)
        } else {
            votes.len() >= 2
        }
    };
    assert_eq!(broken(&run(&raft, &Options::default())), Some("only-voters-count"));
}

#[test]
fn a_failed_assertion_in_a_handler() {
    let plain = raft(3, 2, 1, "");
    let raft = Raft {
        tampers: vec![|_, after, _| {
            assert!(after.commit == Index::ZERO, "committed in term {}", after.term)
        }],
        ..plain
    };
    let outcome = run(&raft, &Options::default());
    assert_eq!((broken(&outcome), &outcome.abandoned[..]), (Some("no-panic"), &[][..]));
}
