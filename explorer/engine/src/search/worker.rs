//! One thread's share of a search: expand a batch of states, then keep the successors that are new.

use hashbrown::HashSet;
use parking_lot::Mutex;
use raftcheck_system::CoverageBits;

use super::Context;
use super::expand::{Expander, Successors};
use super::state::{Fingerprint, State};
use super::visited::{Inserter, Visited};
use crate::Counts;
use crate::store::Id;

/// How many states' successors are in flight at once.
const BATCH: usize = 64;

pub struct Worker<'a, const N: usize> {
    pub expander: Expander<'a, N>,
    context: Context<'a>,
    transitions: u64,
    /// Of steps that its present caches do not know of.
    coverage: CoverageBits,
    /// Of the states with a violating step, the one of least fingerprint.
    pub culprit: Option<(Fingerprint, State<N>)>,
    census: HashSet<[Id; N]>,
    successors: Successors<N>,
    inserter: Inserter,
}

impl<const N: usize> Worker<'_, N> {
    /// Expands `parents`, and calls `keep` with each new state and a way to ask for its parent's place.
    /// If the search fails meanwhile, some may be missed.
    pub fn process(
        &mut self,
        visited: &Visited,
        parents: &[State<N>],
        mut keep: impl FnMut(&mut dyn FnMut() -> usize, &State<N>),
    ) {
        if self.context.census {
            self.census
                .extend(parents.iter().flat_map(|parent| self.expander.combinations(parent)));
        }
        for (first, batch) in (0..).step_by(BATCH).zip(parents.chunks(BATCH)) {
            self.expander.cache.trim();
            self.expander.lazy.trim();
            self.expander.closer.trim();
            let ends = self.expand(batch);
            let (Successors { sums, states, .. }, mut parent) = (&self.successors, 0);
            visited.insert_all(
                &mut self.inserter,
                sums,
                (self.context.capacity, self.context.control),
                |place| {
                    let parent = || {
                        parent += ends[parent..].iter().take_while(|&&end| end <= place).count();
                        first + parent
                    };
                    keep(&mut { parent }, &states[place]);
                },
            );
        }
    }

    /// Goes on from what a saved search had counted and found.
    pub fn take_over(&mut self, counts: Counts, culprit: Option<State<N>>) {
        (self.transitions, self.coverage) = (counts.transitions, counts.coverage);
        self.culprit = culprit.map(|culprit| (self.expander.fingerprint(&culprit), culprit));
    }

    /// Replaces the successors with those of `batch`, and gives where those of each parent end.
    fn expand(&mut self, batch: &[State<N>]) -> [usize; BATCH] {
        let (out, mut ends) = (&mut self.successors, [0; BATCH]);
        out.sums.clear();
        out.states.clear();
        batch.iter().for_each(|state| self.expander.cache.moves.prefetch_inboxes(state));
        for (state, end) in batch.iter().zip(&mut ends) {
            self.expander.expand(state, out);
            *end = out.sums.len();
            if !out.violations.is_empty() {
                out.violations.clear();
                let sum = self.expander.fingerprint(state);
                if self.culprit.is_none_or(|(least, _)| sum < least) {
                    self.culprit = Some((sum, *state));
                }
            }
        }
        self.transitions += std::mem::take(&mut out.transitions);
        ends
    }
}

/// A worker for each thread of the current pool, and the set that they fill.
pub struct Crew<'a, const N: usize> {
    pub context: Context<'a>,
    pub visited: Visited,
    pub initial: State<N>,
    pub workers: Vec<Mutex<Worker<'a, N>>>,
}

impl<'a, const N: usize> Crew<'a, N> {
    pub fn new(context: Context<'a>) -> Self {
        let worker = |_| {
            Mutex::new(Worker {
                expander: Expander::new(context.oracle),
                context,
                transitions: 0,
                coverage: 0,
                culprit: None,
                census: HashSet::new(),
                successors: Successors::default(),
                inserter: Inserter::new(),
            })
        };
        let mut workers: Vec<_> = (0..rayon::current_num_threads()).map(worker).collect();
        let initial = workers[0].get_mut().expander.initial();
        let mut crew = Self { context, visited: Visited::new(), initial, workers };
        crew.start_over();
        crew
    }

    /// Forgets every state but the first. The caches stay warm.
    pub fn start_over(&mut self) {
        self.visited = self.context.visited();
        self.context.control.set_resumed_states(0);
        for worker in &mut self.workers {
            worker.get_mut().inserter = Inserter::new();
            worker.get_mut().expander.lazy.forget_endings();
        }
        let Worker { expander, inserter, .. } = self.workers[0].get_mut();
        self.visited.insert_all(
            inserter,
            &[expander.fingerprint(&self.initial)],
            (self.context.capacity, self.context.control),
            |_| {},
        );
    }

    pub fn forget_caches(&self) {
        self.each(|_, worker| {
            worker.coverage |= worker.expander.cache.moves.coverage();
            worker.expander = Expander::new(self.context.oracle);
        });
    }

    /// Runs `job` on every thread, with its number and its worker.
    pub fn each<R: Send>(&self, job: impl Fn(usize, &mut Worker<'a, N>) -> R + Sync) -> Vec<R> {
        rayon::broadcast(|thread| job(thread.index(), &mut self.workers[thread.index()].lock()))
    }

    pub fn counts(&self, depth: u64) -> Counts {
        let mut counts = Counts { states: self.visited.len(), depth, ..Counts::default() };
        for worker in &self.workers {
            let worker = worker.lock();
            counts.transitions += worker.transitions;
            counts.coverage |= worker.coverage | worker.expander.cache.moves.coverage();
        }
        counts
    }

    pub fn census(&self) -> Vec<Vec<Id>> {
        let all: HashSet<[Id; N]> =
            self.workers.iter().flat_map(|worker| worker.lock().census.clone()).collect();
        all.into_iter().map(Vec::from).collect()
    }
}
