//! Seeded random walks on the plain handlers, for a system that is too large to exhaust.
//!
//! Each [`walk`] draws [`odds`] of its own, as in swarm testing, and most go on from a rare state
//! in the [`archive`]. Walks run in rounds. Each reads only its seed and the archive as the last
//! round left it, so a seed finds the same on any number of threads.

mod archive;
mod odds;
mod walk;

use std::collections::BTreeSet;
use std::time::Duration;

use raftcheck_system::System;
use rayon::prelude::*;

use crate::control::Control;
use crate::intern::digest;
use crate::options::Options;
use crate::outcome::{Counts, Incomplete, SearchOutcome, Verdict};
use crate::trace::{self, Run};
use archive::Archive;
use walk::WalkState;

const ROUND: u64 = 64;

/// Walks from the end of the `opening` until a violation, a stop, or `options.walks`. It counts
/// only the states that it can tell apart by
/// [`abstractions`](raftcheck_system::Hints::abstractions).
pub fn simulate<S: System>(
    system: &S,
    opening: &Run<S>,
    options: &Options,
    control: &Control,
) -> SearchOutcome<S> {
    control.set_violated(false);
    let opening = opening.clone().into_opening();
    let mut counts = Counts {
        states: 1,
        coverage: opening.coverage(),
        ..Counts::default()
    };
    let mut walks = 0;
    let mut archive = Archive::new(WalkState::at(system, opening.world()));
    let mut found = opening.clone().into_counterexample(system);
    let threads = options.thread_pool();
    let last = options.walks.unwrap_or(u64::MAX);
    let mut was_cut_short = false;
    while found.is_none() && walks < last {
        let numbers = (walks..last.min(walks + ROUND))
            .into_par_iter()
            .filter(|_| !control.is_stopped());
        let walk = |number| {
            walk::walk(
                system,
                &archive,
                fastrand::Rng::with_seed(digest(&(options.seed, number)) as u64),
                control,
            )
        };
        let round: Vec<_> = threads.install(|| numbers.map(walk).collect());
        if control.is_stopped() {
            break;
        }
        for walk in round {
            walks += 1;
            counts.transitions += walk.steps;
            counts.depth = counts.depth.max(walk.depth);
            counts.coverage |= walk.coverage;
            if let Some(actions) = walk.violation {
                control.set_violated(true);
                found = trace::confirm(system, &opening, &actions, control);
                was_cut_short = found.is_none();
                break;
            }
            archive.learn(walk.findings);
        }
        counts.states = archive.distinct().max(1);
        control.publish(counts.states, counts.states, counts.depth);
    }
    let incomplete = Verdict::Incomplete(Incomplete {
        stop: control.stopped().filter(|_| walks < last || was_cut_short),
        holds_to_term: None,
    });
    SearchOutcome {
        verdict: found.map_or(incomplete, Verdict::Violated),
        counts,
        walks,
        reductions: BTreeSet::new(),
        abandoned: Vec::new(),
        has_assumed: false,
        audit_time: Duration::ZERO,
        fingerprint_bits: u128::BITS,
        census: Vec::new(),
    }
}
