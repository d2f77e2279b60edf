//! Proof that a search was not empty: the kinds of step that fired and the milestones reached.
//!
//! A milestone tests one step and keeps no history, so it costs no states.

use std::collections::BTreeSet;

use raftcheck_system::Marks;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::{Cause, Change, Role, StepKind, indexed};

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
    VariantArray,
    strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Milestone {
    /// A server is elected.
    LeaderElected,
    /// A candidate is asked for its vote by a rival of the same term.
    SplitVote,
    /// A server that has not voted refuses a candidate of its term.
    OutdatedCandidateRefused,
    /// A server is elected with an entry of an earlier leader.
    LeaderChange,
    /// A leader's commit index rises.
    Commit,
    /// A leader commits an entry of an earlier term.
    OldEntryCommitted,
    /// A follower's commit index rises.
    FollowerCommit,
    /// A leader sends from further back after a rejection.
    BackOff,
    /// A running server removes an entry.
    EntryOverwritten,
    /// A leader crashes.
    LeaderCrash,
}

impl Milestone {
    pub fn is_reached_by(self, change: &Change) -> bool {
        let Change { cause, before, after, sent, .. } = change;
        let commits = after.commit > before.commit;
        match self {
            Self::LeaderElected => change.is_elected(),
            Self::SplitVote => {
                matches!(*cause, Cause::VoteRequest { term, .. } if term == before.term && before.role == Role::Candidate)
            }
            Self::OutdatedCandidateRefused => {
                matches!(*cause, Cause::VoteRequest { term, .. } if term == after.term && after.voted_for.is_none())
            }
            Self::LeaderChange => {
                change.is_elected() && after.log.iter().any(|entry| entry.term < after.term)
            }
            Self::Commit => commits && after.leads(),
            Self::OldEntryCommitted => {
                after.leads()
                    && indexed(after.committed())
                        .any(|(index, entry)| index > before.commit && entry.term < after.term)
            }
            Self::FollowerCommit => commits && !after.leads(),
            Self::BackOff => {
                matches!(cause, Cause::AppendRejected { .. }) && after.leads() && !sent.is_empty()
            }
            Self::EntryOverwritten => *cause != Cause::Restart && change.truncated_from().is_some(),
            Self::LeaderCrash => *cause == Cause::Restart && before.leads(),
        }
    }

    pub fn mark(self) -> Marks {
        const { assert!(StepKind::VARIANTS.len() + Milestone::VARIANTS.len() <= Marks::BITS as usize) };
        1 << (StepKind::VARIANTS.len() + self as usize)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    pub steps: BTreeSet<StepKind>,
    pub milestones: BTreeSet<Milestone>,
}

impl Change {
    /// The kind of this step and the milestones that it reaches.
    pub fn marks(&self) -> Marks {
        let reached = Milestone::VARIANTS.iter().filter(|milestone| milestone.is_reached_by(self));
        reached.fold(1 << StepKind::from(&self.cause) as usize, |marks, milestone| {
            marks | milestone.mark()
        })
    }
}

impl From<Marks> for Coverage {
    fn from(marks: Marks) -> Self {
        Self {
            steps: StepKind::VARIANTS
                .iter()
                .copied()
                .filter(|&kind| marks >> kind as usize & 1 == 1)
                .collect(),
            milestones: Milestone::VARIANTS
                .iter()
                .copied()
                .filter(|milestone| marks & milestone.mark() != 0)
                .collect(),
        }
    }
}
