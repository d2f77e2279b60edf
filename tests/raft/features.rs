//! On a small spec of each feature, both engines agree and no reduction changes anything.

use std::collections::HashSet;

use raftcheck_cluster::Cluster;
use raftcheck_engine::Reduction;
use raftcheck_properties::{Config, ServerSet};
use raftcheck_system::{ServerId, TermStructure};

use crate::agreement::assert_all_agree;
use crate::raft;
use crate::twins::{broken, options, run};

const GROW: &str = "cluster.voters=[A] cluster.changes=[{voters=['A','B']}]";
const SWAP: &str = "cluster.voters=[A] cluster.changes=[{voters=['B']}]";
const BRIEF: &str = "protocol.appends=whole-log bounds.candidates=1";

#[test]
fn the_joint_quorum_of_abc_and_cde() {
    let raft = raft(
        5,
        1,
        0,
        "cluster.voters=[A,B,C] cluster.changes=[{voters=['C','D','E']}]",
    );
    let set = |names: &str| {
        names
            .bytes()
            .map(|name| ServerId(name - b'A'))
            .collect::<ServerSet>()
    };
    let joint = Config {
        incoming: set("CDE"),
        ..Config::of(set("ABC"))
    };
    for (servers, is_quorum) in [
        ("ABD", false),
        ("ACD", true),
        ("CDE", false),
        ("ABDE", true),
    ] {
        let votes = set(servers).iter().map(|server| (server, 1)).collect();
        assert_eq!(
            (raftcheck_raft::Rules::CORRECT.is_quorum)(&joint, None, &votes),
            is_quorum,
            "{servers}"
        );
        assert_eq!(
            raft.judge.roster.can_elect(&joint, set(servers)),
            is_quorum,
            "{servers}"
        );
    }
}

/// Also compares what later terms can see, with terms closed and open.
#[track_caller]
fn assert_agrees(raft: Cluster) {
    let closed_forms = |reductions: &[Reduction]| {
        let outcome = run(&raft, &options(reductions));
        assert!(
            outcome.abandoned.is_empty() || raft.spec.bounds.wipes > 0,
            "{:?}",
            outcome.abandoned
        );
        let close = |nodes: &Vec<_>| {
            nodes
                .iter()
                .map(|node| raft.close(node))
                .collect::<Vec<_>>()
        };
        (
            broken(&outcome).is_some(),
            outcome.census.iter().map(close).collect::<HashSet<_>>(),
        )
    };
    let plain = closed_forms(&[]);
    assert!(closed_forms(&[Reduction::OneTermAtATime]) == plain);
    assert!(closed_forms(&[Reduction::OneTermAtATime, Reduction::LazyActors]) == plain);
    assert_all_agree(raft);
}

