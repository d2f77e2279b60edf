//! The properties that rest on timing.

use raftcheck_engine::{Options, Verdict};
use raftcheck_properties::Index;
use raftcheck_raft::Raft;
use raftcheck_raft::protocol::{Body, Server, Timer};

use crate::agreement::assert_all_agree;
use crate::twins::{options, run};
use crate::{raft, verdict};

const PROGRESS: &str = "properties=[progress] bounds.candidates=1";
const CHAIN: &str = "properties=[leader-stability] protocol.stale-requests=reject failures.partition=[['A','B'],['B','C']]";

#[test]
fn reductions_and_engines_agree_on_progress() {
    assert_all_agree(raft(3, 1, 1, PROGRESS));
    assert_all_agree(raft(2, 2, 1, &format!("{PROGRESS} protocol.snapshots=true")));
    assert_all_agree(raft(
        3,
        1,
        0,
        &format!(
            "{PROGRESS} cluster.changes=[{{voters=['B','C']}}] protocol.appends=whole-log bounds.tell-commit=false"
        ),
    ));
    assert_all_agree(raft(3, 1, 1, &format!("{PROGRESS} protocol.faults=[leader-never-resends]")));
    let learner = "cluster.learners=[C] cluster.changes=[{add='C'}] protocol.membership=single-server bounds.tell-commit=false";
    assert_all_agree(raft(3, 1, 1, &format!("{PROGRESS} {learner}")));
}

#[test]
fn every_feature_recovers() {
    for feature in [
        "protocol.pre-vote=true protocol.sticky-leader=true protocol.stale-requests=reject",
        "protocol.transfer=true",
        "protocol.disk=queued",
        "protocol.appends=any protocol.back-off=hint",
        "protocol.reads=lease protocol.clocks=bounded-drift bounds.reads=1",
        "bounds.wipes=1",
        "cluster.voters=[A] cluster.changes=[{voters=['A','B']}] protocol.take-effect=on-apply protocol.apply=lagging",
    ] {
        assert_eq!(
            verdict(&raft(2, 2, 1, &format!("{PROGRESS} {feature}")).spec, &Options::default()),
            None,
            "{feature}"
        );
    }
}

#[test]
fn a_leader_that_needs_a_new_election_is_stuck() {
    // It never finishes a change in the term in which it began it, though a later leader would.
    let raft = Raft {
        tampers: vec![|step| {
            let began = step
                .before
                .log
                .entries
                .iter()
                .any(|entry| entry.config().is_some() && entry.term == step.before.term);
            if step.timer() == Some(Timer::FinishChange) && began {
                (step.after, step.sent) = (step.before.clone(), Vec::new());
            }
        }],
        ..raft(
            2,
            1,
            0,
            &format!("{PROGRESS} cluster.voters=[A] cluster.changes=[{{voters=['A','B']}}]"),
        )
    };
    let Verdict::Violated(found) = run(&raft, &Options::default()).verdict else {
        panic!("it must be violated")
    };
    assert!(found.violation.detail.contains("under their leader A"), "{}", found.violation.detail);
}

#[test]
fn all_can_be_stuck_though_any_two_recover() {
    // A leader serves only the follower that first holds one of its entries.
    let raft = Raft {
        tampers: vec![|step| {
            let followers = step.after.office().into_iter().flat_map(|office| &office.followers);
            let holders = followers.filter(|(_, known)| known.matched > Index::ZERO);
            let holders: Vec<_> = holders.map(|(&id, _)| id).collect();
            step.sent.retain(|(to, _)| holders.iter().all(|holder| holder == to));
        }],
        ..raft(3, 1, 0, PROGRESS)
    };
    let Verdict::Violated(found) = run(&raft, &Options::default()).verdict else {
        panic!("it must be violated")
    };
    assert!(found.violation.detail.starts_with("If A, B and C "), "{}", found.violation.detail);
}

#[test]
fn a_recovery_that_no_calm_run_finds_is_found() {
    // A follower that hears its leader's first, empty heartbeat goes deaf, so that one must be lost.
    let raft = Raft {
        tampers: vec![|step| {
            let is_first = matches!(step.heard(), Some((_, Body::Append(append))) if append.last() == Index::ZERO);
            if is_first || step.before.urged {
                (step.after, step.sent) =
                    (Server { urged: true, ..step.before.clone() }, Vec::new());
            }
        }],
        ..raft(2, 1, 0, PROGRESS)
    };
    let Verdict::Violated(found) = run(&raft, &Options::default()).verdict else {
        panic!("it must be violated")
    };
    assert_eq!(found.run.steps.len(), 4, "it is stuck only once the heartbeat has arrived");
}

#[test]
fn stability_takes_both_pre_vote_and_stickiness() {
    for (pre_vote, sticky) in [(false, false), (true, false)] {
        let spec = raft(
            3,
            2,
            0,
            &format!("{CHAIN} protocol.pre-vote={pre_vote} protocol.sticky-leader={sticky}"),
        )
        .spec;
        assert_eq!(verdict(&spec, &Options::default()).as_deref(), Some("leader-stability"));
    }
    let removal =
        "cluster.changes=[{voters=['A','B']}] protocol.sticky-leader=true bounds.candidates=1";
    let sticky = raft(
        3,
        2,
        0,
        &format!("properties=[leader-stability] protocol.stale-requests=reject {removal}"),
    );
    assert_eq!(verdict(&sticky.spec, &Options::default()).as_deref(), Some("leader-stability"));
    let both = raft(3, 2, 0, &format!("{CHAIN} protocol.pre-vote=true protocol.sticky-leader=true bounds.candidates=1 failures.crashes=false")).spec;
    assert_eq!(
        [Options::default(), options(&[raftcheck_engine::Reduction::IdleMessages])]
            .map(|options| verdict(&both, &options)),
        [None, None]
    );
}

#[test]
fn split_votes_end_in_a_loop_with_and_without_reductions() {
    for (servers, terms, options) in [
        (3, "unbounded", Options::default()),
        (4, "unbounded", Options::default()),
        (2, "2", options(&[])),
    ] {
        let raft = raft(servers, terms, 0, "properties=[split-votes-end]");
        let Verdict::Violated(found) = run(&raft, &options).verdict else {
            panic!("it must be violated")
        };
        assert!(found.run.before_loop(&raft).is_some(), "{servers} servers");
    }
    let raft = raft(3, 4, 1, "protocol.faults=[commit-old-term-by-count]");
    let Verdict::Violated(found) = run(&raft, &Options::default()).verdict else {
        panic!("it must be violated")
    };
    assert_eq!(found.run.before_loop(&raft), None);
}
