//! Seeded random walks on the plain handlers, for a system that is too large to exhaust.
//!
//! Each [`walk`] has [`weather`] of its own, and most go on from a rare state in the [`archive`].
//! Walks run in rounds. Each reads only its seed and the archive as the last round left it, so a seed
//! finds the same on any number of threads.

mod archive;
mod walk;
mod weather;

use std::collections::BTreeSet;
use std::time::Duration;

use raftcheck_system::System;
use rayon::prelude::*;

use crate::store::digest;
use crate::trace::{self, Run};
use crate::{Control, Counts, Incomplete, Options, SearchOutcome, Verdict};
use archive::Archive;
use walk::Place;

const ROUND: u64 = 64;

/// Walks from the end of the `opening` until a violation, a stop, or `options.walks`. The states
/// that it counts are only those that it could tell apart by their abstractions.
pub fn simulate<S: System>(
    system: &S,
    opening: &Run<S>,
    options: &Options,
    control: &Control,
) -> SearchOutcome<S> {
    control.set_violated(false);
    let opening = opening.clone().into_opening();
    let (mut counts, mut walks) =
        (Counts { states: 1, coverage: opening.coverage(), ..Counts::default() }, 0);
    let mut archive = Archive::new(Place::at(system, opening.world()));
    let mut found = opening.clone().into_counterexample(system);
    let (threads, last) = (options.thread_pool(), options.walks.unwrap_or(u64::MAX));
    while found.is_none() && walks < last {
        let numbers = (walks..last.min(walks + ROUND))
            .into_par_iter()
            .filter(|_| control.stopped().is_none());
        let walk = |number| {
            walk::walk(
                system,
                &archive,
                fastrand::Rng::with_seed(digest(&(options.seed, number)) as u64),
            )
        };
        let round: Vec<_> = threads.install(|| numbers.map(walk).collect());
        if control.stopped().is_some() {
            break;
        }
        for walk in round {
            walks += 1;
            counts.transitions += walk.steps;
            counts.depth = counts.depth.max(walk.depth);
            counts.coverage |= walk.coverage;
            if let Some(actions) = walk.violation {
                control.set_violated(true);
                let run = opening.clone().followed_by(system, &actions).into_counterexample(system);
                found = Some(trace::shrink(system, run.expect("the handlers are deterministic")));
                break;
            }
            archive.learn(walk.findings);
        }
        counts.states = archive.distinct().max(1);
        control.publish(counts.states, counts.states, counts.depth);
    }
    let incomplete = Verdict::Incomplete(Incomplete {
        stop: control.stopped().filter(|_| walks < last),
        holds_to_term: None,
    });
    SearchOutcome {
        verdict: found.map_or(incomplete, Verdict::Violated),
        counts,
        walks,
        reductions: BTreeSet::new(),
        abandoned: Vec::new(),
        audit_time: Duration::ZERO,
        fingerprint_bits: u128::BITS,
        census: Vec::new(),
    }
}
