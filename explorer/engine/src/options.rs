//! How to search.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::checkpoint::Saving;
use crate::{Capacity, Reduction};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Bfs,
    Dfs,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub order: Order,
    pub threads: usize,
    /// Those to use where the system allows and the audits agree.
    pub reductions: BTreeSet<Reduction>,
    /// If terms are unbounded and cannot be closed, the highest bound to try instead.
    pub fallback_terms: u16,
    /// Whether to fill in [`SearchOutcome::census`].
    pub census: bool,
    /// Which walks a simulation takes.
    pub seed: u64,
    /// How many, or `None` to go on until it is stopped.
    pub walks: Option<u64>,
    /// Only a breadth-first search spills, is saved and can be resumed.
    pub capacity: Capacity,
    pub saving: Option<Saving>,
    /// A checkpoint of the same system and opening, which [`crate::checkpoint::label`] has accepted.
    pub resume: Option<PathBuf>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            order: Order::Bfs,
            threads: std::thread::available_parallelism().map_or(1, usize::from),
            reductions: Reduction::ALL.into(),
            fallback_terms: 3,
            census: false,
            seed: 0,
            walks: None,
            capacity: Capacity::default(),
            saving: None,
            resume: None,
        }
    }
}

impl Options {
    pub(crate) fn thread_pool(&self) -> rayon::ThreadPool {
        rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads)
            .build()
            .expect("threads can start")
    }
}
