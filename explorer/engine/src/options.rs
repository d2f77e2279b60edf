//! How to search.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::capacity::Capacity;
use crate::checkpoint::Saving;

/// A way to search fewer states and still meet every violation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reduction {
    /// Drop a message whose delivery would do nothing, now or later.
    IdleMessages,
    /// Keep one canonical representative of the states that differ only in the names of actors.
    Symmetry,
    /// Communication-closed rounds: finish each term before the next begins.
    OneTermAtATime,
    /// Partial-order reduction: let a lazy actor's state stand for all that it can do on its own.
    LazyActors,
}

impl Reduction {
    pub const ALL: [Self; 4] = [
        Self::IdleMessages,
        Self::Symmetry,
        Self::OneTermAtATime,
        Self::LazyActors,
    ];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Bfs,
    Dfs,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub order: Order,
    pub threads: usize,
    /// The reductions to use, where the system allows them and their audits pass.
    pub reductions: BTreeSet<Reduction>,
    /// If terms are unbounded and cannot be closed, the highest bound to try instead.
    pub fallback_terms: u16,
    /// Whether to fill in [`census`](crate::SearchOutcome::census).
    pub census: bool,
    /// The seed from which a simulation draws its walks.
    pub seed: u64,
    /// The number of walks that a simulation takes, or `None` to go on until it is stopped.
    pub walks: Option<u64>,
    /// The memory that a search may take. Only a breadth-first search spills to disk.
    pub capacity: Capacity,
    /// Where to write checkpoints. Only a breadth-first search is saved and can be resumed.
    pub saving: Option<Saving>,
    /// A checkpoint to go on from. It must be of the same system and opening, and
    /// [`label`](crate::checkpoint::label) must have accepted it.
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
