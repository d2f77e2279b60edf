//! The properties that rest on timing.

use raftcheck::model::{Model, SearchEnd};
use raftcheck_engine::Options;
use raftcheck_properties::{Config, Index};
use raftcheck_raft::{Body, Rules, Server, Timer};

use crate::agreement::assert_all_agree;
use crate::twins::{broken, options, run};
use crate::{raft, verdict};

const PROGRESS: &str = "properties=[progress] bounds.candidates=1";
const CHAIN: &str = "properties=[leader-stability] protocol.stale-requests=reject failures.partition=[['A','B'],['B','C']]";

#[test]
fn reductions_and_engines_agree_on_progress() {
    assert_all_agree(raft(3, 1, 1, PROGRESS));
    assert_all_agree(raft(
        2,
        2,
        1,
        &format!("{PROGRESS} protocol.snapshots=true"),
    ));
    assert_all_agree(raft(
        3,
        1,
        0,
        &format!(
            "{PROGRESS} cluster.changes=[{{voters=['B','C']}}] protocol.appends=whole-log bounds.tell-commit=false"
        ),
    ));
    assert_all_agree(raft(
        3,
        1,
        1,
        &format!("{PROGRESS} protocol.faults=[leader-never-resends]"),
    ));
    let learner = "cluster.learners=[C] cluster.changes=[{add='C'}] protocol.membership=single-server bounds.tell-commit=false";
    assert_all_agree(raft(3, 1, 1, &format!("{PROGRESS} {learner}")));
}

#[test]
fn every_feature_recovers() {
    for feature in [
        "protocol.pre-vote=true protocol.sticky-leader=true protocol.stale-requests=reject",
        "protocol.pre-vote=true protocol.check-quorum=true",
        "protocol.transfer=true",
        "protocol.pipelining=true protocol.appends=any protocol.back-off=hint",
        "protocol.snapshots=true protocol.snapshot-chunks=2",
        "protocol.disk=queued protocol.leader-sends=once-written failures.torn-writes=true",
        "failures.network=ordered",
        "protocol.disk=queued",
        "protocol.appends=any protocol.back-off=hint",
        "protocol.reads=lease protocol.clocks=bounded-drift bounds.reads=1",
        "cluster.servers=3 bounds.terms=1 bounds.wipes=1",
        "cluster.voters=[A] cluster.changes=[{voters=['A','B']}] protocol.take-effect=on-apply protocol.apply=lagging",
    ] {
        assert_eq!(
            verdict(
                &raft(2, 2, 1, &format!("{PROGRESS} {feature}")).spec,
                &Options::default()
            ),
            None,
            "{feature}"
        );
    }
}

#[test]
fn a_leader_that_needs_a_new_election_is_stuck() {
    // It never finishes a change in the term in which it began it, though a later leader would.
    let raft = crate::tampered(
        raft(
            2,
            1,
            0,
            &format!("{PROGRESS} cluster.voters=[A] cluster.changes=[{{voters=['A','B']}}]"),
        ),
        |step| {
            let began = step
                .before
                .log
                .entries
                .iter()
                .any(|entry| entry.config().is_some() && entry.term == step.before.term);
            if step.timer() == Some(Timer::FinishChange) && began {
                (step.after, step.sent) = (step.before.clone(), Vec::new());
            }
        },
    );
    let found = crate::counterexample(&raft, &Options::default());
    assert!(
        found.violation.detail.contains("under their leader A"),
        "{}",
        found.violation.detail
    );
}

#[test]
fn all_can_be_stuck_though_any_two_recover() {
    // A leader serves only the follower that first holds one of its entries.
    let raft = crate::tampered(raft(3, 1, 0, PROGRESS), |step| {
        let followers = step
            .after
            .leader_state()
            .into_iter()
            .flat_map(|office| &office.followers);
        let holders = followers.filter(|(_, known)| known.matched > Index::ZERO);
        let holders: Vec<_> = holders.map(|(&id, _)| id).collect();
        step.sent
            .retain(|(to, _)| holders.iter().all(|holder| holder == to));
    });
    let found = crate::counterexample(&raft, &Options::default());
    assert!(
        found.violation.detail.starts_with("If A, B and C "),
        "{}",
        found.violation.detail
    );
}

