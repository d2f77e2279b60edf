//! Every way to search gives what the naive search gives.

use std::cell::Cell;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use raftcheck_engine::Reduction;
use raftcheck_system::MAX_ACTORS;

use crate::systems::random::Random;
use crate::systems::two_phase::{Bug, TwoPhase};
use crate::twins::{
    assert_engines_agree, assert_reductions_agree, assert_threads_agree, broken, naive, options,
    run,
};

#[test]
fn on_two_phase_commit() {
    for bug in [
        None,
        Some(Bug::SkipsLast),
        Some(Bug::WakesLate),
        Some(Bug::Panics),
    ] {
        for participants in [1, 3, 5] {
            let system = Arc::new(TwoPhase { participants, bug });
            let twin = naive(&*system, usize::MAX).unwrap();
            assert_eq!(
                twin.violation.is_some(),
                bug.is_some() && (participants, bug) != (1, Some(Bug::SkipsLast))
            );
            assert_engines_agree(&system, &twin);
            assert_reductions_agree(&*system, &twin);
            assert_threads_agree(&*system);
        }
    }
}

#[test]
fn on_the_most_actors() {
    for (bug, verdict) in [(None, None), (Some(Bug::WakesLate), Some("atomicity"))] {
        let system = TwoPhase {
            participants: MAX_ACTORS - 1,
            bug,
        };
        assert_eq!(broken(&run(&system, &options(&Reduction::ALL))), verdict);
    }
}

#[test]
fn on_random_systems() {
    let systems = (any::<u64>(), 2..=3usize, any::<bool>(), any::<bool>());
    let systems = systems.prop_map(|(seed, actors, biased, judged)| Random {
        seed,
        actors,
        biased,
        judged,
    });
    let config = Config {
        cases: 150,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..Config::default()
    };
    let [large, violated, asymmetric, reduced] = [(); 4].map(|()| Cell::new(0));
    let tally = |count: &Cell<u32>, counts: bool| count.set(count.get() + u32::from(counts));
    let result = TestRunner::new(config).run(&systems, |system| {
        // Depth first, a search may wander through all that lies beside a shallow violation.
        prop_assume!(
            naive(
                &Random {
                    judged: false,
                    ..system.clone()
                },
                2_000
            )
            .is_some()
        );
        let twin = naive(&system, usize::MAX).unwrap();
        assert_reductions_agree(&system, &twin);
        assert_threads_agree(&system);
        let outcome = run(&system, &options(&Reduction::ALL));
        prop_assert!(system.biased || outcome.abandoned.is_empty());
        tally(&large, twin.counts.states > 200);
        tally(&violated, twin.violation > Some(2));
        tally(&asymmetric, !outcome.abandoned.is_empty());
        tally(
            &reduced,
            twin.violation.is_none() && outcome.counts.states * 3 < twin.counts.states,
        );
        assert_engines_agree(&Arc::new(system), &twin);
        Ok(())
    });
    result.unwrap();
    let kinds = [large, violated, asymmetric, reduced].map(Cell::into_inner);
    assert!(
        kinds.iter().all(|&systems| systems >= 5),
        "too few systems of some kind: {kinds:?}"
    );
}
