//! How to search: the engine, its order, and the limits on it.

use std::path::PathBuf;
use std::time::Duration;

use raftcheck_engine::checkpoint::Saving;
use serde::{Deserialize, Serialize};

use crate::memory;

#[derive(Clone)]
pub struct Method {
    pub engine: Engine,
    pub order: Order,
    /// Whether to use every reduction that applies, or none.
    pub reduce: bool,
    /// `None` for one on each core.
    pub threads: Option<u16>,
    pub limits: Limits,
    /// Picks the walks of a simulation.
    pub seed: u64,
    /// The folder into which a search spills when memory is short.
    pub scratch: Option<PathBuf>,
    /// Where and how often checkpoints are written.
    pub saving: Option<Saving>,
    /// The checkpoint that the search goes on from.
    pub resume: Option<PathBuf>,
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub timeout: Option<Duration>,
    /// The most memory that the whole process may hold, in bytes.
    pub memory: u64,
}

impl Default for Method {
    fn default() -> Self {
        Self {
            engine: Engine::Fast,
            order: Order::Bfs,
            reduce: true,
            threads: None,
            limits: Limits {
                timeout: None,
                memory: memory::default_cap(),
            },
            seed: 0,
            scratch: None,
            saving: None,
            resume: None,
        }
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::EnumMessage,
    strum::IntoStaticStr,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Engine {
    #[default]
    Fast,
    /// The reference, which never reduces
    Stateright,
    Simulation,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::EnumMessage,
    strum::IntoStaticStr,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Order {
    /// Breadth first: the shortest counterexample
    #[default]
    Bfs,
    /// Depth first: no queue of a whole level
    Dfs,
}
