//! One thread's share of a search: expand a batch of states, then keep the successors that are new.
//!
//! Each successor's slot is prefetched as it is made, so it is in cache by the time it is tried.

use hashbrown::HashSet;
use parking_lot::Mutex;

use super::Context;
use super::expand::{Expander, Sink};
use super::path::Via;
use super::state::{Fingerprint, State};
use super::visited::{Insertion, Tables, Visited};
use crate::Counts;
use crate::store::Id;

/// How many states' successors are in flight at once.
const BATCH: usize = 16;

pub struct Worker<'a, const N: usize> {
    pub expander: Expander<'a, N>,
    context: Context<'a>,
    transitions: u64,
    /// Of the states with a violating step, the one of least fingerprint.
    pub culprit: Option<(Fingerprint, State<N>)>,
    census: HashSet<[Id; N]>,
    candidates: Vec<Candidate<N>>,
}

struct Candidate<const N: usize> {
    sum: Fingerprint,
    parent: u32,
    state: State<N>,
}

struct Gather<'g, const N: usize> {
    tables: &'g Tables,
    candidates: &'g mut Vec<Candidate<N>>,
    parent: u32,
    violated: bool,
}

impl<const N: usize> Sink<N> for Gather<'_, N> {
    #[inline(always)]
    fn successor(&mut self, _: Via, _: &[u8; N], state: &State<N>, sum: Fingerprint) {
        self.tables.prefetch(sum);
        self.candidates.push(Candidate { sum, parent: self.parent, state: *state });
    }

    fn violation(&mut self, _: Via) {
        self.violated = true;
    }
}

impl<const N: usize> Worker<'_, N> {
    /// Expands `parents`, and calls `keep` with each new state and the place of its parent.
    /// If the search is stopped meanwhile, some may be missed.
    pub fn process(
        &mut self,
        visited: &Visited,
        parents: &[State<N>],
        mut keep: impl FnMut(usize, &State<N>),
    ) {
        if self.context.census {
            self.census.extend(parents.iter().map(|parent| parent.locals));
        }
        let mut tables = visited.open();
        let mut added = 0;
        for (first, batch) in (0..).step_by(BATCH).zip(parents.chunks(BATCH)) {
            self.gather(&tables, first, batch);
            for candidate in &self.candidates {
                loop {
                    match tables.insert(candidate.sum) {
                        Insertion::Known => break,
                        Insertion::New => {
                            added += 1;
                            break keep(candidate.parent as usize, &candidate.state);
                        }
                        Insertion::Full => {
                            visited.close(
                                tables,
                                std::mem::take(&mut added),
                                true,
                                self.context.control,
                            );
                            if self.context.control.stopped().is_some() {
                                return;
                            }
                            tables = visited.open();
                        }
                    }
                }
            }
        }
        visited.close(tables, added, false, self.context.control);
    }

    fn gather(&mut self, tables: &Tables, first: u32, batch: &[State<N>]) {
        self.candidates.clear();
        for (parent, state) in (first..).zip(batch) {
            let mut sink =
                Gather { tables, candidates: &mut self.candidates, parent, violated: false };
            self.expander.expand(state, &mut sink);
            if sink.violated {
                let sum = self.expander.fingerprint(state);
                if self.culprit.is_none_or(|(least, _)| sum < least) {
                    self.culprit = Some((sum, *state));
                }
            }
        }
        self.transitions += self.candidates.len() as u64;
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
                culprit: None,
                census: HashSet::new(),
                candidates: Vec::new(),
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
        self.visited = Visited::new();
        let tables = self.visited.open();
        tables.insert(self.workers[0].get_mut().expander.fingerprint(&self.initial));
        self.visited.close(tables, 1, false, self.context.control);
    }

    /// Runs `job` on every thread, with its worker.
    pub fn each<R: Send>(&self, job: impl Fn(&mut Worker<'a, N>) -> R + Sync) -> Vec<R> {
        rayon::broadcast(|thread| job(&mut self.workers[thread.index()].lock()))
    }

    pub fn counts(&self, depth: u64) -> Counts {
        let mut counts = Counts { states: self.visited.len(), depth, ..Counts::default() };
        for worker in &self.workers {
            let worker = worker.lock();
            counts.transitions += worker.transitions;
            counts.marks |= worker.expander.marks;
        }
        counts
    }

    pub fn census(&self) -> Vec<Vec<Id>> {
        let all: HashSet<[Id; N]> =
            self.workers.iter().flat_map(|worker| worker.lock().census.clone()).collect();
        all.into_iter().map(Vec::from).collect()
    }
}
