//! A search from the middle of a run loses nothing by its reductions.

use std::collections::HashSet;

use raftcheck_engine::trace::Run;
use raftcheck_engine::{Control, Reduction};
use raftcheck_system::TermStructure;

use crate::raft;
use crate::twins::{broken, options, renamings};

#[test]
fn from_arbitrary_runs_over_several_terms() {
    let raft = raft(3, 3, 1, "protocol.appends=whole-log failures.crashes=false");
    let mut open_terms = HashSet::new();
    for seed in 0..12usize {
        let (mut opening, mut draw) = (Run::new(&raft), seed);
        for _ in 0..25 {
            let actions = opening.world().actions(&raft);
            draw = draw
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1_442_695_040_888_963_407);
            opening.take(&raft, &actions[(draw >> 20) % actions.len()]);
        }
        open_terms.insert(
            opening
                .world()
                .actors
                .iter()
                .map(|node| raft.term(node))
                .collect::<HashSet<_>>()
                .len(),
        );
        let reached = |reductions: &[Reduction]| {
            let outcome = raftcheck_search::check_as_it_is(
                &raft,
                &opening,
                &options(reductions),
                &Control::default(),
            );
            assert_eq!((broken(&outcome), &outcome.abandoned[..]), (None, &[][..]));
            let closed: HashSet<Vec<_>> = outcome
                .census
                .iter()
                .map(|nodes| nodes.iter().map(|node| raft.close(node)).collect())
                .collect();
            renamings(&raft, closed)
        };
        assert!(
            reached(&Reduction::ALL) == reached(&[Reduction::IdleMessages]),
            "seed {seed}"
        );
    }
    assert!(
        open_terms.iter().any(|&terms| terms > 1),
        "no opening left servers in different terms"
    );
}
