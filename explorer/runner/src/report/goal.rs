//! The result of searching for a run that reaches a goal.

use raftcheck_cluster::Goal;
use raftcheck_engine::Stop;
use serde::{Deserialize, Serialize};

use super::incomplete::Incomplete;
use crate::method::Engine;
use crate::model::{Model, SearchEnd, Searched};
use crate::review::{Breach, Review};
use crate::trace::Trace;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GoalResult {
    pub goal: Goal,
    /// `None` if the search ended before it could tell.
    pub reached: Option<bool>,
    /// The path of the run's trace, if it could be written.
    pub trace: Option<String>,
    /// A property that the run breaks on its way to the goal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub breaks: Option<Breach>,
    /// Why the search ended before it could tell.
    #[serde(skip)]
    pub incomplete: Option<Incomplete>,
    #[serde(skip)]
    pub run: Option<Trace>,
    /// How many states the search met.
    #[serde(skip)]
    pub states: u64,
    /// How many walks it took, if it was a simulation.
    #[serde(skip)]
    pub walks: u64,
}

impl GoalResult {
    /// The search for a goal judges no property, so its run is reviewed on `model`, which does.
    pub(crate) fn of_search(goal: Goal, searched: Searched, model: &Model, engine: Engine) -> Self {
        let open = Self {
            goal,
            reached: None,
            trace: None,
            breaks: None,
            incomplete: None,
            run: None,
            states: searched.counts.states,
            walks: searched.walks,
        };
        let incomplete = match searched.ending {
            SearchEnd::Exhausted => {
                return Self {
                    reached: Some(false),
                    ..open
                };
            }
            SearchEnd::Found(run) => match run.violation {
                Some(panic) => Incomplete::undecided(panic.detail),
                None => {
                    let breaks = Review::of(model, &run.moves()).worst().cloned();
                    let run = Trace {
                        goal: Some(open.goal.clone()),
                        ..*run
                    };
                    return Self {
                        reached: Some(true),
                        breaks,
                        run: Some(run),
                        ..open
                    };
                }
            },
            SearchEnd::Undecided(why) => Incomplete::undecided(why),
            SearchEnd::Incomplete(ended) => Incomplete {
                failure: searched.failure,
                ..Incomplete::of_search(ended, engine)
            },
        };
        Self {
            incomplete: Some(incomplete),
            ..open
        }
    }

    pub(crate) fn given_up(goal: Goal, stop: Stop) -> Self {
        let incomplete = Some(Incomplete::given_up(stop));
        Self {
            goal,
            reached: None,
            trace: None,
            breaks: None,
            incomplete,
            run: None,
            states: 0,
            walks: 0,
        }
    }
}
