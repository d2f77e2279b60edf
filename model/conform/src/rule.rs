//! The names of the rules, and how often each could be judged.

use serde::{Deserialize, Serialize};

/// A rule that shares its name with a property of the search means the same.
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
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Rule {
    OneVoteATerm,
    VoteForUpToDate,
    ElectedByQuorum,
    ElectionSafety,
    LeaderCompleteness,
    LeaderAppendOnly,
    LogMatching,
    AckOfHeld,
    AckOnDisk,
    KeepsAcknowledged,
    CommittedOnQuorum,
    CommitInOwnTerm,
    CommitAsTold,
    StateMachineSafety,
    Monotonicity,
    NothingForgotten,
    SnapshotIntegrity,
    ConfigFromLog,
    OneChangeAtATime,
    ChangesOverlap,
}

/// What became of the steps to which one rule applies.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RuleCount {
    /// The steps that kept the rule.
    pub kept: u64,
    /// The steps for which the records were too thin to tell.
    pub unjudged: u64,
    /// What the records lacked at the first of those.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
}