#[test]
fn a_recovery_that_no_calm_run_finds_is_found() {
    // A follower that hears its leader's first, empty heartbeat goes deaf, so that one must be lost.
    let raft = crate::tampered(raft(2, 1, 0, PROGRESS), |step| {
        let is_first =
            matches!(step.heard(), Some((_, Body::Append(append))) if append.last() == Index::ZERO);
        if is_first || step.before.urged {
            (step.after, step.sent) = (
                Server {
                    urged: true,
                    ..step.before.clone()
                },
                Vec::new(),
            );
        }
    });
    let found = crate::counterexample(&raft, &Options::default());
    assert_eq!(
        found.run.steps.len(),
        4,
        "it is stuck only once the heartbeat has arrived"
    );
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
        assert_eq!(
            verdict(&spec, &Options::default()).as_deref(),
            Some("leader-stability")
        );
    }
    let removal =
        "cluster.changes=[{voters=['A','B']}] protocol.sticky-leader=true bounds.candidates=1";
    let sticky = raft(
        3,
        2,
        0,
        &format!("properties=[leader-stability] protocol.stale-requests=reject {removal}"),
    );
    assert_eq!(
        verdict(&sticky.spec, &Options::default()).as_deref(),
        Some("leader-stability")
    );
    let both = raft(3, 2, 0, &format!("{CHAIN} protocol.pre-vote=true protocol.sticky-leader=true bounds.candidates=1 failures.crashes=false")).spec;
    assert_eq!(
        [
            Options::default(),
            options(&[raftcheck_engine::Reduction::IdleMessages])
        ]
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
        let found = crate::counterexample(&raft, &options);
        assert!(found.run.before_loop(&raft).is_some(), "{servers} servers");
    }
    let raft = raft(3, 4, 1, "protocol.faults=[commit-old-term-by-count]");
    let found = crate::counterexample(&raft, &Options::default());
    assert_eq!(found.run.before_loop(&raft), None);
}

fn stuck(spec: &raftcheck_spec::Spec) -> String {
    match crate::search(spec, &Options::default()) {
        SearchEnd::Found(trace) => trace.violation.unwrap().detail,
        _ => panic!("{} must be violated", spec.in_words()),
    }
}

#[test]
fn a_cluster_with_no_quorum_left_is_stuck() {
    for (servers, failure, words) in [
        (
            4,
            "cluster.zones={east=['A','B'],west=['C','D']} failures.lost-zone=east",
            "by C and D,",
        ),
        (
            2,
            "cluster.zones={all=['A','B']} failures.lost-zone=all",
            "every server is lost",
        ),
        (
            4,
            "failures.partition=[['A','B'],['C','D']]",
            "by A and B, nor by C and D,",
        ),
        (2, "bounds.wipes=1", "The disk of "),
    ] {
        let detail = stuck(&raft(servers, 1, 1, &format!("{PROGRESS} {failure}")).spec);
        assert!(
            detail.starts_with("No quorum is left") && detail.contains(words),
            "{detail}"
        );
    }
}

#[test]
fn a_quorum_is_left_where_only_a_hub_or_only_the_new_voters_can_commit() {
    let hub = "failures.partition=[['A','B'],['A','C'],['A','D']] failures.crashes=false";
    assert_eq!(
        verdict(
            &raft(4, 1, 0, &format!("{PROGRESS} {hub}")).spec,
            &Options::default()
        ),
        None
    );

    let moved = "cluster.voters=[A] cluster.changes=[{voters=['B']}] cluster.zones={old=['A'],new=['B']} failures.lost-zone=old";
    let mut spec = raft(2, 1, 0, &format!("{PROGRESS} {moved}")).spec;
    assert!(stuck(&spec).starts_with("No quorum is left"));
    let change = ["A changes the configuration", "A replicates to B"];
    spec.script = ["A wins an election"]
        .iter()
        .chain(&change)
        .chain(&change)
        .map(|line| line.to_string())
        .collect();
    assert_eq!(verdict(&spec, &Options::default()), None);
}

