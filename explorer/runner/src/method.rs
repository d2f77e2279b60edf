//! How to search: the engine, its order, and the limits on it.

use std::path::PathBuf;

use raftcheck_engine::checkpoint::Saving;
use serde::{Deserialize, Serialize};

use crate::watch::Limits;

/// How to search.
#[derive(Clone)]
pub struct Method {
    pub engine: Engine,
    pub order: Order,
    pub reduce: bool,
    pub threads: Option<u16>,
    pub limits: Limits,
    pub seed: u64,
    /// Where to spill.
    pub scratch: Option<PathBuf>,
    pub saving: Option<Saving>,
    pub resume: Option<PathBuf>,
}

impl Default for Method {
    fn default() -> Self {
        Self {
            engine: Engine::Fast,
            order: Order::Bfs,
            reduce: true,
            threads: None,
            limits: Limits::default(),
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
