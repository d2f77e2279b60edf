//! What each fault changes.

use std::collections::BTreeSet;

use raftcheck_properties::{Config, Index, MAX_SERVERS, Machine, Snapshot};
use raftcheck_raft::{Body, Disk, Position, Rules, Timer};
use raftcheck_spec::Fault;
use raftcheck_system::Term;

use crate::step::Tamper;
use crate::tampers;

const CORRECT: Rules = Rules::CORRECT;

/// Plants a `fault`, by replacing some of the `rules` or adding to the `tampering`.
pub fn inject(fault: Fault, rules: &mut Rules, tampering: &mut Vec<Tamper>) {
    use Fault::*;
    match fault {
        VoteClearedInSameTerm => tampering.push(tampers::clear_vote_as_follower),
        PrevoteClearsVote => tampering.push(tampers::clear_vote_for_pre_vote),
        VoteIgnoresSnapshotTerm => {
            rules.is_up_to_date = |voter, candidate| {
                let term = voter
                    .log
                    .entries
                    .last()
                    .map_or(Term::ZERO, |entry| entry.term);
                candidate
                    >= Position {
                        term,
                        ..voter.log.last()
                    }
            };
        }
        StaleTermVoteCounted => {
            rules.is_stale = |server, message| {
                message.body != Body::Vote { granted: true } && (CORRECT.is_stale)(server, message)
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
            rules.durable = |server| Disk {
                voted_for: None,
                ..(CORRECT.durable)(server)
            }
        }
        TruncateWithoutConflict => {
            rules.store_entries = |log, append| {
                log.truncate(append.prev.index);
                (CORRECT.store_entries)(log, append);
            };
        }
        FollowerCommitPastVerifiedPrefix => {
            rules.commit_learned = |follower, append| append.commit.min(follower.log.last_index())
        }
        CommitOldTermByCount => rules.commits_by_count = |_, _| true,
        HeartbeatCommitUnchecked => {
            tampering.push(tampers::add_bare_heartbeats);
            rules.heartbeat_commit = |commit, _| commit;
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
        LeaderRetractsEntry => tampering.push(tampers::retract_entry),
        LeaderCountsUnsyncedSelf => rules.own_copy = |leader, _| leader.log.last_index(),
        LeaderResumesTermAfterRestart => tampering.push(tampers::lead_on_after_restart),
        AppliedIndexLessDurableThanState => tampering.push(tampers::keep_values_over_restart),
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
                let voters = if config.is_joint() {
                    config.incoming
                } else {
                    config.voters
                };
                (CORRECT.commits)(raft, &Config::of(voters), holders)
            };
        }
        CampaignWithUnappliedConfig => rules.has_applied_changes = |_, _| true,
        ConfigSurvivesTruncation => tampering.push(tampers::keep_removed_config),
        LearnerCountedInQuorum => {
            tampering.push(tampers::ask_learners_too);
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
        // The spec's plan says whom the operator forces, here and in the next.
        UncommittedConfigForced => {
            rules.may_be_forced =
                |raft, server| !server.is_leader() && raft.config(server).is_joint();
        }
        ForcedQuorumShrink => {
            rules.may_be_forced = |_, server| !server.forced;
        }
        ConfigChangeBeforeOwnTermCommit => rules.may_change_one_server = |_| true,
        OverlappingConfigChanges => rules.last_change_is_over = |_, _| true,
        LearnerAckCounted => {
            rules.is_quorum = |config, size, votes| {
                let majority = size.unwrap_or(config.voters.len() as u8 / 2 + 1);
                let with_learners = Config {
                    voters: config.voters | config.learners,
                    ..*config
                };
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
        SnapshotResetsTermOrVote => tampering.push(tampers::clear_vote_for_snapshot),
        CompactedPrevTermZeroMatches => {
            tampering.push(tampers::send_heartbeat_for_snapshot);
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
        ReadContextReused => tampering.push(tampers::release_queued_reads),
        ReadFromLogTail => tampering.push(tampers::read_log_tail),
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
        // The servers are correct. The spec's plan drops the assumption about their clocks.
        LeaseWithoutClockBound => {}
        LeaseSurvivesTransfer => rules.trusts_lease = |_| true,
        RestartForgetsLeasePromise => rules.promises_after_restart = |_| BTreeSet::new(),

        ReplyBeforeCommit => tampering.push(tampers::answer_when_stored),
        ReplyMatchedByIndexOnly => tampering.push(tampers::answer_by_index),
        NondeterministicApply => tampering.push(tampers::stamp_values),
        CommandBufferReused => tampering.push(tampers::store_garbled_put),
        EffectOnEveryReplica => tampering.push(tampers::call_service_everywhere),
        EffectOnLeaderOnly => tampering.push(tampers::call_service_as_leader),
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
                candidate.term >= voter.log.last().term && candidate.index >= voter.log.last_index()
            };
        }
        LearnerRefusesToVote => tampering.push(tampers::ignore_candidates_as_learner),
        SnapshotKeepsConflictingLog => tampering.push(tampers::keep_conflict_beneath_snapshot),
        LeaderNeverResends => tampering.push(tampers::send_appends_once),

        FullWindowNeverProbed => rules.probes_when_full = || false,
        SnapshotFailureUnreported => tampering.push(|step| {
            step.undo_if(matches!(
                step.timer(),
                Some(Timer::SnapshotSent(_) | Timer::SnapshotFailed(_))
            ))
        }),
        QuorumCheckCountsLearners => {
            rules.is_in_touch = |_, config, heard| heard.len() > config.voters.len() / 2;
        }
        QuorumCheckInEitherConfig => {
            rules.is_in_touch = |raft, config, heard| {
                let sets = [config.voters, config.incoming].into_iter();
                sets.filter(|voters| !voters.is_empty())
                    .any(|voters| (CORRECT.is_in_touch)(raft, &Config::of(voters), heard))
            };
        }
        PreCandidateKeepsLeader => tampering.push(tampers::keep_leader_until_next_term),
        StaleLeaderNeverTold => tampering.push(tampers::ignore_stale_leader),
        TransferNeverGivenUp => {
            tampering.push(|step| step.undo_if(step.timer() == Some(Timer::GiveUpTransfer)))
        }
        LeaseSurvivesGivenUpTransfer => rules.trusts_lease = |leader| leader.takes_entries(),
        RemovedLeaderCommitsAlone => {
            rules.commits = |raft, config, holders| {
                config.all_voters().len() == 1 && !holders.is_empty()
                    || (CORRECT.commits)(raft, config, holders)
            };
        }
        CommitIndexNotSaved => rules.commit_to_save = |_| Index::ZERO,
        CommitSavedBeforeEntries => rules.commit_before_entries = |_, new| new,
        ReadJoinsRoundUnderWay => rules.round_covers = |_, _, _| true,
        RetriedReadJoinsNewerBatch => {
            rules.note_arrival = |arrivals, read| {
                arrivals.retain(|&earlier| earlier != read);
                arrivals.push(read);
            };
        }
        ForwardedReadSkipsTermCheck => tampering.push(tampers::give_any_follower_a_read_index),
        ForwardedReadGetsOldIndex => tampering.push(tampers::give_applied_index),
        WitnessLeads => rules.may_lead = |_, _| true,
        WitnessServesReads => rules.may_serve_reads = |_, _| true,
        ChunksOfTwoSnapshotsJoined => {
            rules.continues = |held, chunk| held.len() == usize::from(chunk.number)
        }
        LastChunkCompletesSnapshot => rules.continues = |_, _| true,
        RepairForgottenOnRestart => tampering.push(|step| {
            step.after.repair.is_pending &= step.timer() != Some(Timer::Crash);
        }),
        RepairEndsBeforeCatchUp => rules.is_repaired = |_, _| true,
        TornEntryKept => rules.after_torn_write = tampers::keep_torn_entry,
        VoteTornFromTerm => {
            rules.after_torn_write = |old, new| Disk {
                voted_for: old.voted_for.filter(|_| old.term == new.term),
                ..old.clone()
            }
        }
    }
}

fn without_records(machine: &mut Machine) -> &mut Machine {
    machine.records.clear();
    machine
}
