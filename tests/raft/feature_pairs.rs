//! With each feature that crosses terms, and each pair, closing terms changes no verdict and no reachable log.

use std::collections::BTreeSet;

use itertools::Itertools;
use raftcheck_cluster::Cluster;
use raftcheck_engine::{Reduction, SearchOutcome};
use raftcheck_properties::{Ledger, Observed};
use raftcheck_spec::Fault;
use strum::VariantArray;

use crate::twins::{broken, options};
use crate::{checked, raft};

const FEATURES: &[&str] = &[
    "protocol.pre-vote=true",
    "protocol.sticky-leader=true",
    "protocol.transfer=true",
    "protocol.stale-requests=reject",
    "protocol.disk=queued bounds.unflushed=1",
    "protocol.snapshots=true",
    "protocol.apply=lagging",
    "protocol.pipelining=true protocol.appends=one",
    "protocol.pre-vote=true protocol.check-quorum=true",
    "bounds.lost-tails=1 protocol.repair=true",
    "bounds.writes=1 bounds.reads=1 protocol.reads=read-index",
    "bounds.writes=1 bounds.reads=1 protocol.reads=follower",
    "bounds.writes=1 bounds.reads=1 protocol.reads=log",
];

/// The logs of the servers in each state, in no order.
fn logs(cluster: &Cluster, outcome: &SearchOutcome<Cluster>) -> BTreeSet<Vec<String>> {
    let log = |node| -> Ledger { cluster.view(node).log };
    let censuses = outcome
        .census
        .iter()
        .map(|nodes| &nodes[..cluster.plan.servers]);
    let logs: std::collections::HashSet<Vec<Ledger>> = censuses
        .map(|nodes| nodes.iter().map(log).collect())
        .collect();
    let words = |logs: Vec<Ledger>| logs.iter().map(|log| format!("{log:?}")).sorted().collect();
    logs.into_iter().map(words).collect()
}

/// Whether the cluster breaks a property, and whether its terms did close.
fn compare(cluster: &Cluster) -> (bool, bool) {
    let words = format!(
        "{} {:?}",
        cluster.spec.in_words(),
        cluster.spec.protocol.faults
    );
    let closed = checked(cluster, &options(&Reduction::ALL));
    let open = [
        Reduction::IdleMessages,
        Reduction::Symmetry,
        Reduction::LazyActors,
    ];
    let open = checked(cluster, &options(&open));
    let is_violated = broken(&open).is_some();
    assert_eq!(broken(&closed).is_some(), is_violated, "{words}");
    if !is_violated {
        let [reached, real] = [&closed, &open].map(|outcome| logs(cluster, outcome));
        assert!(reached.is_superset(&real), "a log was lost: {words}");
        // A fault may do harm with a message that is only assumed.
        assert!(
            reached == real || !cluster.spec.protocol.faults.is_empty(),
            "a log was invented: {words}"
        );
    }
    (
        is_violated,
        closed.reductions.contains(&Reduction::OneTermAtATime),
    )
}

/// Compares each set of `count` features without faults, and then under every `stride`-th fault that applies.
fn assert_all_agree(servers: u8, entries: u8, limits: &str, count: usize, stride: usize) {
    let mut violated = 0;
    let mut turn = 0;
    for features in FEATURES.iter().copied().combinations(count) {
        if features
            .iter()
            .filter(|feature| feature.contains("reads"))
            .count()
            > 1
        {
            continue;
        }
        let settings = format!("{limits} {}", features.join(" "));
        let correct = raft(servers, 2, entries, &settings);
        assert_eq!(compare(&correct), (false, true), "{settings}");
        for fault in Fault::VARIANTS {
            if fault.missing_feature(&correct.spec).is_none() && *fault != Fault::ForcedQuorumShrink
            {
                turn += 1;
                if turn % stride == 0 {
                    let faulty = raft(
                        servers,
                        2,
                        entries,
                        &format!("{settings} protocol.faults=[{fault}]"),
                    );
                    violated += usize::from(compare(&faulty).0);
                }
            }
        }
    }
    assert!(violated > 0);
}

#[test]
fn each_feature_under_every_fault() {
    assert_all_agree(2, 1, "", 1, 1);
}

#[test]
fn each_pair_under_some_faults() {
    assert_all_agree(2, 1, "", 2, 53);
}

#[test]
#[ignore = "it takes minutes, so it runs nightly"]
fn each_pair_under_every_fault() {
    assert_all_agree(2, 1, "", 2, 1);
}

#[test]
#[ignore = "it takes minutes, so it runs nightly"]
fn each_feature_on_three_servers_under_every_fault() {
    assert_all_agree(3, 1, "bounds.candidates=1 protocol.appends=whole-log", 1, 1);
}
