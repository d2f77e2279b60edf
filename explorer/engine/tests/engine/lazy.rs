//! Lazy actors lose nothing and invent nothing, on many more random systems than the other tests take.

use std::collections::HashSet;

use raftcheck_engine::{Options, Reduction};

use crate::systems::random::Random;
use crate::twins::{broken, naive, options, run};

#[test]
fn on_random_systems() {
    let mut held = 0;
    let mut violated = 0;
    let mut reduced = 0;
    let lazy = Options {
        threads: 1,
        ..options(&[Reduction::LazyActors])
    };
    for seed in 0..SEEDS {
        let system = Random {
            seed,
            actors: 2 + seed as usize % 2,
            biased: seed % 3 == 0,
            judged: seed % 5 > 1,
        };
        let Some(twin) = naive(&system, 1_000) else {
            continue;
        };
        let outcome = run(&system, &lazy);
        assert_eq!(
            broken(&outcome).is_some(),
            twin.violation.is_some(),
            "{system:?}"
        );
        if twin.violation.is_some() {
            violated += 1;
            continue;
        }
        assert_eq!(outcome.counts.coverage, twin.counts.coverage, "{system:?}");
        assert!(
            outcome.census.into_iter().collect::<HashSet<_>>() == twin.census,
            "{system:?}"
        );
        held += 1;
        reduced += usize::from(outcome.counts.states * 3 < twin.counts.states);
    }
    assert!(
        held.min(violated).min(reduced) > 200,
        "{held} held, {violated} violated, {reduced} reduced"
    );
}

const SEEDS: u64 = 6_000;
