//! One thread's share of a search: expand a batch of states, then keep the successors that are new.

use hashbrown::HashSet;
use parking_lot::Mutex;
use raftcheck_system::CoverageBits;

use super::search::SearchContext;
use crate::control::interruptible;
use crate::expand::Expander;
use crate::intern::Id;
use crate::outcome::Counts;
use crate::state::{Fingerprint, State};
use crate::visited::{Inserter, Visited};

/// The number of states whose successors are looked up in the visited set together.
const BATCH: usize = 64;

pub struct Worker<'a, const N: usize> {
    pub expander: Expander<'a, N>,
    context: SearchContext<'a>,
    transitions: u64,
    /// The coverage of steps that were taken before the present expander was made.
    earlier_coverage: CoverageBits,
    /// Of the states with a violating step, the one of least fingerprint.
    pub violator: Option<(Fingerprint, State<N>)>,
    census: HashSet<[Id; N]>,
    inserter: Inserter,
    /// For each state of the batch that has been expanded, where its successors end.
    ends: Vec<usize>,
}

impl<const N: usize> Worker<'_, N> {
    /// Expands `parents` in order, and calls `keep` with each new state, after a function that gives the
    /// place of its parent.
    ///
    /// Returns the number of parents that were expanded, which is all of them unless the search is stopped.
    /// If it fails instead, new states may be lost.
    pub fn process(
        &mut self,
        visited: &Visited,
        parents: &[State<N>],
        mut keep: impl FnMut(&dyn Fn() -> usize, &State<N>),
    ) -> usize {
        let SearchContext {
            capacity, control, ..
        } = self.context;
        let mut done = 0;
        for batch in parents.chunks(BATCH).take_while(|_| !control.is_stopped()) {
            self.ends.clear();
            // A state that is interrupted adds nothing to `ends`, so its successors are left out.
            let _stopped = interruptible(|| self.expand(batch));
            let successors = self.expander.successors();
            let sums = &successors.sums[..self.ends.last().copied().unwrap_or(0)];
            visited.insert_all(&mut self.inserter, sums, capacity, control, |place| {
                let parent = || done + self.ends.partition_point(|&end| end <= place);
                keep(&parent, &successors.states[place]);
            });
            done += self.ends.len();
        }
        done
    }

    /// Goes on from what a saved search had counted and found.
    pub fn take_over(&mut self, counts: Counts, violator: Option<State<N>>) {
        self.transitions = counts.transitions;
        self.earlier_coverage = counts.coverage;
        self.violator = violator.map(|state| (self.expander.fingerprint(&state), state));
    }

    fn expand(&mut self, batch: &[State<N>]) {
        self.expander.begin_batch(
            self.context
                .capacity
                .max_cached(rayon::current_num_threads()),
        );
        for state in batch {
            if self.context.census {
                self.census.extend(self.expander.combinations(state));
            }
            let expansion = self.expander.expand(state);
            self.transitions += expansion.transitions;
            self.ends.push(self.expander.successors().sums.len());
            if expansion.is_violating {
                let sum = self.expander.fingerprint(state);
                if self.violator.is_none_or(|(least, _)| sum < least) {
                    self.violator = Some((sum, *state));
                }
            }
        }
    }

    fn coverage(&self) -> CoverageBits {
        self.earlier_coverage | self.expander.coverage()
    }
}

/// A worker for each thread of the current rayon pool, and the visited set that they fill.
pub struct Team<'a, const N: usize> {
    pub context: SearchContext<'a>,
    pub visited: Visited,
    pub initial: State<N>,
    pub workers: Vec<Mutex<Worker<'a, N>>>,
}

impl<'a, const N: usize> Team<'a, N> {
    pub fn new(context: SearchContext<'a>) -> Self {
        let worker = |_| {
            Mutex::new(Worker {
                expander: Expander::new(context.oracle),
                context,
                transitions: 0,
                earlier_coverage: 0,
                violator: None,
                census: HashSet::new(),
                inserter: Inserter::new(),
                ends: Vec::new(),
            })
        };
        let mut workers: Vec<_> = (0..rayon::current_num_threads()).map(worker).collect();
        let initial = workers[0].get_mut().expander.initial();
        let mut team = Self {
            context,
            visited: Visited::new(),
            initial,
            workers,
        };
        team.start_over();
        team
    }

    /// Forgets every state but the first. The caches stay warm.
    pub fn start_over(&mut self) {
        let SearchContext {
            capacity, control, ..
        } = self.context;
        self.visited = Visited::new();
        control.set_resumed_states(0);
        for worker in &mut self.workers {
            worker.get_mut().inserter = Inserter::new();
            worker.get_mut().expander.forget_successors();
        }
        let Worker {
            expander, inserter, ..
        } = self.workers[0].get_mut();
        let first = [expander.fingerprint(&self.initial)];
        self.visited
            .insert_all(inserter, &first, capacity, control, |_| {});
    }

    /// Frees all the memory of the workers' caches.
    pub fn drop_caches(&self) {
        self.each(|_, worker| {
            worker.earlier_coverage = worker.coverage();
            worker.expander = Expander::new(self.context.oracle);
        });
    }

    /// Runs `job` on every thread, with its number and its worker.
    pub fn each<R: Send>(&self, job: impl Fn(usize, &mut Worker<'a, N>) -> R + Sync) -> Vec<R> {
        rayon::broadcast(|thread| job(thread.index(), &mut self.workers[thread.index()].lock()))
    }

    pub fn counts(&self, depth: u64) -> Counts {
        let mut counts = Counts {
            states: self.visited.len(),
            depth,
            ..Counts::default()
        };
        for worker in &self.workers {
            let worker = worker.lock();
            counts.transitions += worker.transitions;
            counts.coverage |= worker.coverage();
        }
        counts
    }

    pub fn census(&self) -> Vec<Vec<Id>> {
        let all: HashSet<[Id; N]> = self
            .workers
            .iter()
            .flat_map(|worker| worker.lock().census.clone())
            .collect();
        all.into_iter().map(Vec::from).collect()
    }
}
