//! The ways in which a check can end with no verdict.

use raftcheck_engine::{self as engine, Stop};
use serde::{Deserialize, Serialize};

use crate::method::Engine;

/// Why a check has no verdict, and how to go on with it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Incomplete {
    pub reason: Reason,
    pub after_seconds: f64,
    /// With unbounded terms that could not be closed, the highest bound under which the spec held.
    pub holds_to_term: Option<u16>,
    /// Whether the search was stopped while working out the way to a violation.
    pub met_violation: bool,
    /// Whether every property held in every state, and only the search for a goal did not finish.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_goals: bool,
    /// Whether it was no search that was stopped, but the reading of recorded logs.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_log: bool,
    /// Whether the search did not come back when it was told to stop.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub given_up: bool,
    /// What went wrong, if the search could not stop in good order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// The path of the search's last checkpoint.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<String>,
    /// The command that resumes from the checkpoint.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resume: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    #[default]
    Timeout,
    Memory,
    Signal,
    Disk,
    /// The checkpoint to resume from does not fit.
    Checkpoint,
    /// Unbounded terms could not be closed, and the search reached `bounds.fallback-terms`.
    FallbackTerms,
    /// The search for a recovery gave up, so `progress` could not be judged in some state.
    Undecided,
    /// A simulation ran its course.
    Simulation,
    /// A trace was replayed, and nothing was searched.
    Replay,
}

impl From<Stop> for Reason {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Timeout => Self::Timeout,
            Stop::Memory => Self::Memory,
            Stop::Signal => Self::Signal,
            Stop::Disk => Self::Disk,
            Stop::Checkpoint => Self::Checkpoint,
        }
    }
}

impl Incomplete {
    pub(super) fn of_search(ended: engine::Incomplete, engine: Engine) -> Self {
        let reason = match ended.stop {
            Some(stop) => stop.into(),
            None if engine == Engine::Simulation => Reason::Simulation,
            None => Reason::FallbackTerms,
        };
        Self {
            reason,
            holds_to_term: ended.holds_to_term,
            ..Self::default()
        }
    }

    pub(super) fn undecided(why: String) -> Self {
        Self {
            reason: Reason::Undecided,
            failure: Some(why),
            ..Self::default()
        }
    }

    pub(super) fn given_up(stop: Stop) -> Self {
        Self {
            reason: stop.into(),
            given_up: true,
            ..Self::default()
        }
    }

    /// Whether something stopped the search, so that it could get further if it went on.
    pub fn was_interrupted(&self) -> bool {
        use Reason::*;
        matches!(self.reason, Timeout | Memory | Signal | Disk | Checkpoint)
    }
}