#[test]
fn a_server_that_is_wrong_about_its_configuration_does_not_excuse_itself() {
    // Each takes the learner C for a voter, and so A alone waits for a quorum that it does not need.
    let cluster = raft(
        3,
        1,
        0,
        &format!("{PROGRESS} cluster.voters=[A] cluster.learners=[C]"),
    );
    assert_eq!(broken(&run(&cluster, &Options::default())), None);
    let cluster = crate::edited(cluster, |faulty| {
        faulty.raft.rules.config_in_force = |raft, _| Config::of(raft.plan.initial.members());
    });
    let found = crate::counterexample(&cluster, &Options::default());
    assert!(
        found.violation.detail.starts_with("If A survives"),
        "{}",
        found.violation.detail
    );
}

#[test]
fn a_snapshot_that_is_wrong_about_its_configuration_does_not_excuse_its_server() {
    // By its snapshot, A needs B, which the committed log never made a voter.
    let settings = "cluster.voters=[A] cluster.changes=[{learners=['B']}] protocol.snapshots=true";
    let cluster = raft(2, 1, 0, &format!("{PROGRESS} {settings}"));
    assert_eq!(broken(&run(&cluster, &Options::default())), None);
    let cluster = crate::edited(cluster, |faulty| {
        faulty.raft.rules.snapshot_at = |raft, server, last| {
            let mut snapshot = (Rules::CORRECT.snapshot_at)(raft, server, last);
            snapshot.config = Config {
                changes: 1,
                ..Config::of(snapshot.config.members())
            };
            snapshot
        };
    });
    let found = crate::counterexample(&cluster, &Options::default());
    assert!(
        found.violation.detail.starts_with("If A survives"),
        "{}",
        found.violation.detail
    );
}

#[test]
#[ignore = "a recovery search takes seconds to give up, so it runs nightly"]
fn a_recovery_search_that_gives_up_is_no_violation() {
    // Nothing ever commits, and three candidates have too many ways to find that out.
    let cluster = raft(
        5,
        1,
        0,
        "properties=[progress] cluster.election-quorum=2 cluster.commit-quorum=5",
    );
    let cluster = crate::edited(cluster, |faulty| {
        faulty.raft.rules.commits_by_count = |_, _| false
    });
    let model = Model::new(raftcheck::protocol().identity, cluster);
    let searched = model.search(
        &[],
        Default::default(),
        &Options::default(),
        &Default::default(),
    );
    assert!(matches!(searched.ending, SearchEnd::Undecided(why) if why.contains("gave up")));
}

#[test]
fn the_new_voters_must_go_on_without_a_quorum_of_the_old_ones() {
    let grow = "cluster.voters=[A] cluster.changes=[{voters=['A','B','C']}]";
    let cluster = raft(3, 1, 0, &format!("{PROGRESS} {grow}"));
    assert_eq!(broken(&run(&cluster, &Options::default())), None);
    let cluster = crate::edited(cluster, |faulty| {
        faulty.raft.rules.elects = |raft, config, votes| {
            let elects = |config| (Rules::CORRECT.elects)(raft, config, votes);
            elects(config) && elects(&raft.plan.initial)
        };
    });
    let found = crate::counterexample(&cluster, &Options::default());
    assert!(
        found.violation.detail.starts_with("If B and C survive"),
        "{}",
        found.violation.detail
    );
}

#[test]
fn correct_raft_recovers_from_every_kind_of_change() {
    for change in [
        "cluster.voters=[A,B] cluster.changes=[{voters=['B','C']}]",
        "cluster.voters=[A] cluster.changes=[{voters=['B']},{voters=['C']}]",
        "cluster.voters=[A] cluster.learners=[C] cluster.changes=[{voters=['B']}] protocol.snapshots=true",
        "cluster.changes=[{remove='A'},{remove='B'}] protocol.membership=single-server bounds.entries=1",
        "cluster.voters=[A] cluster.changes=[{voters=['A','B']},{voters=['A','B','C']}] protocol.take-effect=on-apply",
    ] {
        let spec = raft(
            3,
            2,
            0,
            &format!("{PROGRESS} protocol.appends=whole-log {change}"),
        )
        .spec;
        assert_eq!(verdict(&spec, &Options::default()), None, "{change}");
    }
}