macro_rules! agree {
    ($($(#[$when:meta])* $name:ident: $servers:literal, $terms:literal, $entries:literal, $more:literal;)*) => {$(
        #[test]
        $(#[$when])*
        fn $name() {
            let more = $more.replace("GROW", GROW).replace("SWAP", SWAP).replace("BRIEF", BRIEF);
            assert_agrees(raft($servers, $terms, $entries, &more));
        }
    )*};
}

agree! {
    joint: 2, 2, 1, "SWAP BRIEF";
    joint_with_two_alike: 3, 1, 0, "cluster.voters=[A] cluster.changes=[{voters=['B','C']}] BRIEF";
    on_apply: 2, 2, 0, "SWAP protocol.take-effect=on-apply protocol.apply=lagging";
    single_server: 2, 2, 1, "protocol.membership=single-server cluster.changes=[{remove='A'}] BRIEF";
    learner: 2, 2, 1, "cluster.learners=[B] cluster.changes=[{voters=['A','B']}] BRIEF";
    #[ignore = "it takes half a minute, so it runs nightly"]
    pre_vote: 2, 2, 0, "protocol.pre-vote=true protocol.stale-requests=reject failures.crashes=false BRIEF";
    stickiness: 2, 3, 1, "protocol.sticky-leader=true BRIEF";
    transfer: 2, 2, 1, "protocol.transfer=true BRIEF";
    #[ignore = "it takes half a minute, so it runs nightly"]
    transfer_with_stickiness: 2, 2, 0, "protocol.transfer=true protocol.sticky-leader=true protocol.pre-vote=true";
    lost_disk: 2, 2, 1, "bounds.wipes=1 BRIEF";
    forced_shrink: 2, 2, 1, "failures.forced-shrink.survivors=[A] failures.forced-shrink.new-cluster-id=true properties=[histories-stay-apart] BRIEF";
    snapshots: 2, 2, 2, "protocol.snapshots=true bounds.candidates=1";
    snapshots_with_changes: 2, 2, 0, "GROW protocol.snapshots=true bounds.candidates=1";
    queued_disk: 2, 2, 1, "protocol.disk=queued BRIEF";
    read_index: 2, 2, 1, "bounds.writes=1 bounds.reads=1 clients.give-up=false BRIEF";
    #[ignore = "it takes half a minute, so it runs nightly"]
    follower_reads: 2, 1, 1, "bounds.writes=1 bounds.reads=1 protocol.reads=follower BRIEF";
    log_reads: 2, 2, 2, "bounds.writes=1 bounds.reads=1 protocol.reads=log clients.give-up=false bounds.tell-commit=false BRIEF";
    lease_reads: 2, 1, 1, "bounds.writes=1 bounds.reads=1 protocol.reads=lease protocol.clocks=bounded-drift BRIEF";
    stale_reads: 2, 1, 1, "bounds.writes=1 bounds.reads=1 protocol.reads=stale BRIEF";
    pipelining: 2, 2, 1, "protocol.pipelining=true bounds.candidates=1";
    pipelined_snapshots: 2, 1, 2, "protocol.pipelining=true protocol.max-in-flight=1 protocol.appends=any protocol.snapshots=true bounds.candidates=1 bounds.tell-commit=false";
    check_quorum: 2, 2, 0, "protocol.check-quorum=true protocol.pre-vote=true BRIEF";
    batched_reads: 2, 1, 1, "bounds.reads=2 protocol.batch-reads=true BRIEF";
    forwarding: 2, 1, 1, "bounds.writes=1 protocol.forward=true BRIEF";
    removed_leader_stays: 2, 2, 1, "SWAP protocol.removed-leader=stays BRIEF";
    late_commit_index: 2, 2, 0, "GROW protocol.take-effect=on-apply protocol.save-commit=late BRIEF";
    witness: 2, 2, 1, "cluster.witnesses=[B] bounds.values=2 protocol.snapshots=true";
    snapshot_chunks: 2, 1, 2, "protocol.snapshots=true protocol.snapshot-chunks=2 bounds.candidates=1";
    lost_tail: 2, 2, 1, "bounds.lost-tails=1 protocol.repair=true BRIEF";
    torn_writes: 2, 2, 0, "protocol.disk=queued failures.torn-writes=true BRIEF";
    stalled_disk: 2, 1, 1, "protocol.disk=queued failures.stalled-disk=A protocol.leader-sends=once-written protocol.step-down-when-stalled=true BRIEF";
    no_duplicates: 2, 2, 1, "failures.network=no-duplicates BRIEF";
    ordered: 2, 2, 1, "failures.network=ordered BRIEF";
    two_clients: 1, 2, 2, "bounds.clients=2 bounds.writes=2 bounds.reads=1 clients.commands=[add] clients.give-up=false";
    effects: 1, 1, 4, "bounds.writes=1 clients.commands=[order]";
    everything: 2, 1, 0, "GROW protocol.pre-vote=true protocol.snapshots=true protocol.apply=lagging BRIEF";
    stale_reads_that_must_be_linearizable: 2, 1, 1, "bounds.writes=1 bounds.reads=1 protocol.reads=stale properties=[linearizability]";
    faulty_read_index: 2, 2, 1, "bounds.writes=1 bounds.reads=1 protocol.faults=[read-before-own-term-commit] clients.give-up=false BRIEF";
    #[ignore = "it takes half a minute, so it runs nightly"]
    faulty_follower_reads: 2, 1, 1, "bounds.writes=1 bounds.reads=1 protocol.reads=follower protocol.faults=[follower-read-on-stored] BRIEF";
    faulty_log_reads: 2, 1, 2, "bounds.writes=1 bounds.reads=1 protocol.reads=log protocol.faults=[reply-before-commit] BRIEF";
}
