//! The features without which a fault could never show.

use super::Fault;
use crate::{Appends, Apply, DiskMode, Membership, Reads, ServiceKind, Spec, TakeEffect, Write};

impl Fault {
    /// The setting without which this fault could never show, if `spec` lacks it.
    pub fn missing_feature(self, spec: &Spec) -> Option<&'static str> {
        use Fault::*;
        let Spec {
            cluster,
            bounds,
            protocol,
            failures,
            clients,
            ..
        } = spec;
        let changes = |procedure| !cluster.changes.is_empty() && protocol.membership == procedure;
        let reads = |modes: &[Reads]| bounds.reads > 0 && modes.contains(&protocol.reads);
        let crashes = (failures.crashes, "failures.crashes = true");
        let snapshots = (protocol.snapshots, "protocol.snapshots = true");
        let any_change = (!cluster.changes.is_empty(), "cluster.changes");
        let writes = (bounds.writes > 0, "bounds.writes = 1 or more");
        let lease = (
            reads(&[Reads::Lease]),
            "bounds.reads = 1 or more, with protocol.reads = \"lease\"",
        );
        let indexed = (
            reads(&[Reads::ReadIndex, Reads::Follower, Reads::Lease]),
            "bounds.reads = 1 or more, served by a read index or a lease",
        );
        let has_learners = !cluster.learners.is_empty()
            || cluster
                .changes
                .iter()
                .any(|change| change.learners.is_some());
        let learners = (has_learners, "cluster.learners");
        let tells = (bounds.tell_commit, "bounds.tell-commit = true");
        let queued = (
            protocol.disk == DiskMode::Queued,
            "protocol.disk = \"queued\"",
        );
        let joint = (
            changes(Membership::Joint),
            "cluster.changes, with protocol.membership = \"joint\"",
        );
        let puts = (
            bounds.writes > 0 && clients.commands.contains(&Write::Put),
            "bounds.writes = 1 or more, with \"put\" in clients.commands",
        );
        let confirmed = (
            reads(&[Reads::ReadIndex, Reads::Follower]),
            "bounds.reads = 1 or more, served by a read index",
        );
        let short = (
            protocol.appends != Appends::WholeLog,
            "protocol.appends = \"one\" or \"any\"",
        );
        let pipelining = (protocol.pipelining, "protocol.pipelining = true");
        let check_quorum = (protocol.check_quorum, "protocol.check-quorum = true");
        let transfer = (protocol.transfer, "protocol.transfer = true");
        let on_apply = (
            protocol.take_effect == TakeEffect::OnApply,
            "protocol.take-effect = \"on-apply\"",
        );
        let follower_reads = (
            reads(&[Reads::Follower]),
            "bounds.reads = 1 or more, with protocol.reads = \"follower\"",
        );
        let lagging = (
            protocol.apply == Apply::Lagging,
            "protocol.apply = \"lagging\"",
        );
        let witnesses = (!cluster.witnesses.is_empty(), "cluster.witnesses");
        let repair = (
            bounds.lost_tails > 0 && protocol.repair,
            "bounds.lost-tails = 1 or more, with protocol.repair = true",
        );
        let needs: &[(bool, &str)] = match self {
            VoteClearedInSameTerm
            | EvenQuorumOffByOne
            | LeaderRetractsEntry
            | VoteRequiresTermAndLength
            | LeaderNeverResends
            | StaleTermVoteCounted
            | DuplicateVoteCounted
            | TruncateWithoutConflict
            | CommitOldTermByCount => &[],
            PrevoteClearsVote => &[(protocol.pre_vote, "protocol.pre-vote = true")],
            VoteNotDurable | LeaderResumesTermAfterRestart => &[crashes],
            FollowerCommitPastVerifiedPrefix => &[tells],
            HeartbeatCommitUnchecked => &[tells, short],
            AckReportsOwnLastIndex => &[short],
            AckBeforeFsync | LeaderCountsUnsyncedSelf => &[queued],
            AppliedIndexLessDurableThanState => &[writes, crashes],
            DirectConfigSwitch | JointElectionOverUnion | JointCommitsOnNewMajority => &[joint],
            UncommittedConfigForced => &[
                joint,
                (
                    failures.forced_shrink.is_none(),
                    "no failures.forced-shrink",
                ),
            ],
            ForcedQuorumShrink => &[(
                failures.forced_shrink.is_none(),
                "no failures.forced-shrink",
            )],
            CampaignWithUnappliedConfig => &[any_change, on_apply, lagging],
            ConfigSurvivesTruncation => &[
                any_change,
                (
                    protocol.take_effect == TakeEffect::OnAppend,
                    "protocol.take-effect = \"on-append\"",
                ),
            ],
            LearnerCountedInQuorum => &[learners, indexed],
            RemovedLeaderCountsItself => &[any_change, indexed],
            PromoteBeforeCatchUp | LearnerRefusesToVote => &[learners, any_change],
            VoteIgnoresSnapshotTerm | SnapshotResetsTermOrVote | SnapshotKeepsConflictingLog => {
                &[snapshots]
            }
            CompactedPrevTermZeroMatches => &[snapshots, tells, short],
            ReadFromLogTail => &[puts, (bounds.reads > 0, "bounds.reads = 1 or more")],
            ReplyMatchedByIndexOnly => &[puts, tells],
            CommandBufferReused => &[puts],
            NondeterministicApply => &[
                tells,
                (
                    puts.0 || bounds.values > 1,
                    "bounds.values = 2 or more, or a client's put",
                ),
            ],
            EffectOnEveryReplica | EffectOnLeaderOnly => &[
                (
                    spec.has_effects(),
                    "bounds.writes = 1 or more, with \"order\" in clients.commands",
                ),
                (
                    spec.effects.service != ServiceKind::Idempotent,
                    "effects.service = \"plain\"",
                ),
            ],
            ConfigChangeBeforeOwnTermCommit => &[(
                changes(Membership::SingleServer),
                "cluster.changes, with protocol.membership = \"single-server\"",
            )],
            OverlappingConfigChanges => &[any_change],
            LearnerAckCounted => &[learners],
            WipedMemberRejoinsUnderSameId => &[(bounds.wipes > 0, "bounds.wipes = 1 or more")],
            StaleSnapshotRewindsLog => &[snapshots],
            SnapshotRecordsLatestConfig => &[snapshots, any_change],
            SnapshotDropsDedup => &[snapshots, writes],
            ReadWithoutQuorumCheck | ReadContextReused => &[confirmed],
            ReadBeforeOwnTermCommit => &[indexed],
            ReadBeforeApplied => &[
                indexed,
                (
                    protocol.apply == Apply::Lagging || protocol.reads == Reads::Follower,
                    "protocol.apply = \"lagging\"",
                ),
            ],
            FollowerReadOnStored | ForwardedReadSkipsTermCheck => &[follower_reads],
            LeaseWithoutClockBound => &[lease],
            LeaseSurvivesTransfer | LeaseSurvivesGivenUpTransfer => &[lease, transfer],
            RestartForgetsLeasePromise => &[lease, crashes],
            ReplyBeforeCommit => &[puts],
            NoRequestDedup => &[writes],
            ExpiredSessionReexecutes => &[writes, (clients.expiry, "clients.expiry = true")],
            FullWindowNeverProbed => &[pipelining],
            SnapshotFailureUnreported => &[pipelining, snapshots],
            QuorumCheckCountsLearners => &[check_quorum, learners],
            QuorumCheckInEitherConfig => &[check_quorum, joint],
            PreCandidateKeepsLeader => &[
                (protocol.pre_vote, "protocol.pre-vote = true"),
                check_quorum,
            ],
            StaleLeaderNeverTold => &[(protocol.sticky_leader, "protocol.sticky-leader = true")],
            TransferNeverGivenUp => &[transfer],
            RemovedLeaderCommitsAlone => &[any_change],
            CommitIndexNotSaved => &[any_change, on_apply, crashes],
            CommitSavedBeforeEntries => &[any_change, on_apply, queued, crashes],
            ReadJoinsRoundUnderWay | RetriedReadJoinsNewerBatch => &[
                confirmed,
                (protocol.batch_reads, "protocol.batch-reads = true"),
            ],
            ForwardedReadGetsOldIndex => &[follower_reads, lagging],
            WitnessLeads => &[witnesses],
            WitnessServesReads => &[
                witnesses,
                (
                    reads(&[Reads::Follower, Reads::Stale]),
                    "bounds.reads = 1 or more, with protocol.reads = \"follower\" or \"stale\"",
                ),
            ],
            ChunksOfTwoSnapshotsJoined | LastChunkCompletesSnapshot => &[(
                protocol.snapshot_chunks > 1,
                "protocol.snapshot-chunks = 2 or more",
            )],
            RepairForgottenOnRestart => &[repair, crashes],
            RepairEndsBeforeCatchUp => &[repair],
            TornEntryKept | VoteTornFromTerm => {
                &[(failures.torn_writes, "failures.torn-writes = true")]
            }
        };
        needs
            .iter()
            .find(|(is_on, _)| !is_on)
            .map(|(_, setting)| *setting)
    }
}
