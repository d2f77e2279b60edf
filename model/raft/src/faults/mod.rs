//! Known mistakes. Each replaces a rule of the protocol, which itself knows nothing of them.

use serde::{Deserialize, Serialize};

use crate::protocol::{Body, Disk, Rules};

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
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Fault {
    StaleTermVoteCounted,
    DuplicateVoteCounted,
    VoteNotDurable,
    TruncateWithoutConflict,
    FollowerCommitPastVerifiedPrefix,
    CommitOldTermByCount,
}

impl Fault {
    pub fn inject(self, rules: &mut Rules) {
        const CORRECT: Rules = Rules::CORRECT;
        match self {
            Self::StaleTermVoteCounted => {
                rules.is_stale = |server, message| {
                    message.body != Body::Vote { granted: true }
                        && (CORRECT.is_stale)(server, message)
                };
            }
            Self::DuplicateVoteCounted => {
                rules.count_vote = |votes, voter| *votes.entry(voter).or_default() += 1
            }
            Self::VoteNotDurable => {
                rules.durable = |server| Disk { voted_for: None, ..(CORRECT.durable)(server) }
            }
            Self::TruncateWithoutConflict => {
                rules.store_entries = |log, append| {
                    log.truncate(append.prev.index);
                    (CORRECT.store_entries)(log, append);
                };
            }
            Self::FollowerCommitPastVerifiedPrefix => {
                rules.commit_learned =
                    |follower, append| append.commit.min(follower.log.last_index());
            }
            Self::CommitOldTermByCount => rules.commits_by_count = |_, _| true,
        }
    }
}
