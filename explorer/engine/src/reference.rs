//! The same system on stateright's own checkers, as an unreduced reference.
//!
//! The model is a [`World`], not stateright's `ActorModel`, whose sets hash without their length and
//! so merge distinct states, and whose network hashes the last delivery and so multiplies them.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use raftcheck_system::{ActionOf, CoverageBits, StepStatus, System, World};
use stateright::{Checker, HasDiscoveries, Model, Property};

use crate::control::Control;
use crate::options::{Options, Order};
use crate::outcome::{Counts, Incomplete, SearchOutcome, Verdict};
use crate::trace::{self, Run};

const SAFE: &str = "safe";

/// Explores every state of `system` that can follow the `opening`. Its terms must be bounded. Of
/// `options`, only the order and the threads apply.
pub fn check_with_stateright<S: System>(
    system: &Arc<S>,
    opening: &Run<S>,
    options: &Options,
    control: &Arc<Control>,
) -> SearchOutcome<S> {
    assert!(
        system.term_bound().is_some(),
        "stateright needs a bound on terms"
    );
    let model = Reference {
        system: system.clone(),
        opening: opening.clone().into_opening(),
        control: control.clone(),
        coverage: [opening.coverage() as u64, (opening.coverage() >> 64) as u64]
            .map(AtomicU64::new),
        cut_short: AtomicBool::new(false),
        met_violation: AtomicBool::new(opening.violation(system).is_some()),
        is_over: AtomicBool::new(false),
    };
    let builder = model
        .checker()
        .threads(options.threads)
        .finish_when(HasDiscoveries::AnyFailures);
    let (verdict, counts) = match options.order {
        Order::Bfs => finish(builder.spawn_bfs()),
        Order::Dfs => finish(builder.spawn_dfs()),
    };
    SearchOutcome {
        verdict,
        counts,
        reductions: BTreeSet::new(),
        abandoned: Vec::new(),
        has_assumed: false,
        audit_time: Duration::ZERO,
        walks: 0,
        fingerprint_bits: u64::BITS,
        census: Vec::new(),
    }
}

fn finish<S: System>(mut checker: impl Checker<Reference<S>>) -> (Verdict<S>, Counts) {
    // stateright counts the first state as a visit and as a level.
    let counts = |checker: &dyn Fn() -> [usize; 3], coverage| {
        let [states, visits, levels] = checker().map(|count| count as u64);
        Counts {
            states,
            transitions: visits.saturating_sub(1),
            depth: levels.saturating_sub(1),
            coverage,
        }
    };
    let workers = checker.handles();
    let Reference {
        system,
        opening,
        control,
        coverage,
        cut_short,
        met_violation,
        is_over,
    } = checker.model();
    let system: &S = system;
    let sizes = || {
        [
            checker.unique_state_count(),
            checker.state_count(),
            checker.max_depth(),
        ]
    };
    while !workers.iter().all(|worker| worker.is_finished()) {
        let so_far = counts(&sizes, 0);
        control.publish(so_far.states, so_far.states, so_far.depth);
        std::thread::sleep(Duration::from_millis(5));
    }
    // A worker that panicked has left states unexplored, and only joining tells.
    for worker in workers {
        worker
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    }
    is_over.store(true, Relaxed);
    let stopped = || {
        Verdict::Incomplete(Incomplete {
            stop: control.stopped(),
            holds_to_term: None,
        })
    };
    let path = met_violation
        .load(Relaxed)
        .then(|| checker.discovery(SAFE))
        .flatten();
    let verdict = if let Some(path) = path {
        control.set_violated(true);
        let found = trace::confirm(system, opening, &path.into_actions(), control);
        found.map_or_else(stopped, Verdict::Violated)
    } else if cut_short.load(Relaxed) || control.is_stopped() {
        stopped()
    } else {
        Verdict::Holds
    };
    (
        verdict,
        counts(
            &sizes,
            coverage.iter().rev().fold(0, |high, half| {
                high << 64 | CoverageBits::from(half.load(Relaxed))
            }),
        ),
    )
}

struct Reference<S: System> {
    system: Arc<S>,
    opening: Run<S>,
    control: Arc<Control>,
    /// The low half and the high half of the coverage bits.
    coverage: [AtomicU64; 2],
    /// Whether a state was left unexpanded. stateright's `is_done` is true even then.
    cut_short: AtomicBool,
    /// Whether a path is worth asking for. stateright rebuilds that of every discovery, even of a stop.
    met_violation: AtomicBool,
    /// Whether the workers have ended. stateright then takes steps again to rebuild a path, and must not
    /// be refused them.
    is_over: AtomicBool,
}

impl<S: System> Reference<S> {
    /// Whether to leave out the rest of the search, which is then known to be cut short.
    fn gives_up(&self) -> bool {
        let gives_up = self.control.is_stopped() && !self.is_over.load(Relaxed);
        if gives_up {
            self.cut_short.store(true, Relaxed);
        }
        gives_up
    }
}

impl<S: System> Model for Reference<S> {
    /// `None` stands for every violation. It is a state, since stateright judges only states, and
    /// only those within its boundary.
    type State = Option<World<S>>;
    type Action = ActionOf<S>;

    fn init_states(&self) -> Vec<Self::State> {
        vec![
            self.opening
                .violation(&self.system)
                .is_none()
                .then(|| self.opening.world().clone()),
        ]
    }

    fn actions(&self, state: &Self::State, actions: &mut Vec<Self::Action>) {
        actions.extend(
            state
                .iter()
                .filter(|_| !self.gives_up())
                .flat_map(|world| world.actions(&self.system)),
        );
    }

    fn next_state(&self, state: &Self::State, action: Self::Action) -> Option<Self::State> {
        let world = state.as_ref().filter(|_| !self.gives_up())?;
        let step = world.take(&self.system, &action)?;
        match step.status {
            StepStatus::Violated(_) => {
                self.met_violation.store(true, Relaxed);
                Some(None)
            }
            StepStatus::OverBudget => None,
            StepStatus::Fine => {
                for (known, half) in self
                    .coverage
                    .iter()
                    .zip([step.coverage as u64, (step.coverage >> 64) as u64])
                {
                    if half & !known.load(Relaxed) != 0 {
                        known.fetch_or(half, Relaxed);
                    }
                }
                (step.world != *world).then_some(Some(step.world))
            }
        }
    }

    /// A stop closes the boundary, since stateright's own timeout is ignored on one thread.
    fn within_boundary(&self, state: &Self::State) -> bool {
        state.is_none() || !self.gives_up()
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![
            Property::always(SAFE, |_, state: &Self::State| state.is_some()),
            // stateright ends a search once every property has a discovery. This one has a
            // discovery only when the search is stopped.
            Property::always("running", |model: &Self, _| !model.cut_short.load(Relaxed)),
        ]
    }
}
