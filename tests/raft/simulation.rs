//! Random walks.

use itertools::Itertools;
use raftcheck_cluster::Cluster;
use raftcheck_engine::trace::Run;
use raftcheck_engine::{Control, Options, SearchOutcome, Verdict};

use crate::raft;
use crate::twins::run;

fn walk(raft: &Cluster, seed: u64, threads: usize, walks: u64) -> SearchOutcome<Cluster> {
    let options = Options {
        seed,
        threads,
        walks: Some(walks),
        ..Options::default()
    };
    raftcheck_search::simulate(raft, &Run::new(raft), &options, &Control::default())
}

fn figure_8() -> Cluster {
    raft(
        5,
        "unbounded",
        1,
        "protocol.faults=[commit-old-term-by-count] properties=[leader-completeness]",
    )
}

#[test]
fn ten_seeds_find_figure_8_on_five_servers() {
    for seed in 0..10 {
        let Verdict::Violated(found) = walk(&figure_8(), seed, 2, 50_000).verdict else {
            panic!("seed {seed} missed it")
        };
        assert!(
            found.run.steps.len() < 60,
            "{} steps",
            found.run.steps.len()
        );
        assert_eq!(
            Run::replay(&figure_8(), found.run.actions()).violation(&figure_8()),
            Some(found.violation)
        );
    }
}

#[test]
fn a_seed_finds_the_same_on_any_number_of_threads() {
    let finding = |(seed, threads)| {
        let SearchOutcome {
            verdict: Verdict::Violated(found),
            counts,
            walks,
            ..
        } = walk(&figure_8(), seed, threads, 50_000)
        else {
            panic!("missed")
        };
        (found.run.actions().cloned().collect_vec(), counts, walks)
    };
    let [one, two, seven, other] = [(3, 1), (3, 2), (3, 7), (4, 2)].map(finding);
    assert!(one == two && one == seven && one != other);
}

#[test]
fn walks_reach_what_a_search_does_and_never_say_holds() {
    for raft in [
        raft(3, 3, 2, "bounds.candidates=1"),
        raft(
            2,
            2,
            2,
            "bounds.writes=1 bounds.reads=1 protocol.reads=lease protocol.clocks=bounded-drift",
        ),
    ] {
        let (walked, searched) = (walk(&raft, 0, 2, 5_000), run(&raft, &Options::default()));
        assert!(matches!(walked.verdict, Verdict::Incomplete(_)));
        assert_eq!(walked.counts.coverage, searched.counts.coverage);
    }
}
