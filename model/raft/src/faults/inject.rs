//! What each fault changes.

use std::collections::BTreeSet;

use raftcheck_properties::{Command, Config, MAX_SERVERS, Machine, Outcome, Snapshot};
use stateright::actor::Out;

use super::Fault;
use crate::protocol::{Body, Disk, Rules, Server};
use crate::{Packet, Raft};

const CORRECT: Rules = Rules::CORRECT;

impl Fault {
    pub fn inject(self, raft: &mut Raft) {
        use Fault::*;
        let rules = &mut raft.rules;
        match self {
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
            AckBeforeFsync => {
                rules.waits_for_disk =
                    |body| !matches!(body, Body::Accepted { .. }) && (CORRECT.waits_for_disk)(body)
            }

            DirectConfigSwitch => rules.first_stage = |_, target| target,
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

            ReadWithoutQuorumCheck => rules.is_confirmed = |_| true,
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

            ReplyBeforeCommit => raft.tampers.push(answer_when_stored),
            NoRequestDedup => {
                rules.apply = |machine, payload| (CORRECT.apply)(without_records(machine), payload)
            }
            ExpiredSessionReexecutes => {
                rules.apply = |machine, payload| {
                    machine.expired.clear();
                    (CORRECT.apply)(machine, payload)
                };
            }
        }
    }
}

fn without_records(machine: &mut Machine) -> &mut Machine {
    machine.records.clear();
    machine
}

fn answer_when_stored(before: &Server, after: &mut Server, out: &mut Out<Raft>) {
    let stored =
        after.log.after(before.log.last_index()).iter().filter_map(|entry| entry.request());
    for request in
        stored.filter(|request| after.is_leader() && matches!(request.command, Command::Put(..)))
    {
        out.send(request.id.client.into(), Packet::Answer(request, Outcome::Done));
    }
}
