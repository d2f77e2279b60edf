//! Terms close with the features that cross them. Each condition for that has a bug behind it, which is still found.

use std::time::Duration;

use raftcheck_cluster::{Cluster, Replica};
use raftcheck_engine::checkpoint::Saving;
use raftcheck_engine::trace::Run;
use raftcheck_engine::{Control, Options, Reduction, SearchOutcome};
use raftcheck_faults::OpenStep;
use raftcheck_properties::Index;
use raftcheck_raft::{Body, Message, Packet, Role, Rules};
use raftcheck_system::{Input, ServerId};

use crate::twins::broken;
use crate::{checked, edited, raft, tampered};

const ANY: &str = "unbounded";

fn outcome(cluster: &Cluster) -> SearchOutcome<Cluster> {
    checked(cluster, &Options::default())
}

/// The search finds that `property` breaks, and only since the audit of `condition` has failed.
#[track_caller]
fn assert_found_behind(cluster: Cluster, condition: &str, property: &str) {
    let outcome = outcome(&cluster);
    assert_eq!(broken(&outcome), Some(property));
    let reasons: Vec<_> = outcome.abandoned.iter().map(|gone| &gone.reason).collect();
    assert!(
        reasons.iter().any(|reason| reason.starts_with(condition)),
        "{reasons:?}"
    );
}

/// The search finds that `property` breaks, by way of what it has assumed, and with terms still closed.
#[track_caller]
fn assert_found_closed(cluster: Cluster, property: &str) {
    let outcome = outcome(&cluster);
    assert_eq!(
        (broken(&outcome), &outcome.abandoned[..]),
        (Some(property), &[][..])
    );
    assert!(outcome.has_assumed && outcome.reductions.contains(&Reduction::OneTermAtATime));
}

/// The message that a step is given, whatever its term.
fn given<'a>(step: &OpenStep<'a>) -> Option<&'a Message> {
    match step.input {
        Input::Deliver {
            message: Packet::Peer(message),
            ..
        } => Some(message),
        _ => None,
    }
}

#[test]
fn correct_raft_holds_for_any_number_of_terms_with_each_feature() {
    for features in [
        "protocol.pre-vote=true protocol.sticky-leader=true protocol.transfer=true protocol.stale-requests=reject",
        "protocol.disk=queued",
        "bounds.writes=1 bounds.reads=1",
        "bounds.writes=1 bounds.reads=1 protocol.reads=follower",
        "bounds.writes=1 bounds.reads=1 protocol.reads=log",
        "bounds.writes=1 bounds.reads=1 protocol.reads=stale",
    ] {
        let outcome = outcome(&raft(3, ANY, 1, features));
        assert_eq!(
            (broken(&outcome), &outcome.abandoned[..]),
            (None, &[][..]),
            "{features}"
        );
    }
}

#[test]
fn a_search_that_has_learnt_what_crosses_terms_resumes() {
    let settings =
        "protocol.pre-vote=true protocol.stale-requests=reject bounds.writes=1 bounds.reads=1";
    let cluster = raft(2, ANY, 2, settings);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("checkpoint");
    let saving = Saving {
        path: path.clone(),
        label: String::new(),
        every: Duration::ZERO,
    };
    let whole = checked(
        &cluster,
        &Options {
            saving: Some(saving),
            ..Options::default()
        },
    );
    let control = Control::default();
    let options = Options {
        resume: Some(path),
        ..Options::default()
    };
    let resumed = raftcheck_search::check(&cluster, &Run::new(&cluster), &options, &control);
    assert_eq!((broken(&resumed), resumed.counts), (None, whole.counts));
    assert!(resumed.has_assumed && control.progress().resumed_states > whole.counts.states / 2);
}

#[test]
fn a_message_of_a_later_term_changes_its_recipient() {
    let cluster = tampered(raft(3, ANY, 0, "protocol.pre-vote=true"), |step| {
        if given(step).is_some_and(|message| {
            matches!(message.body, Body::RequestPreVote { .. }) && message.term > step.before.term
        }) {
            step.after.voted_for = None;
        }
    });
    assert_eq!(broken(&outcome(&cluster)), Some("election-safety"));
}

#[test]
fn a_rejection_of_a_stale_request_harms_a_current_leader() {
    // Only an append of an earlier term is ever rejected at index 0.
    let harmed = |features| {
        tampered(raft(3, ANY, 1, features), |step| {
            if let Some((
                _,
                Body::Rejected {
                    prev: Index::ZERO, ..
                },
            )) = step.heard()
                && step.after.is_leader()
                && step.after.commit == Index::ZERO
            {
                step.after.log.truncate(Index::ZERO);
            }
        })
    };
    assert_eq!(
        broken(&outcome(&harmed("protocol.stale-requests=ignore"))),
        None
    );
    assert_found_closed(
        harmed("protocol.stale-requests=reject"),
        "leader-append-only",
    );
}

#[test]
fn a_stale_append_leaves_its_entries() {
    let cluster = edited(raft(3, ANY, 1, "protocol.appends=whole-log"), |faulty| {
        faulty.raft.rules.is_stale = |server, message| {
            !matches!(message.body, Body::Append(_)) && (Rules::CORRECT.is_stale)(server, message)
        }
    });
    assert!(broken(&outcome(&cluster)).is_some());
}

