//! Each fault, with the rule that it breaks, the harm that it does, and where to read of it: the report
//! of a real bug, or else the text that gives the rule.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
    strum::EnumProperty,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Fault {
    /// A server forgets its vote whenever it turns or stays follower, even in the same term.
    #[strum(props(
        rule = "A vote is freed only by a higher term.",
        harm = "It votes twice, and the term has two leaders.",
        source = "https://github.com/etcd-io/raft/commit/9d2a465fbf4e84b869f292d3b9bf99a5236b028d"
    ))]
    VoteClearedInSameTerm,
    /// A server forgets its vote when it asks for pre-votes.
    #[strum(props(
        rule = "Asking for pre-votes changes neither term nor vote.",
        harm = "It votes twice, and the term has two leaders.",
        source = "https://github.com/canonical/raft/commit/98d8f51231ce214ee5df2f68b406abb7f7dd254b"
    ))]
    PrevoteClearsVote,
    /// A candidate counts a vote that was granted for an earlier term.
    #[strum(props(
        rule = "A vote counts only in the term for which it was given.",
        harm = "It wins on a vote that has since gone to a rival.",
        source = "https://github.com/ktoso/akka-raft/issues/46"
    ))]
    StaleTermVoteCounted,
    /// A candidate counts replies, not voters.
    #[strum(props(
        rule = "A voter counts once.",
        harm = "A repeated reply elects a second leader.",
        source = "https://github.com/ktoso/akka-raft/issues/45"
    ))]
    DuplicateVoteCounted,
    /// A voter whose whole log is compacted takes its last term to be 0.
    #[strum(props(
        rule = "A snapshot's last term stands for a compacted log in a vote.",
        harm = "A candidate that lacks a committed entry wins.",
        source = "https://github.com/eBay/NuRaft/pull/668"
    ))]
    VoteIgnoresSnapshotTerm,

    /// A follower removes all that follows the previous entry, even where it matches.
    #[strum(props(
        rule = "A follower removes entries only from a conflict on.",
        harm = "A late append removes an entry that the leader has counted.",
        source = "https://github.com/hashicorp/raft/commit/0f31a0144e2d2d6ed6df5566d23f0ef032d1e08d"
    ))]
    TruncateWithoutConflict,
    /// A follower commits up to the end of its own log, not of the append.
    #[strum(props(
        rule = "A follower commits only what the append vouches for.",
        harm = "It commits a former leader's leftover.",
        source = "https://github.com/etcd-io/raft/commit/b927fa87ce96a4c88b1c80c9c46589113d39666f"
    ))]
    FollowerCommitPastVerifiedPrefix,
    /// A heartbeat checks no entry, and a follower takes its commit index all the same.
    #[strum(props(
        rule = "A message that checks no log carries no commit index past the follower's \
            match.",
        harm = "It commits a former leader's leftover.",
        source = "https://github.com/scylladb/scylladb/issues/10578"
    ))]
    HeartbeatCommitUnchecked,
    /// A leader commits an entry of an earlier term by counting its copies.
    #[strum(props(
        rule = "Counting copies commits only an entry of the leader's own term.",
        harm = "A later leader overwrites it, as in the Raft paper's Figure 8.",
        source = "https://github.com/logcabin/logcabin/issues/44"
    ))]
    CommitOldTermByCount,
    /// Exactly half of an even number of voters commits.
    #[strum(props(
        rule = "A commit needs more than half of the voters.",
        harm = "None while the voters stay the same: half still overlaps every majority that \
            elects, so this is a flexible quorum.",
        source = "https://github.com/hashicorp/raft/commit/163a55f55990b3c743462ddba70677c4a045aa40"
    ))]
    EvenQuorumOffByOne,
    /// A follower acknowledges its whole log, which may end in a former leader's entries.
    #[strum(props(
        rule = "A reply vouches only for what the append covered.",
        harm = "The leader commits an entry that only it has.",
        source = "https://github.com/microsoft/CCF/pull/6001"
    ))]
    AckReportsOwnLastIndex,
    /// A leader takes back its last entry if that is not committed by the next heartbeat.
    #[strum(props(
        rule = "A leader only appends.",
        harm = "Followers keep an entry that their leader no longer has.",
        source = "https://raft.github.io/raft.pdf"
    ))]
    LeaderRetractsEntry,

    /// A restart forgets the vote.
    #[strum(props(
        rule = "A vote is on disk before it is sent.",
        harm = "The server votes twice, and the term has two leaders.",
        source = "https://github.com/bakwc/PySyncObj/issues/84"
    ))]
    VoteNotDurable,
    /// A follower acknowledges entries before they are on disk.
    #[strum(props(
        rule = "A reply waits for the writes behind it.",
        harm = "A crash can lose a committed entry.",
        source = "https://github.com/databendlabs/openraft/commit/ee460f376561a3a36bbd11244aa5846b207345d3"
    ))]
    AckBeforeFsync,
    /// A leader counts its own copy of an entry before it has flushed it.
    #[strum(props(
        rule = "A leader's own copy counts once it is on disk.",
        harm = "A crash can lose a committed entry.",
        source = "https://github.com/etcd-io/etcd/issues/14370"
    ))]
    LeaderCountsUnsyncedSelf,
    /// A leader restarts as leader of the same term.
    #[strum(props(
        rule = "A restarted leader must win a new term.",
        harm = "It fills the place of a lost write with another entry of the same term.",
        source = "https://github.com/apache/kafka/pull/9348"
    ))]
    LeaderResumesTermAfterRestart,
    /// A restart keeps the values, and applies the log to them again.
    #[strum(props(
        rule = "The applied index is as durable as the values.",
        harm = "A command runs twice.",
        source = "https://github.com/ongardie/dissertation/blob/0c10ea1b53d73bf6d163bdde8e4141a1cbd8f36a/README.md"
    ))]
    AppliedIndexLessDurableThanState,

    /// The voters are replaced in one entry, with no joint stage.
    #[strum(props(
        rule = "A change of several voters passes through a joint stage.",
        harm = "The old voters and the new each elect a leader.",
        source = "https://raft.github.io/raft.pdf"
    ))]
    DirectConfigSwitch,
    /// A candidate in the joint stage wins with a majority of both sets together.
    #[strum(props(
        rule = "A joint election needs a majority of each set of voters.",
        harm = "The old voters elect a second leader.",
        source = "https://github.com/microsoft/CCF/issues/3948"
    ))]
    JointElectionOverUnion,
    /// In the joint stage, the new voters alone commit.
    #[strum(props(
        rule = "A joint commit needs a majority of each set of voters.",
        harm = "The old voters elect a leader that lacks the entry.",
        source = "https://raft.github.io/raft.pdf"
    ))]
    JointCommitsOnNewMajority,
    /// A new leader changes one server before it has committed in its own term.
    #[strum(props(
        rule = "A leader commits in its own term before it changes one server.",
        harm = "Two rival changes commit on majorities that miss each other.",
        source = "https://github.com/ongardie/dissertation/blob/0c10ea1b53d73bf6d163bdde8e4141a1cbd8f36a/README.md"
    ))]
    ConfigChangeBeforeOwnTermCommit,
    /// A leader appends a configuration while the last is not committed.
    #[strum(props(
        rule = "One change is committed before the next begins.",
        harm = "Configurations two changes apart are in force at once, and their majorities \
            may miss each other.",
        source = "https://github.com/RedisLabs/raft/commit/da936a95bb8f89ce55708dfd6156f3ca08773a3f"
    ))]
    OverlappingConfigChanges,
    /// A server stands while a committed configuration waits to be applied.
    #[strum(props(
        rule = "A candidate has applied every change that it knows to be committed.",
        harm = "It wins under voters that are two changes old, beside the real leader.",
        source = "https://github.com/etcd-io/etcd/issues/7280"
    ))]
    CampaignWithUnappliedConfig,
    /// A server still goes by a configuration whose entry it has removed.
    #[strum(props(
        rule = "A configuration goes with its entry.",
        harm = "It wins among voters that nobody else knows, without a committed entry.",
        source = "https://github.com/databendlabs/openraft/issues/1808"
    ))]
    ConfigSurvivesTruncation,
    /// A learner's copy counts towards a commit.
    #[strum(props(
        rule = "Only voters count towards a commit.",
        harm = "An entry commits without a majority of the voters.",
        source = "https://github.com/ongardie/dissertation"
    ))]
    LearnerAckCounted,
    /// A learner's promise or confirmation counts as a voter's.
    #[strum(props(
        rule = "Only voters confirm a leader.",
        harm = "A replaced leader that reaches only a learner answers with an old value.",
        source = "https://github.com/hashicorp/raft/commit/6e4170909dc7f5f36edd16cb1bcc7972837af178"
    ))]
    LearnerCountedInQuorum,
    /// A leader counts itself when it confirms a read, even after its removal.
    #[strum(props(
        rule = "A leader that is no voter does not count itself.",
        harm = "It answers with an old value while the others have moved on.",
        source = "https://github.com/RedisLabs/raft/commit/93186886ff69b767b42d27c80c8d7e98a84224b3"
    ))]
    RemovedLeaderCountsItself,
    /// A leader promotes a learner that has not caught up.
    #[strum(props(
        rule = "A learner has the log before it gets a vote.",
        harm = "No safety property breaks. If one more voter fails, commits wait until the new \
            one has the whole log.",
        source = "https://github.com/ongardie/dissertation"
    ))]
    PromoteBeforeCatchUp,
    /// A server that has lost its disk comes back as the member that it was.
    #[strum(props(
        rule = "A server that lost its disk returns as a stranger.",
        harm = "It helps to elect a leader that lacks an entry it once held.",
        source = "https://github.com/rethinkdb/rethinkdb/issues/5289"
    ))]
    WipedMemberRejoinsUnderSameId,
    /// An operator finishes a stalled change by writing the final voters into a server.
    #[strum(props(
        rule = "Only the log changes a configuration.",
        harm = "The old voters and the new both decide, and a commit is lost.",
        source = "https://raft.github.io/raft.pdf"
    ))]
    UncommittedConfigForced,
    /// An operator stops the others, and makes the first server the whole cluster.
    #[strum(props(
        rule = "Only a quorum changes a configuration.",
        harm = "What the others had committed is lost.",
        source = "https://github.com/ongardie/dissertation"
    ))]
    ForcedQuorumShrink,

    /// A follower installs any snapshot that arrives, and drops its whole log for it.
    #[strum(props(
        rule = "A follower ignores a snapshot that it is past.",
        harm = "A late snapshot removes a committed entry.",
        source = "https://github.com/etcd-io/raft/commit/f3e61d479d96041252162af37b39e8c75a735c5f"
    ))]
    StaleSnapshotRewindsLog,
    /// A follower forgets its vote when it installs a snapshot.
    #[strum(props(
        rule = "A snapshot leaves the term and the vote alone.",
        harm = "It votes twice, and the term has two leaders.",
        source = "https://github.com/RedisLabs/raft/commit/d23f3903a7e5394757cdd011c50c856dc5eb9cf1"
    ))]
    SnapshotResetsTermOrVote,
    /// An entry that is not there has term 0, so a leader sends a heartbeat in place of its snapshot, and it matches.
    #[strum(props(
        rule = "A leader sends its snapshot in place of compacted entries.",
        harm = "A follower commits past the end of its log.",
        source = "https://github.com/etcd-io/raft/commit/76f1249811314330929f91ff8f8c2cfafb488d22"
    ))]
    CompactedPrevTermZeroMatches,
    /// A snapshot has the newest configuration, not the one at its index.
    #[strum(props(
        rule = "A snapshot has the configuration at its index.",
        harm = "Removing that entry no longer undoes it.",
        source = "https://github.com/canonical/raft/issues/250"
    ))]
    SnapshotRecordsLatestConfig,
    /// A snapshot leaves out the records of requests.
    #[strum(props(
        rule = "A snapshot has the records of requests.",
        harm = "A retry runs again after a restart.",
        source = "https://github.com/ongardie/dissertation"
    ))]
    SnapshotDropsDedup,

    /// A leader serves a read without confirming that it still leads.
    #[strum(props(
        rule = "A quorum confirms the leader after a read arrives.",
        harm = "A replaced leader answers with an old value.",
        source = "https://github.com/etcd-io/etcd/issues/741"
    ))]
    ReadWithoutQuorumCheck,
    /// A new leader serves a read before it has committed in its own term.
    #[strum(props(
        rule = "A leader commits in its own term before it serves a read.",
        harm = "It misses a write that its predecessor has answered.",
        source = "https://github.com/etcd-io/etcd/issues/7331"
    ))]
    ReadBeforeOwnTermCommit,
    /// Confirming a read releases every read queued before it, even if its id is a retry.
    #[strum(props(
        rule = "A confirmation counts only for reads that came before it was asked for.",
        harm = "Old confirmations let a replaced leader answer a new read.",
        source = "https://github.com/etcd-io/etcd/issues/20418"
    ))]
    ReadContextReused,
    /// A confirmed read is served before its index is applied.
    #[strum(props(
        rule = "A read waits until its index is applied.",
        harm = "It misses a write that has been answered.",
        source = "https://github.com/ongardie/dissertation"
    ))]
    ReadBeforeApplied,
    /// A follower serves a read once its log, not its state machine, reaches the read index.
    #[strum(props(
        rule = "A follower's read waits for its state machine.",
        harm = "It misses a write that has been answered.",
        source = "https://github.com/ongardie/dissertation"
    ))]
    FollowerReadOnStored,
    /// A server answers a read with the last put in its log, committed or not.
    #[strum(props(
        rule = "Even a stale read sees only committed writes.",
        harm = "A client sees a write that may yet vanish.",
        source = "https://github.com/ongardie/dissertation"
    ))]
    ReadFromLogTail,
    /// Leases are used although clocks may drift or pause freely.
    #[strum(props(
        rule = "A lease runs out before the promises behind it.",
        harm = "A replaced leader answers with an old value.",
        source = "https://github.com/ongardie/dissertation"
    ))]
    LeaseWithoutClockBound,
    /// A leader serves reads from its lease after it has begun to hand over.
    #[strum(props(
        rule = "A leader gives up its lease when it hands over.",
        harm = "It misses its successor's writes.",
        source = "https://github.com/databendlabs/openraft/commit/1ef3e574c53ce5a807882fcb0aa6c6fac613e2e2"
    ))]
    LeaseSurvivesTransfer,
    /// A restarted server votes at once, though a lease may rest on its promise.
    #[strum(props(
        rule = "A restarted server withholds its vote while a lease could last.",
        harm = "A replaced leader answers with an old value.",
        source = "https://github.com/tikv/tikv/issues/15035"
    ))]
    RestartForgetsLeasePromise,

    /// A leader reports success as soon as it has stored a put.
    #[strum(props(
        rule = "A write is answered once it is applied.",
        harm = "An answered write is lost.",
        source = "https://raft.github.io/raft.pdf"
    ))]
    ReplyBeforeCommit,
    /// A server reports success when the index of a put commits, whichever entry is there.
    #[strum(props(
        rule = "A write has succeeded only if its own entry is the one committed.",
        harm = "An answered write is lost.",
        source = "https://github.com/cloud-software-foundation/c5/issues/184"
    ))]
    ReplyMatchedByIndexOnly,
    /// A retried request is applied again.
    #[strum(props(
        rule = "A retry gets the recorded result.",
        harm = "A command runs twice.",
        source = "https://github.com/ongardie/dissertation"
    ))]
    NoRequestDedup,
    /// A retry whose record has expired is run as new.
    #[strum(props(
        rule = "A retry whose record has expired is refused.",
        harm = "A command runs twice.",
        source = "https://github.com/apache/ratis/pull/915"
    ))]
    ExpiredSessionReexecutes,
    /// Applying stamps a value with the server's own clock, which on a follower is later.
    #[strum(props(
        rule = "Applying reads nothing but the entry and the state machine.",
        harm = "Replicas of one log hold different values.",
        source = "https://raft.github.io/raft.pdf"
    ))]
    NondeterministicApply,
    /// A leader stores a put from a buffer that has since been overwritten.
    #[strum(props(
        rule = "A leader stores the command that it was sent.",
        harm = "The cluster commits a command that nobody sent.",
        source = "https://raft.github.io/raft.pdf"
    ))]
    CommandBufferReused,
    /// Every replica calls the outside service when it applies an order.
    #[strum(props(
        rule = "Applying an order only records an intent.",
        harm = "The effect happens once for each.",
        source = "https://github.com/ongardie/dissertation"
    ))]
    EffectOnEveryReplica,
    /// The leader calls the outside service when it applies an order.
    #[strum(props(
        rule = "Applying an order only records an intent.",
        harm = "The next leader applies it too, and the effect happens twice.",
        source = "https://github.com/ongardie/dissertation"
    ))]
    EffectOnLeaderOnly,

    /// A voter refuses a candidate whose log is shorter, even if it ends in a later term.
    #[strum(props(
        rule = "Length decides a vote only between logs that end in the same term.",
        harm = "A long old log and a short new one refuse each other for ever.",
        source = "https://github.com/hashicorp/raft/issues/94"
    ))]
    VoteRequiresTermAndLength,
    /// A server that takes itself for a learner ignores candidates.
    #[strum(props(
        rule = "A server answers a candidate whatever it takes itself to be.",
        harm = "A promotion that it has not heard of leaves the survivors without a leader.",
        source = "https://github.com/etcd-io/raft/commit/abb533c2704b0d2bf484c4f183bcec8ad8dabc63"
    ))]
    LearnerRefusesToVote,
    /// A follower keeps a conflicting entry beneath a snapshot, and checks appends against it.
    #[strum(props(
        rule = "A snapshot replaces a log that conflicts with it.",
        harm = "It rejects every append that follows the snapshot.",
        source = "https://github.com/hashicorp/raft/issues/697"
    ))]
    SnapshotKeepsConflictingLog,
    /// A leader sends each append once.
    #[strum(props(
        rule = "A leader sends an append until it is answered.",
        harm = "One lost message stalls a follower for good.",
        source = "https://raft.github.io/raft.pdf"
    ))]
    LeaderNeverResends,

    /// With its window full, a leader sends a follower no append, even after a heartbeat's reply.
    #[strum(props(
        rule = "A leader whose window is full goes on sending empty appends.",
        harm = "Once a window of appends is lost, the follower never gets another.",
        source = "https://github.com/etcd-io/raft/commit/42419da55f51f7a0f0fb22b0e15892fb5657d191"
    ))]
    FullWindowNeverProbed,
    /// The transport never tells a leader how the sending of a snapshot has ended.
    #[strum(props(
        rule = "A snapshot that fails takes the follower back to probing.",
        harm = "The leader waits for ever, and the follower never catches up.",
        source = "https://github.com/dgraph-io/dgraph/pull/2707"
    ))]
    SnapshotFailureUnreported,
    /// A leader counts learners among those that it has heard from.
    #[strum(props(
        rule = "Only voters keep a leader in office.",
        harm = "It stays, commits nothing, and keeps its followers from electing another.",
        source = "https://github.com/hashicorp/raft/pull/308"
    ))]
    QuorumCheckCountsLearners,
    /// In the joint stage, a leader is content to hear from a majority of either set of voters.
    #[strum(props(
        rule = "A leader stays in office only while it hears from servers that could commit.",
        harm = "It stays, commits nothing, and keeps its followers from electing another.",
        source = "https://github.com/microsoft/CCF/pull/7375"
    ))]
    QuorumCheckInEitherConfig,
    /// A server that asks for pre-votes still takes its old leader to be alive.
    #[strum(props(
        rule = "A server that has timed out has no leader.",
        harm = "The survivors of a leader refuse each other's pre-votes for ever.",
        source = "https://github.com/tikv/raft-rs/pull/84"
    ))]
    PreCandidateKeepsLeader,
    /// A server in a later term ignores a leader's appends and heartbeats, and does not reject them.
    #[strum(props(
        rule = "Where candidates are ignored, a stale leader is told the later term.",
        harm = "A server that has stood in vain is left behind for good.",
        source = "https://github.com/etcd-io/raft/blob/main/raft.go"
    ))]
    StaleLeaderNeverTold,
    /// A leader waits for ever for its successor to take over.
    #[strum(props(
        rule = "A hand-over is given up after an election timeout.",
        harm = "It takes no entry, and its heartbeats keep anybody from standing.",
        source = "https://github.com/databendlabs/openraft/issues/1747"
    ))]
    TransferNeverGivenUp,
    /// A leader that has given up a hand-over trusts its lease again.
    #[strum(props(
        rule = "A call to take over may arrive at any time in the term.",
        harm = "The successor is elected after all, and the leader serves a stale read.",
        source = "https://github.com/tikv/raft-rs/issues/234"
    ))]
    LeaseSurvivesGivenUpTransfer,
    /// A leader whose configuration has one voter commits at once, even if it is not that voter.
    #[strum(props(
        rule = "A leader counts itself only where it is a voter.",
        harm = "It commits an entry that no voter has.",
        source = "https://github.com/RedisLabs/raft/pull/13"
    ))]
    RemovedLeaderCommitsAlone,
    /// A server saves no commit index, though the configuration in force depends on it.
    #[strum(props(
        rule = "The commit index reaches the disk no later than the next entry.",
        harm = "After a restart it goes by a configuration that is two changes old.",
        source = "https://github.com/etcd-io/etcd/issues/7625"
    ))]
    CommitIndexNotSaved,
    /// A server writes its commit index before the entries that it covers.
    #[strum(props(
        rule = "The saved commit index covers only entries that are on disk.",
        harm = "After a crash it takes other entries, or none, to be committed.",
        source = "https://github.com/etcd-io/etcd/issues/7625"
    ))]
    CommitSavedBeforeEntries,
    /// A read is confirmed by a round of heartbeats that began before it came.
    #[strum(props(
        rule = "A confirmation counts only for the reads that came before it was asked for.",
        harm = "A leader that has been replaced serves a stale read.",
        source = "https://github.com/tikv/tikv/pull/4688"
    ))]
    ReadJoinsRoundUnderWay,
    /// A read that comes again goes to the end of the queue, under its old id.
    #[strum(props(
        rule = "A round's name stands for one moment.",
        harm = "An old confirmation releases the reads that are now ahead of it.",
        source = "https://github.com/etcd-io/raft/commit/63903dd1ecd953554ff835b6ec85e1e15f2735c6"
    ))]
    RetriedReadJoinsNewerBatch,
    /// A leader gives a follower a read index before it has committed in its own term.
    #[strum(props(
        rule = "A forwarded read is held to the same rules as the leader's own.",
        harm = "The follower serves a stale read.",
        source = "https://github.com/tikv/tikv/pull/6340"
    ))]
    ForwardedReadSkipsTermCheck,
    /// A leader checks its commit index, and gives a follower an index that trails it.
    #[strum(props(
        rule = "The index that is given is the one that was checked.",
        harm = "After a change of leader, the follower serves a stale read.",
        source = "https://github.com/tikv/tikv/pull/9239"
    ))]
    ForwardedReadGetsOldIndex,
    /// A witness stands for election like any voter.
    #[strum(props(
        rule = "A witness never leads.",
        harm = "It leads without the data of committed entries.",
        source = "https://github.com/baidu/braft/pull/398"
    ))]
    WitnessLeads,
    /// A witness serves reads like any follower.
    #[strum(props(
        rule = "A witness serves no read.",
        harm = "It answers from a state machine that has seen no write.",
        source = "https://github.com/tikv/raft-rs/issues/145"
    ))]
    WitnessServesReads,
    /// A chunk says only where it goes, and not which snapshot it is part of.
    #[strum(props(
        rule = "A chunk continues only the snapshot that it names.",
        harm = "A follower installs halves of two snapshots.",
        source = "https://github.com/databendlabs/openraft/commit/933e0b32822784957c5629f7d0ed3257b281f011"
    ))]
    ChunksOfTwoSnapshotsJoined,
    /// A follower installs a snapshot on its last chunk, whether or not it has the others.
    #[strum(props(
        rule = "A snapshot is installed only when every chunk is there.",
        harm = "It installs a snapshot with a hole in it.",
        source = "https://github.com/camunda/camunda/issues/4346"
    ))]
    LastChunkCompletesSnapshot,
    /// A server does not save that its log needs repair.
    #[strum(props(
        rule = "A repair outlasts a restart.",
        harm = "After another crash it votes by a log that lacks a committed entry.",
        source = "https://github.com/nats-io/nats-server/pull/7587"
    ))]
    RepairForgottenOnRestart,
    /// A server ends its repair as soon as a leader answers it.
    #[strum(props(
        rule = "A repair ends only when the log has all that the leader had.",
        harm = "It votes by a log that lacks a committed entry.",
        source = "https://github.com/nats-io/nats-server/pull/7038"
    ))]
    RepairEndsBeforeCatchUp,
    /// A server takes an entry that was half written to be whole.
    #[strum(props(
        rule = "A record that fails its checksum is dropped.",
        harm = "Its log has the entry's index and term, with other content.",
        source = "https://github.com/hashicorp/raft-wal/issues/10"
    ))]
    TornEntryKept,
    /// A server that enters a term first clears its vote, and then writes the term.
    #[strum(props(
        rule = "The term and the vote are one record.",
        harm = "A crash between them frees its vote in the old term, and it votes twice.",
        source = "https://github.com/willemt/raft/pull/47"
    ))]
    VoteTornFromTerm,
}
