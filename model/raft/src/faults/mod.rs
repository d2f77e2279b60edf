//! Known mistakes. Each replaces a rule of the protocol or tampers with a server's steps. The
//! protocol itself knows nothing of them.

mod inject;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::spec::{Apply, DiskMode, Membership, Reads, Spec};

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
    JsonSchema,
    strum::VariantArray,
    strum::Display,
    strum::EnumMessage,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Fault {
    /// A candidate counts a vote that was granted for an earlier term.
    StaleTermVoteCounted,
    /// A candidate counts replies, not voters.
    DuplicateVoteCounted,
    /// A restart forgets the vote.
    VoteNotDurable,
    /// A follower removes all that follows the previous entry, even where it matches.
    TruncateWithoutConflict,
    /// A follower commits up to the end of its own log, not of the append.
    FollowerCommitPastVerifiedPrefix,
    /// A leader commits an entry of an earlier term by counting its copies.
    CommitOldTermByCount,
    /// A follower acknowledges entries before they are on disk.
    AckBeforeFsync,

    /// The voters are replaced in one entry, with no joint stage.
    DirectConfigSwitch,
    /// A new leader changes one server before it has committed in its own term.
    ConfigChangeBeforeOwnTermCommit,
    /// A leader appends a configuration while the last is not committed.
    OverlappingConfigChanges,
    /// A learner's copy counts towards a commit.
    LearnerAckCounted,
    /// A server that has lost its disk comes back as the member that it was.
    WipedMemberRejoinsUnderSameId,

    /// A follower installs any snapshot that arrives, and drops its whole log for it.
    StaleSnapshotRewindsLog,
    /// A snapshot has the newest configuration, not the one at its index.
    SnapshotRecordsLatestConfig,
    /// A snapshot leaves out the records of requests.
    SnapshotDropsDedup,

    /// A leader serves a read without confirming that it still leads.
    ReadWithoutQuorumCheck,
    /// A new leader serves a read before it has committed in its own term.
    ReadBeforeOwnTermCommit,
    /// A confirmed read is served before its index is applied.
    ReadBeforeApplied,
    /// A follower serves a read once its log, not its state machine, reaches the read index.
    FollowerReadOnStored,
    /// Leases are used although clocks may drift or pause freely.
    LeaseWithoutClockBound,
    /// A leader serves reads from its lease after it has begun to hand over.
    LeaseSurvivesTransfer,
    /// A restarted server votes at once, though a lease may rest on its promise.
    RestartForgetsLeasePromise,

    /// A leader reports success as soon as it has stored a put.
    ReplyBeforeCommit,
    /// A retried request is applied again.
    NoRequestDedup,
    /// A retry whose record has expired is run as new.
    ExpiredSessionReexecutes,
}

impl Fault {
    /// The setting without which this fault could never show, if `spec` lacks it.
    pub fn missing_feature(self, spec: &Spec) -> Option<&'static str> {
        use Fault::*;
        let Spec { cluster, bounds, protocol, failures, clients, .. } = spec;
        let changes = |procedure| !cluster.changes.is_empty() && protocol.membership == procedure;
        let reads = |modes: &[Reads]| bounds.reads > 0 && modes.contains(&protocol.reads);
        let crashes = (failures.crashes, "failures.crashes = true");
        let snapshots = (protocol.snapshots, "protocol.snapshots = true");
        let any_change = (!cluster.changes.is_empty(), "cluster.changes");
        let writes = (bounds.writes > 0, "bounds.writes = 1 or more");
        let lease =
            (reads(&[Reads::Lease]), "bounds.reads = 1 or more, with protocol.reads = \"lease\"");
        let indexed = (
            reads(&[Reads::ReadIndex, Reads::Follower, Reads::Lease]),
            "bounds.reads = 1 or more, served by a read index or a lease",
        );
        let has_learners = !cluster.learners.is_empty()
            || cluster.changes.iter().any(|change| change.learners.is_some());
        let needs: &[(bool, &str)] = match self {
            StaleTermVoteCounted
            | DuplicateVoteCounted
            | TruncateWithoutConflict
            | CommitOldTermByCount => &[],
            VoteNotDurable => &[crashes],
            FollowerCommitPastVerifiedPrefix => {
                &[(bounds.tell_commit, "bounds.tell-commit = true")]
            }
            AckBeforeFsync => &[(protocol.disk == DiskMode::Queued, "protocol.disk = \"queued\"")],
            DirectConfigSwitch => &[(
                changes(Membership::Joint),
                "cluster.changes, with protocol.membership = \"joint\"",
            )],
            ConfigChangeBeforeOwnTermCommit => &[(
                changes(Membership::SingleServer),
                "cluster.changes, with protocol.membership = \"single-server\"",
            )],
            OverlappingConfigChanges => &[any_change],
            LearnerAckCounted => &[(has_learners, "cluster.learners")],
            WipedMemberRejoinsUnderSameId => &[(bounds.wipes > 0, "bounds.wipes = 1 or more")],
            StaleSnapshotRewindsLog => &[snapshots],
            SnapshotRecordsLatestConfig => &[snapshots, any_change],
            SnapshotDropsDedup => &[snapshots, writes],
            ReadWithoutQuorumCheck => &[(
                reads(&[Reads::ReadIndex, Reads::Follower]),
                "bounds.reads = 1 or more, served by a read index",
            )],
            ReadBeforeOwnTermCommit => &[indexed],
            ReadBeforeApplied => &[
                indexed,
                (
                    protocol.apply == Apply::Lagging || protocol.reads == Reads::Follower,
                    "protocol.apply = \"lagging\"",
                ),
            ],
            FollowerReadOnStored => &[(
                reads(&[Reads::Follower]),
                "bounds.reads = 1 or more, with protocol.reads = \"follower\"",
            )],
            LeaseWithoutClockBound => &[lease],
            LeaseSurvivesTransfer => &[lease, (protocol.transfer, "protocol.transfer = true")],
            RestartForgetsLeasePromise => &[lease, crashes],
            ReplyBeforeCommit | NoRequestDedup => &[writes],
            ExpiredSessionReexecutes => &[writes, (clients.expiry, "clients.expiry = true")],
        };
        needs.iter().find(|(is_on, _)| !is_on).map(|(_, setting)| *setting)
    }

    /// The fault that replaces the same rule, so that only one of the two could be in force.
    pub fn rival(self) -> Option<Self> {
        match self {
            Self::SnapshotRecordsLatestConfig => Some(Self::SnapshotDropsDedup),
            Self::ReadBeforeApplied => Some(Self::FollowerReadOnStored),
            Self::NoRequestDedup => Some(Self::ExpiredSessionReexecutes),
            _ => None,
        }
    }
}
