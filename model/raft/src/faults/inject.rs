//! What each fault changes.

use std::collections::BTreeSet;

use raftcheck_properties::{Config, MAX_SERVERS, Machine, ServerSet, Shrink, Snapshot};
use raftcheck_system::{ServerId, Term};

use super::{Fault, tampers};
use crate::Raft;
use crate::protocol::{Body, Disk, Position, Rules};
use crate::spec::Spec;

const CORRECT: Rules = Rules::CORRECT;

impl Fault {
    /// Two faults that replace one rule cannot both be in force. The rest of `spec` must be valid.
    pub(crate) fn replaced_rules(self, spec: &Spec) -> Vec<&'static str> {
        let mut spec = spec.clone();
        spec.protocol.faults.clear();
        let mut raft = Raft::new(spec);
        let correct = raft.rules;
        self.inject(&mut raft);
        raft.rules.replaced_since(&correct)
    }

    pub fn inject(self, raft: &mut Raft) {
        use Fault::*;
        let rules = &mut raft.rules;
        match self {
            VoteClearedInSameTerm => raft.tampers.push(tampers::clear_vote_as_follower),
            PrevoteClearsVote => raft.tampers.push(tampers::clear_vote_for_pre_vote),
            VoteIgnoresSnapshotTerm => {
                rules.is_up_to_date = |voter, candidate| {
                    let term = voter.log.entries.last().map_or(Term::ZERO, |entry| entry.term);
                    candidate >= Position { term, ..voter.log.last() }
                };
            }
            StaleTermVoteCounted => {
                rules.is_stale = |server, message| {
                    message.body != Body::Vote { granted: true }
                        && (CORRECT.is_stale)(server, message)
                };
            }
            // In the joint stage, repeats from one side never win, and must not count for ever.
            DuplicateVoteCounted => {
                rules.count_vote = |votes, voter| {
                    let count = votes.entry(voter).or_default();
                    *count = (*count + 1).min(MAX_SERVERS as u8);
                };
            }
            VoteNotDurable => {
                rules.durable = |server| Disk { voted_for: None, ..(CORRECT.durable)(server) }
            }
            TruncateWithoutConflict => {
                rules.store_entries = |log, append| {
                    log.truncate(append.prev.index);
                    (CORRECT.store_entries)(log, append);
                };
            }
            FollowerCommitPastVerifiedPrefix => {
                rules.commit_learned =
                    |follower, append| append.commit.min(follower.log.last_index())
            }
            CommitOldTermByCount => rules.commits_by_count = |_, _| true,
            HeartbeatCommitUnchecked => {
                raft.tampers.push(tampers::add_bare_heartbeats);
                rules.commit_learned = |follower, append| match append.last().count() {
                    0 => append.commit.min(follower.log.last_index()),
                    _ => (CORRECT.commit_learned)(follower, append),
                };
            }
            EvenQuorumOffByOne => {
                rules.commits = |_, config, holders| {
                    [config.voters, config.incoming]
                        .iter()
                        .all(|&voters| 2 * (voters & holders).len() >= voters.len())
                };
            }
            AckReportsOwnLastIndex => rules.acknowledged = |follower, _| follower.log.last_index(),
            LeaderRetractsEntry => raft.tampers.push(tampers::retract_entry),
            LeaderCountsUnsyncedSelf => rules.own_copy = |leader, _| leader.log.last_index(),
            LeaderResumesTermAfterRestart => raft.tampers.push(tampers::lead_on_after_restart),
            AppliedIndexLessDurableThanState => {
                raft.tampers.push(tampers::keep_values_over_restart)
            }
            AckBeforeFsync => {
                rules.waits_for_disk =
                    |body| !matches!(body, Body::Accepted { .. }) && (CORRECT.waits_for_disk)(body)
            }

            DirectConfigSwitch => rules.first_stage = |_, target| target,
            JointElectionOverUnion => {
                rules.elects = |raft, config, votes| {
                    (CORRECT.elects)(raft, &Config::of(config.all_voters()), votes)
                };
            }
            JointCommitsOnNewMajority => {
                rules.commits = |raft, config, holders| {
                    let voters = if config.is_joint() { config.incoming } else { config.voters };
                    (CORRECT.commits)(raft, &Config::of(voters), holders)
                };
            }
            CampaignWithUnappliedConfig => rules.has_applied_changes = |_, _| true,
            ConfigSurvivesTruncation => {
                raft.tampers.push(tampers::keep_removed_config);
                rules.config_in_force = |raft, server| {
                    let kept = server.stray.as_ref().and_then(|stray| stray.config);
                    kept.unwrap_or_else(|| (CORRECT.config_in_force)(raft, server))
                };
            }
            LearnerCountedInQuorum => {
                raft.tampers.push(tampers::ask_learners_too);
                rules.confirms =
                    |_, config, by| (by & config.members()).len() > config.voters.len() / 2;
            }
            RemovedLeaderCountsItself => {
                rules.confirms = |raft, config, by| match config.is_joint() {
                    true => (CORRECT.confirms)(raft, config, by),
                    false => by.len() > config.voters.len() / 2,
                };
            }
            PromoteBeforeCatchUp => rules.may_promote = |_, _| true,
            UncommittedConfigForced => {
                raft.plan.survivors = raft.plan.target(&raft.plan.initial, 0).voters;
                rules.may_be_forced =
                    |raft, server| !server.is_leader() && raft.config(server).is_joint();
            }
            ForcedQuorumShrink => {
                raft.plan.survivors = ServerSet::of(ServerId(0));
                raft.judge.cluster.shrink = Some(Shrink { stops_others: true });
                rules.may_be_forced = |_, server| !server.forced;
            }
            ConfigChangeBeforeOwnTermCommit => rules.may_change_one_server = |_| true,
            OverlappingConfigChanges => rules.last_change_is_over = |_, _| true,
            LearnerAckCounted => {
                rules.is_quorum = |config, size, votes| {
                    let majority = size.unwrap_or(config.voters.len() as u8 / 2 + 1);
                    let with_learners =
                        Config { voters: config.voters | config.learners, ..*config };
                    if config.is_joint() {
                        (CORRECT.is_quorum)(config, size, votes)
                    } else {
                        (CORRECT.is_quorum)(&with_learners, Some(majority), votes)
                    }
                };
            }
            WipedMemberRejoinsUnderSameId => rules.generation = |_| 0,

            StaleSnapshotRewindsLog => {
                rules.install_snapshot = |follower, snapshot| {
                    follower.log.entries.clear();
                    follower.load(snapshot);
                };
            }
            SnapshotResetsTermOrVote => raft.tampers.push(tampers::clear_vote_for_snapshot),
            CompactedPrevTermZeroMatches => {
                raft.tampers.push(tampers::send_heartbeat_for_snapshot);
                rules.follows_on = |log, prev| {
                    (CORRECT.follows_on)(log, prev)
                        || prev.term == Term::ZERO && log.position(prev.index).is_none()
                };
            }
            SnapshotRecordsLatestConfig => {
                rules.snapshot_at = |raft, server, last| Snapshot {
                    config: raft.config(server),
                    ..(CORRECT.snapshot_at)(raft, server, last)
                };
            }
            SnapshotDropsDedup => {
                rules.snapshot_at = |raft, server, last| {
                    let mut snapshot = (CORRECT.snapshot_at)(raft, server, last);
                    snapshot.machine.records.clear();
                    snapshot
                };
            }

            ReadWithoutQuorumCheck => rules.confirms = |_, _, _| true,
            ReadContextReused => raft.tampers.push(tampers::release_queued_reads),
            ReadFromLogTail => raft.tampers.push(tampers::read_log_tail),
            ReadBeforeOwnTermCommit => rules.may_give_read_index = |_| true,
            ReadBeforeApplied => rules.has_reached = |_, _| true,
            FollowerReadOnStored => {
                rules.has_reached = |server, index| {
                    if server.is_leader() {
                        (CORRECT.has_reached)(server, index)
                    } else {
                        server.log.last_index() >= index
                    }
                };
            }
            LeaseWithoutClockBound => raft.judge.cluster.clocks_are_bounded = false,
            LeaseSurvivesTransfer => rules.trusts_lease = |_| true,
            RestartForgetsLeasePromise => rules.promises_after_restart = |_| BTreeSet::new(),

            ReplyBeforeCommit => raft.tampers.push(tampers::answer_when_stored),
            ReplyMatchedByIndexOnly => raft.tampers.push(tampers::answer_by_index),
            NondeterministicApply => raft.tampers.push(tampers::stamp_values),
            CommandBufferReused => raft.tampers.push(tampers::store_garbled_put),
            EffectOnEveryReplica => raft.tampers.push(tampers::call_service_everywhere),
            EffectOnLeaderOnly => raft.tampers.push(tampers::call_service_as_leader),
            NoRequestDedup => {
                rules.apply = |machine, payload| (CORRECT.apply)(without_records(machine), payload)
            }
            ExpiredSessionReexecutes => {
                rules.apply = |machine, payload| {
                    machine.expired.clear();
                    (CORRECT.apply)(machine, payload)
                };
            }

            VoteRequiresTermAndLength => {
                rules.is_up_to_date = |voter, candidate| {
                    candidate.term >= voter.log.last().term
                        && candidate.index >= voter.log.last_index()
                };
            }
            LearnerRefusesToVote => raft.tampers.push(tampers::ignore_candidates_as_learner),
            SnapshotKeepsConflictingLog => {
                raft.tampers.push(tampers::keep_conflict_beneath_snapshot)
            }
            LeaderNeverResends => raft.tampers.push(tampers::send_appends_once),
        }
    }
}

fn without_records(machine: &mut Machine) -> &mut Machine {
    machine.records.clear();
    machine
}
