//! A naive search, and the comparisons that every system must pass.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use itertools::Itertools;
use raftcheck_engine::{Counts, Options, Order, Reduction, SearchOutcome, Verdict};
use raftcheck_system::{Renaming, ServerId, StepStatus, System, World};

/// A system, and where the two engines are compiled for it.
pub trait Searched: System {
    fn check(&self, options: &Options) -> SearchOutcome<Self>;
    fn check_with_stateright(self: &Arc<Self>, options: &Options) -> SearchOutcome<Self>;
}

pub struct Naive<S: System> {
    pub counts: Counts,
    /// The length of the shortest violating run.
    pub violation: Option<usize>,
    pub census: HashSet<Vec<S::State>>,
}

/// Breadth first over whole states, compared with `Eq`. `None` past `limit` states.
pub fn naive<S: System>(system: &S, limit: usize) -> Option<Naive<S>> {
    let mut level = vec![World::initial(system)];
    let mut seen: HashSet<World<S>> = level.iter().cloned().collect();
    let mut counts = Counts::default();
    let mut violation = level[0].invariant(system).err().map(|_| 0);
    while !level.is_empty() && violation.is_none() {
        let mut next = Vec::new();
        let depth = counts.depth as usize;
        for world in &level {
            for step in world
                .actions(system)
                .iter()
                .filter_map(|action| world.take(system, action))
            {
                match step.status {
                    StepStatus::Violated(_) => violation = Some(depth + 1),
                    StepStatus::OverBudget => {}
                    StepStatus::Fine => {
                        counts.coverage |= step.coverage;
                        counts.transitions += u64::from(step.world != *world);
                        if seen.insert(step.world.clone()) {
                            next.push(step.world);
                        }
                    }
                }
            }
            if seen.len() > limit {
                return None;
            }
        }
        counts.depth += u64::from(!next.is_empty());
        level = next;
    }
    counts.states = seen.len() as u64;
    let census = seen
        .iter()
        .map(|world| world.actors.iter().map(|state| (**state).clone()).collect())
        .collect();
    Some(Naive {
        counts,
        violation,
        census,
    })
}

pub fn options(reductions: &[Reduction]) -> Options {
    Options {
        threads: 2,
        reductions: reductions.iter().copied().collect(),
        census: true,
        ..Options::default()
    }
}

pub fn run<S: Searched>(system: &S, options: &Options) -> SearchOutcome<S> {
    system.check(options)
}

/// The property that broke, or `None` if all hold.
pub fn broken<S: System>(outcome: &SearchOutcome<S>) -> Option<&str> {
    match &outcome.verdict {
        Verdict::Holds => None,
        Verdict::Violated(found) => Some(&found.violation.property),
        Verdict::Incomplete(why) => panic!("incomplete: {why:?}"),
    }
}

/// Each combination of states under every renaming that the system allows.
pub fn renamings<S: System>(
    system: &S,
    census: impl IntoIterator<Item = Vec<S::State>>,
) -> HashSet<Vec<S::State>> {
    let actors = system.actors();
    let classes = system.symmetry();
    let class = |id: ServerId| {
        classes
            .iter()
            .position(|class| class.contains(&id))
            .ok_or(id)
    };
    let allowed = |names: &Vec<ServerId>| {
        ServerId::all(actors)
            .zip(names)
            .all(|(old, &new)| class(old) == class(new))
    };
    let permutations = ServerId::all(actors)
        .permutations(actors)
        .filter(allowed)
        .collect_vec();
    let renamed = |states: &[S::State], names: &[ServerId]| {
        let placed = names.iter().zip(states).sorted_by_key(|(name, _)| **name);
        placed
            .map(|(_, state)| Renaming::servers(names).of(state))
            .collect()
    };
    census
        .into_iter()
        .flat_map(|states| {
            permutations
                .iter()
                .map(|names| renamed(&states, names))
                .collect_vec()
        })
        .collect()
}

/// Both engines, in both orders and without reductions, give what the naive search gives.
pub fn assert_engines_agree<S: Searched>(system: &Arc<S>, twin: &Naive<S>) {
    let sizes = |counts: Counts| (counts.states, counts.transitions, counts.coverage);
    for order in [Order::Bfs, Order::Dfs] {
        let options = Options {
            order,
            ..options(&[])
        };
        let fast = run(&**system, &options);
        let reference = system.check_with_stateright(&options);
        assert_eq!(
            [&fast, &reference].map(|outcome| broken(outcome).is_some()),
            [twin.violation.is_some(); 2]
        );
        if twin.violation.is_none() {
            assert_eq!(
                [sizes(fast.counts), sizes(reference.counts)],
                [sizes(twin.counts); 2],
                "{order:?}"
            );
        }
        if order == Order::Bfs {
            assert_eq!(
                (fast.counts.states, fast.counts.depth),
                (twin.counts.states, twin.counts.depth)
            );
            if let Verdict::Violated(found) = &fast.verdict {
                assert_eq!(
                    Some(found.run.steps.len()),
                    twin.violation,
                    "a shortest counterexample"
                );
            }
        }
    }
}

/// Alone and together, those that keep every term open lose no verdict and no combination of states.
pub fn assert_reductions_agree<S: Searched>(system: &S, twin: &Naive<S>) {
    let all = [
        Reduction::IdleMessages,
        Reduction::Symmetry,
        Reduction::LazyActors,
    ];
    for reductions in all.into_iter().powerset().skip(1) {
        let outcome = run(system, &options(&reductions));
        assert_eq!(
            broken(&outcome).is_some(),
            twin.violation.is_some(),
            "{reductions:?}"
        );
        if twin.violation.is_none() {
            assert_eq!(outcome.counts.coverage, twin.counts.coverage);
            let reached = outcome.census.into_iter();
            let expected = twin.census.clone();
            if outcome.reductions.contains(&Reduction::Symmetry) {
                assert!(
                    renamings(system, reached) == renamings(system, expected),
                    "{reductions:?}"
                );
            } else {
                assert!(
                    reached.collect::<HashSet<_>>() == expected,
                    "{reductions:?}"
                );
            }
        }
    }
}

/// With every reduction, neither threads nor order change the counts, nor threads the counterexample.
pub fn assert_threads_agree<S: Searched>(system: &S) {
    let mut sizes = BTreeSet::new();
    let mut breadth_first = Vec::new();
    for (order, threads) in [Order::Bfs, Order::Dfs]
        .into_iter()
        .cartesian_product([1, 2, 8])
    {
        let outcome = run(
            system,
            &Options {
                order,
                threads,
                ..Options::default()
            },
        );
        let (counts, actions) = match &outcome.verdict {
            Verdict::Violated(found) => (None, found.run.actions().cloned().collect_vec()),
            _ => (
                Some((
                    outcome.counts.states,
                    outcome.counts.transitions,
                    outcome.counts.coverage,
                )),
                Vec::new(),
            ),
        };
        sizes.insert(counts);
        if order == Order::Bfs {
            breadth_first.push((outcome.counts, actions));
        }
    }
    assert_eq!(sizes.len(), 1, "{sizes:?}");
    assert!(breadth_first.iter().all_equal(), "{breadth_first:?}");
}
