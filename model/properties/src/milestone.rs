//! Things worth knowing that a search has seen. Each tests one step and keeps no history, so it costs
//! no states.

use itertools::Itertools;
use raftcheck_system::CoverageBits;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::{Change, Config, Entry, Index, Intent, Outcome, Role, Roster, ServerSet, What};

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
    strum::EnumMessage,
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
    /// A server is elected with an entry that a leader of an earlier term appended.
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
    /// A server wins a pre-vote and stands.
    PreVoteWon,
    /// A follower is told to take over.
    HandOver,
    /// A leader gives up a hand-over.
    HandOverGivenUp,

    /// A leader commits the final configuration of the last change.
    ChangeCompleted,
    /// A leader crashes or steps down while a learner lacks part of its log.
    LeaderLostInCatchUp,
    /// A leader crashes or steps down with a joint configuration that it has not committed.
    LeaderLostBeforeJointCommit,
    /// A leader crashes or steps down with the joint configuration committed and no final one.
    LeaderLostAfterJointCommit,
    /// A leader crashes or steps down with a final configuration that it has not committed.
    LeaderLostBeforeFinalCommit,
    /// A leader crashes or steps down with a final configuration committed.
    LeaderLostAfterFinalCommit,
    /// A leader commits a final configuration whose change an earlier leader began.
    ChangeFinishedByLaterLeader,
    /// A running server removes a configuration from its log.
    ChangeUndone,
    /// A leader steps down because its own removal has committed.
    RemovedLeaderStepsDown,
    /// A leader appends a configuration in which a learner votes.
    LearnerPromoted,
    /// A leader adds a voter that it does not know to have the committed entries, where some quorum of both the old
    /// and the new voters can commit nothing until that one has caught up.
    CommitWaitsForNewVoter,
    /// A leader steps down for a candidate that is outside its configuration.
    RemovedServerDeposesLeader,
    /// A server that lost its disk learns that it is a voter again.
    WipedServerRejoins,

    /// A follower installs a snapshot.
    SnapshotInstalled,
    /// A learner installs a snapshot.
    LearnerInstallsSnapshot,
    /// A follower installs a snapshot and keeps the entries after it.
    SnapshotKeepsSuffix,
    /// A follower installs a snapshot and drops entries that conflict with it.
    SnapshotDropsConflict,
    /// A follower installs a snapshot whose configuration is joint.
    JointSnapshotInstalled,
    /// A leader hears that a snapshot has failed to arrive.
    SnapshotFailed,
    /// A server restarts from a snapshot.
    RestartFromSnapshot,
    /// A crash loses an entry that was not flushed.
    UnflushedEntryLost,
    /// A leader commits an entry before it has flushed it.
    CommitBeforeOwnFlush,
    /// A server that lost the tail of its log has caught up, and may vote again.
    RepairCompleted,

    /// A client hears that its write has succeeded.
    WriteAnswered,
    /// A follower answers a write that it has forwarded.
    ForwardedWriteAnswered,
    /// A client gets the value that it asked for.
    ReadAnswered,
    /// A read is confirmed at an index that is not yet applied.
    ReadWaitsForApply,
    /// A leader crashes with a write that it has stored and not committed.
    CrashBeforeCommit,
    /// A running server removes a write from its log.
    WriteVanishes,
    /// A leader crashes with a write that it has committed and not applied.
    CrashBeforeApply,
    /// A leader applies a write of an earlier term.
    OldWriteApplied,
    /// A leader crashes with a write that it has applied.
    CrashAfterApply,
    /// A leader answers a retry from the record of its first run.
    RetryGetsRecord,
    /// A client's retry is refused because its record has expired.
    RetryRefused,
    /// A client is told that it used one id for two commands.
    ConflictAnswered,

    /// An outside effect is recorded as done.
    EffectDone,
    /// A worker finds out that an earlier owner's call took effect.
    EffectLookedUp,
    /// An outside effect is recorded as uncertain.
    EffectUncertain,
}

impl Milestone {
    /// Whether a search that closes terms meets it if any does. Such a search never sees what a
    /// server was before it entered a term.
    pub fn allows_closing(self) -> bool {
        self != Self::RemovedServerDeposesLeader
    }

