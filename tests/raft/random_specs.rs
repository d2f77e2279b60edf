//! On specs drawn at random, most with a planted bug, a reduced search agrees with the naive one.

use std::collections::HashSet;

use fastrand::Rng;
use raftcheck::input::{Overrides, Source, load};
use raftcheck_cluster::{Cluster, Node};
use raftcheck_engine::{Reduction, Verdict};
use raftcheck_spec::{Fault, Spec};
use raftcheck_system::{TermStructure, World};
use strum::VariantArray;

use crate::checked;
use crate::twins::{naive, options, renamings};

/// Settings that are each drawn on their own.
const FEATURES: &[&str] = &[
    "bounds.candidates=1",
    "bounds.values=2",
    "bounds.wipes=1",
    "bounds.tell-commit=false",
    "bounds.writes=1",
    "bounds.writes=1 bounds.reads=1 clients.give-up=false",
    "bounds.reads=1 protocol.reads=follower",
    "bounds.reads=1 protocol.reads=lease protocol.clocks=bounded-drift",
    "protocol.appends=whole-log",
    "protocol.stale-requests=reject",
    "protocol.pre-vote=true",
    "protocol.sticky-leader=true",
    "protocol.transfer=true",
    "protocol.snapshots=true",
    "protocol.disk=queued bounds.unflushed=1",
    "protocol.apply=lagging",
    "protocol.take-effect=on-apply",
    "cluster.voters=[A] cluster.changes=[{voters=['B']}]",
    "cluster.voters=[A] cluster.changes=[{add='B'}] protocol.membership=single-server",
    "cluster.learners=[B]",
    "cluster.election-quorum=1",
    "failures.crashes=false",
    "protocol.pipelining=true",
    "protocol.check-quorum=true",
    "bounds.reads=2 protocol.batch-reads=true",
    "bounds.writes=1 protocol.forward=true",
    "protocol.removed-leader=stays",
    "protocol.take-effect=on-apply protocol.save-commit=late",
    "cluster.witnesses=[B]",
    "protocol.snapshots=true protocol.snapshot-chunks=2",
    "bounds.lost-tails=1 protocol.repair=true",
    "protocol.disk=queued failures.torn-writes=true",
    "failures.network=no-duplicates",
    "failures.network=ordered",
];

/// `None` if the settings that were drawn contradict each other.
fn draw(rng: &mut Rng) -> Option<Spec> {
    let size = format!(
        "cluster.servers={} bounds.terms={} bounds.entries={}",
        rng.u8(2..=3),
        rng.u8(1..=3),
        rng.u8(0..=2)
    );
    let features = FEATURES.iter().copied().filter(|_| rng.u8(..11) == 0);
    let settings: Vec<String> = features
        .chain([&*size])
        .flat_map(str::split_whitespace)
        .map(String::from)
        .collect();
    let source = Source {
        name: settings.join(" "),
        text: String::new(),
    };
    let mut spec = load(&source, &Overrides::new(&settings, &[]).unwrap()).ok()?;
    spec.validate().ok()?;
    let faults = Fault::VARIANTS
        .iter()
        .filter(|fault| fault.missing_feature(&spec).is_none());
    let fault = rng.choice(faults.copied().collect::<Vec<_>>());
    spec.protocol
        .faults
        .extend(fault.filter(|_| rng.u8(..5) > 0));
    Some(spec)
}

/// Whether the spec is violated, or `None` if it has more than `limit` states.
fn compare(cluster: &Cluster, limit: usize) -> Option<bool> {
    let twin = naive(cluster, limit)?;
    let outcome = checked(cluster, &options(&Reduction::ALL));
    let words = cluster.spec.in_words();
    // A closed search lets a server jump to the open term, which may take more candidates than allowed.
    let may_see_more = cluster.spec.bounds.candidates.is_some()
        && outcome.reductions.contains(&Reduction::OneTermAtATime);
    match (&outcome.verdict, twin.violation) {
        (Verdict::Violated(_), Some(_)) => {}
        (Verdict::Violated(found), None) => {
            assert!(
                may_see_more && found.violation.detail.contains("goes past"),
                "{words}"
            );
        }
        (Verdict::Holds, None) => {
            let start = World::initial(cluster);
            let closed_forms = |census: Vec<Vec<Node>>| -> HashSet<_> {
                // A search by causes has no clients, so each stands as it starts.
                let outsiders = &start.actors[cluster.plan.servers..];
                let close = |nodes: Vec<Node>| {
                    let servers = nodes[..cluster.plan.servers]
                        .iter()
                        .map(|node| cluster.close(node));
                    servers
                        .chain(outsiders.iter().map(|node| (**node).clone()))
                        .collect()
                };
                renamings(cluster, census.into_iter().map(close))
            };
            let reached = closed_forms(outcome.census);
            let real = closed_forms(twin.census.into_iter().collect());
            assert!(reached.is_superset(&real), "a state was lost: {words}");
            assert!(
                may_see_more || outcome.has_assumed || reached == real,
                "a state was invented: {words}"
            );
        }
        _ => panic!("the reduced search has missed the verdict: {words}"),
    }
    Some(twin.violation.is_some())
}

fn assert_all_agree(seeds: std::ops::Range<u64>, limit: usize) {
    let specs = seeds
        .clone()
        .filter_map(|seed| draw(&mut Rng::with_seed(seed)));
    let models = specs.filter_map(|spec| raftcheck::protocol().build(spec).ok());
    let verdicts: Vec<bool> = models
        .filter_map(|model| compare(model.cluster(), limit))
        .collect();
    let violated = verdicts.iter().filter(|&&is_violated| is_violated).count();
    let enough = seeds.count() / 25;
    assert!(
        violated > enough && verdicts.len() - violated > enough,
        "{violated} of {}",
        verdicts.len()
    );
}

#[test]
fn on_a_few_hundred_small_specs() {
    assert_all_agree(0..400, 1_500);
}

#[test]
#[ignore = "it takes minutes, so it runs nightly"]
fn on_thousands_of_larger_specs() {
    assert_all_agree(400..3_400, 30_000);
}