#[test]
fn a_reply_is_sent_before_its_term_is_on_disk() {
    // With one candidate a term no vote is cast twice. The voter must crash, and help the old leader commit.
    let settings = "protocol.disk=queued bounds.unflushed=1 bounds.candidates=1 bounds.tell-commit=false \
                    protocol.appends=whole-log properties=[leader-completeness]";
    let cluster = edited(raft(3, ANY, 1, settings), |faulty| {
        faulty.raft.rules.waits_for_disk =
            |body| !matches!(body, Body::Vote { .. }) && (Rules::CORRECT.waits_for_disk)(body)
    });
    assert_found_behind(
        cluster,
        "a server must not be heard from in a term that a crash can lose",
        "leader-completeness",
    );
}

#[test]
fn a_server_speaks_in_its_old_term_as_it_leaves_it() {
    let cluster = tampered(raft(3, ANY, 0, ""), |step| {
        if step.before.is_leader() && step.after.term > step.before.term {
            let vote = Message {
                term: step.before.term,
                incarnations: Default::default(),
                body: Body::Vote { granted: true },
            };
            let others = ServerId::all(3).filter(|&other| other != step.id);
            step.sent
                .extend(others.map(|other| (other, Packet::Peer(vote.clone()))));
        }
    });
    assert_found_behind(
        cluster,
        "a server must be able to finish or lose its writes",
        "election-safety",
    );
}

#[test]
fn a_step_in_a_term_that_a_crash_can_lose_is_remembered() {
    // It takes its entries to be committed, but only until its new term is on disk.
    let settings = "protocol.disk=queued bounds.unflushed=1 bounds.candidates=1 protocol.appends=whole-log \
                    properties=[state-machine-safety]";
    let cluster = tampered(raft(2, 2, 1, settings), |step| {
        let is_unflushed = step.raft.term_on_disk(&step.after) < step.after.term;
        if is_unflushed && step.after.role == Role::Follower {
            step.after.commit = step.after.log.last_index();
        }
    });
    let reasons = outcome(&cluster).abandoned;
    assert!(
        reasons[0]
            .reason
            .ends_with("the properties remember a step that one takes there"),
        "{reasons:?}"
    );
}

#[test]
fn without_crashes_nothing_else_keeps_an_unflushed_disk_as_it_is() {
    let outcome = outcome(&raft(
        2,
        2,
        1,
        "protocol.disk=queued failures.crashes=false",
    ));
    assert_eq!(broken(&outcome), None);
    assert!(
        outcome.abandoned[0]
            .reason
            .starts_with("closing must neither"),
        "{:?}",
        outcome.abandoned
    );
}

#[test]
fn a_lost_disk_keeps_terms_open() {
    let outcome = outcome(&raft(2, 2, 1, "bounds.wipes=1"));
    assert_eq!(broken(&outcome), None);
    assert!(
        outcome.abandoned[0].reason.contains("bounds.wipes"),
        "{:?}",
        outcome.abandoned
    );
}

#[test]
fn a_read_is_outdated_in_a_later_term() {
    for mode in ["read-index", "follower"] {
        let settings = format!(
            "bounds.writes=1 bounds.reads=1 protocol.reads={mode} protocol.faults=[read-without-quorum-check]"
        );
        assert_found_closed(raft(3, ANY, 2, &settings), "linearizability");
    }
}

#[test]
fn joint_consensus_with_snapshots_and_a_read_shows_a_lost_vote_and_an_unconfirmed_read() {
    for (fault, property) in [
        ("vote-not-durable", "election-safety"),
        ("read-without-quorum-check", "linearizability"),
    ] {
        let settings = format!(
            "cluster.voters=[A,B] cluster.changes=[{{voters=['B','C']}}] protocol.snapshots=true \
             bounds.writes=1 bounds.reads=1 protocol.faults=[{fault}]"
        );
        assert_found_closed(raft(3, ANY, 1, &settings), property);
    }
}

#[test]
fn a_read_is_outdated_in_an_earlier_term() {
    let settings = "bounds.writes=1 bounds.reads=1 protocol.faults=[read-before-own-term-commit]";
    assert_found_closed(raft(3, ANY, 1, settings), "linearizability");
}

#[test]
fn a_confirmation_is_reused() {
    let settings = "bounds.writes=1 bounds.reads=2 bounds.candidates=1 bounds.tell-commit=false clients.give-up=false \
                    protocol.appends=whole-log protocol.faults=[read-context-reused] failures.crashes=false";
    assert_eq!(
        broken(&outcome(&raft(3, ANY, 2, settings))),
        Some("linearizability")
    );
}

#[test]
fn an_answer_comes_from_no_committed_entry() {
    let settings = "bounds.writes=1 bounds.reads=1 protocol.faults=[reply-before-commit]";
    assert_eq!(
        broken(&outcome(&raft(3, ANY, 1, settings))),
        Some("linearizability")
    );
}

#[test]
fn a_leader_appends_a_request_that_it_has_not_got() {
    let settings = "bounds.writes=1 protocol.faults=[command-buffer-reused]";
    assert_found_closed(raft(3, ANY, 1, settings), "validity");
}