    /// Whether it rests on something that an adapter's view does not have.
    pub fn is_hidden_by_adapters(self) -> bool {
        use Milestone::*;
        matches!(
            self,
            HandOver
                | HandOverGivenUp
                | CommitWaitsForNewVoter
                | SnapshotFailed
                | RepairCompleted
                | LeaderLostInCatchUp
                | ReadWaitsForApply
                | WipedServerRejoins
        )
    }

    /// The milestones that a step reaches.
    pub fn reached_by(change: &Change, roster: &Roster) -> CoverageBits {
        use Milestone::*;
        let Change {
            server,
            cause,
            before,
            after,
            ..
        } = change;
        let what = cause.what;
        let leads = change.acts_as_leader();
        let is_write = |(_, entry): (Index, &Entry)| {
            entry
                .request()
                .is_some_and(|request| !request.command.is_read())
        };
        let crashes_with_write = |after, last| {
            what == What::Restart && before.leads() && before.log.between(after, last).any(is_write)
        };
        let is_lost = before.leads() && matches!(what, What::Restart | What::StepDown);
        let lost_at = |joint, committed| {
            is_lost
                && before.latest_config().is_some_and(|(index, config)| {
                    (config.is_joint(), index <= before.commit) == (joint, committed)
                })
        };
        let finals = || {
            change.newly_committed().filter(|(_, entry)| {
                leads && entry.config().is_some_and(|config| !config.is_joint())
            })
        };
        let settles = |ending| {
            after
                .machine
                .outbox
                .iter()
                .any(|(id, &now)| now == ending && before.machine.outbox.get(id) != Some(&now))
        };
        let installs = change.installs_snapshot();
        let is_reached = |milestone: &&Self| {
            match milestone {
            LeaderElected => change.is_elected(),
            SplitVote => what == What::VoteRequest && cause.term == Some(before.term) && before.role == Role::Candidate,
            OutdatedCandidateRefused => what == What::VoteRequest && cause.term == Some(after.term) && after.voted_for.is_none(),
            LeaderChange => {
                let compacted = after.log.snapshot.iter().map(|snapshot| (snapshot.index, snapshot.term));
                let mut entries = compacted.chain(after.log.indexed().map(|(index, entry)| (index, entry.term)));
                change.is_elected() && entries.any(|(index, term)| index > roster.bootstrapped && term < after.term)
            }
            Commit => leads && after.commit > before.commit,
            OldEntryCommitted => leads && change.newly_committed().any(|(_, entry)| entry.term < after.term),
            FollowerCommit => !leads && after.commit > before.commit,
            BackOff => matches!(what, What::AppendRejected { .. }) && after.leads() && !change.sent.is_empty(),
            EntryOverwritten => !change.restarts() && change.dropped().next().is_some(),
            LeaderCrash => what == What::Restart && before.leads(),
            PreVoteWon => cause.from.is_some() && (before.role, after.role) == (Role::PreCandidate, Role::Candidate),
            HandOver => what == What::TimeoutNow,
            HandOverGivenUp => what == What::GiveUpTransfer,

            ChangeCompleted => finals().any(|(_, entry)| entry.config().is_some_and(|config| config.changes.count_ones() as usize == roster.changes)),
            LeaderLostInCatchUp => {
                is_lost && before.matched.iter().any(|&(id, matched)| before.config.learners.contains(id) && matched < before.log.last_index())
            }
            LeaderLostBeforeJointCommit => lost_at(true, false),
            LeaderLostAfterJointCommit => lost_at(true, true),
            LeaderLostBeforeFinalCommit => lost_at(false, false),
            LeaderLostAfterFinalCommit => lost_at(false, true),
            ChangeFinishedByLaterLeader => finals().any(|(_, last)| {
                let change_of = |entry: &Entry| entry.config().map(|config| config.changes);
                after.log.entries.iter().any(|entry| entry.term < after.term && change_of(entry) == change_of(last))
            }),
            ChangeUndone => !change.restarts() && change.dropped().any(|(_, entry)| entry.config().is_some()),
            RemovedLeaderStepsDown => {
                let is_removed = || after.config_up_to(after.commit).is_some_and(|(_, config)| !config.all_voters().contains(*server));
                leads && !after.leads() && what != What::StepDown && is_removed()
            }
            LearnerPromoted => {
                let promotes = |config: Config| !(config.all_voters() & (before.config.learners - before.config.all_voters())).is_empty();
                leads && change.stored().any(|(_, entry)| entry.config().is_some_and(promotes))
            }
            CommitWaitsForNewVoter => leads && change.stored().filter_map(|(_, entry)| entry.config()).any(|config| waits_for_new_voter(change, roster, &config)),
            RemovedServerDeposesLeader => {
                let outside = cause.from.is_some_and(|candidate| !before.config.members().contains(candidate));
                what == What::VoteRequest && before.leads() && !after.leads() && outside
            }
            WipedServerRejoins => after.wipes > 0 && after.config.all_voters().contains(*server) && after.config.generations.of(*server) == after.wipes,

            SnapshotInstalled => installs,
            LearnerInstallsSnapshot => installs && (after.config.learners - after.config.all_voters()).contains(*server),
            SnapshotKeepsSuffix => installs && !after.log.entries.is_empty(),
            SnapshotDropsConflict => installs && change.dropped().next().is_some(),
            JointSnapshotInstalled => installs && after.log.snapshot.as_ref().is_some_and(|snapshot| snapshot.config.is_joint()),
            SnapshotFailed => matches!(what, What::SnapshotReport { failed: true, .. }),
            RepairCompleted => before.repairing && !after.repairing && !change.restarts(),
            RestartFromSnapshot => what == What::Restart && after.log.snapshot.is_some(),
            UnflushedEntryLost => what == What::Restart && change.dropped().next().is_some(),
            CommitBeforeOwnFlush => leads && after.commit > before.commit.max(after.durable_log().last_index()),

            WriteAnswered => matches!(what, What::Answer { request, outcome: Outcome::Done | Outcome::Value(_) } if !request.command.is_read()),
            ForwardedWriteAnswered => !leads && change.sends(|sent| matches!(sent, What::Answer { request, .. } if !request.command.is_read())),
            ReadAnswered => matches!(what, What::Answer { request, .. } if request.command.is_read()),
            ReadWaitsForApply => after.reads.iter().any(|read| read.confirmed > Some(after.applied)),
            CrashBeforeCommit => crashes_with_write(before.commit, before.log.last_index()),
            WriteVanishes => !change.restarts() && change.dropped().any(is_write),
            CrashBeforeApply => crashes_with_write(before.applied, before.commit),
            OldWriteApplied => leads && change.newly_applied().any(|(index, entry)| is_write((index, entry)) && entry.term < after.term),
            CrashAfterApply => crashes_with_write(Index::ZERO, before.applied),
            RetryGetsRecord => change.sends(|sent| {
                matches!(sent, What::Answer { request, outcome } if before.machine.records.get(&request.id).is_some_and(|record| record.outcome == outcome))
            }),
            RetryRefused => matches!(what, What::Answer { outcome: Outcome::Expired, .. }),
            ConflictAnswered => matches!(what, What::Answer { outcome: Outcome::Conflict, .. }),

            EffectDone => settles(Intent::Done),
            EffectLookedUp => matches!(what, What::Lookup { .. }) && change.sends(|sent| matches!(sent, What::ServiceReply { done: true, .. })),
            EffectUncertain => settles(Intent::Uncertain),
        }
        };
        Self::VARIANTS
            .iter()
            .filter(is_reached)
            .fold(0, |marks, milestone| marks | milestone.mark())
    }
}

/// Whether some servers that a leader can reach, which could commit before it appended the `new` configuration, now
/// need a voter that lags.
fn waits_for_new_voter(change: &Change, roster: &Roster, new: &Config) -> bool {
    let leader = &change.before;
    let matched = |voter| {
        leader
            .matched
            .iter()
            .find(|(id, _)| *id == voter)
            .map(|(_, matched)| *matched)
    };
    let added = new.all_voters() - leader.config.all_voters();
    let lagging: ServerSet = added
        .iter()
        .filter(|&voter| matched(voter).unwrap_or_default() < leader.commit)
        .collect();
    let mut survivors = roster
        .reach(change.server)
        .iter()
        .powerset()
        .map(ServerSet::from_iter);
    survivors.any(|survivors| {
        survivors.contains(change.server)
            && roster.can_commit(&leader.config, survivors)
            && roster.can_commit(new, survivors)
            && !roster.can_commit(new, survivors - lagging)
    })
}
