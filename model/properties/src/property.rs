//! The names of the properties.

use raftcheck_system::{Blame, ServerId, Violation};
use serde::{Deserialize, Serialize};

use crate::Index;

/// The "property" that a run breaks by reaching a goal.
pub const GOAL: &str = "goal";

/// The "property" that a run breaks by reaching a state that a property cannot judge.
pub const UNDECIDED: &str = "undecided";

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::VariantArray,
    strum::Display,
    schemars::JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Property {
    ElectionSafety,
    LogMatching,
    LeaderCompleteness,
    StateMachineSafety,
    LeaderAppendOnly,
    CommittedOnQuorum,
    Monotonicity,
    OneChangeAtATime,
    OnlyVotersCount,
    SnapshotIntegrity,
    OneClusterDecides,
    HistoriesStayApart,
    Linearizability,
    CommittedReads,
    AtMostOnce,
    Validity,
    MinorityStaysSilent,
    Progress,
    SplitVotesEnd,
    LeaderStability,
    /// The spec's own invariants.
    Invariants,
    /// The spec's own conditions on single steps.
    Transitions,
    /// No handler panics. The engine always checks it.
    NoPanic,
}

impl Property {
    /// Whether the property survives exploring one term at a time: it neither depends on the real-time order
    /// of steps in different terms, nor reads a role, vote, term or progress of a closed term.
    pub fn allows_closing(self) -> bool {
        use Property::*;
        match self {
            // These judge one step, or the steps of one term.
            ElectionSafety | LeaderAppendOnly | Monotonicity | OnlyVotersCount
            | HistoriesStayApart | NoPanic => true,
            // These judge sets of events and logs, whatever their order.
            LeaderCompleteness | StateMachineSafety | LogMatching | CommittedOnQuorum
            | OneChangeAtATime => true,
            // These compare a step with the steps that caused it, which come first in any order.
            SnapshotIntegrity | CommittedReads | AtMostOnce | Validity => true,
            // Each says for itself what it reads.
            Invariants | Transitions => true,
            // These judge a step against what came before the search, or the votes of one term.
            MinorityStaysSilent | SplitVotesEnd => true,
            // A search by causes judges it without real time.
            Linearizability => true,
            OneClusterDecides | Progress | LeaderStability => false,
        }
    }

    /// Whether Raft promises it at any size, so that breaking it is a bug even past a spec's bounds.
    pub fn is_safety(self) -> bool {
        !matches!(self, Self::Invariants | Self::Transitions) && self.timing().is_none()
    }

    /// What the property assumes of time, if anything. Such a property is checked only on request.
    pub fn timing(self) -> Option<&'static str> {
        Some(match self {
            Self::Progress => {
                "from some moment on nothing more fails, every earlier message is lost, the survivors \
                 reach each other, and their timers fire in an order that suits them, except that a \
                 server that hears a leader's heartbeats does not time out"
            }
            Self::SplitVotesEnd => {
                "any server may time out at any moment, up to bounds.candidates of them in a term"
            }
            Self::LeaderStability => {
                "once every member that a leader can reach has heard from it, it keeps its office, \
                 and none of them times out or crashes"
            }
            _ => return None,
        })
    }

    pub fn broken(
        self,
        detail: String,
        blame: impl IntoIterator<Item = (ServerId, Option<Index>)>,
    ) -> Violation {
        let blame = blame.into_iter().map(|(server, index)| Blame {
            server,
            index: index.map(|index| index.0),
        });
        Violation {
            property: self.to_string(),
            detail,
            blame: blame.collect(),
        }
    }
}

/// Ends a search as `incomplete`, for this reason.
pub fn undecided(why: String) -> Violation {
    Violation {
        property: UNDECIDED.to_owned(),
        detail: why,
        blame: Vec::new(),
    }
}
