//! A server, its messages and its timers, in the terms in which any Raft is judged.

use raftcheck_cluster::Signal;
use raftcheck_properties::{
    self as properties, Cause, Index, LeaseId, Ledger, ReadView, ServerSet, View, What,
};
use raftcheck_system::Term;

use crate::{Body, Log, Message, Raft, Read, ReadStage, Role, Server, Timer};

impl From<&Role> for properties::Role {
    fn from(role: &Role) -> Self {
        match role {
            Role::Follower => Self::Follower,
            Role::PreCandidate { .. } => Self::PreCandidate,
            Role::Candidate { .. } => Self::Candidate,
            Role::Leader(_) => Self::Leader,
        }
    }
}

impl Raft {
    pub(crate) fn view_of(&self, server: &Server) -> View {
        let votes = match &server.role {
            Role::Candidate { votes } => votes.keys().copied().collect(),
            _ => ServerSet::EMPTY,
        };
        let leader = server.leader_state();
        let read = |(read, stage): (&Read, &ReadStage)| ReadView {
            request: read.request,
            confirmed: if let ReadStage::Confirmed { index } = *stage {
                Some(index)
            } else {
                None
            },
        };
        View {
            role: (&server.role).into(),
            term: server.term,
            voted_for: server.voted_for,
            log: ledger(&server.log),
            flushed: server
                .writes
                .as_ref()
                .map(|writes| ledger(writes.flushed_log())),
            commit: server.commit,
            applied: server.applied,
            machine: server.machine.clone(),
            config: self.config(server),
            votes,
            matched: leader
                .iter()
                .flat_map(|leader| &leader.followers)
                .map(|(&id, known)| (id, known.matched))
                .collect(),
            next: leader
                .iter()
                .flat_map(|leader| &leader.followers)
                .map(|(&id, known)| (id, known.next))
                .collect(),
            wipes: server.wipes,
            forced: server.forced,
            repairing: server.repair.is_pending,
            handing_over: leader.is_some_and(|leader| leader.handing_over),
            reads: server.reads.iter().map(read).collect(),
            lease: leader.and_then(|leader| {
                leader.lease.promised.map(|_| LeaseId {
                    term: server.term,
                    round: leader.lease.round,
                })
            }),
            promises: server.promises.iter().copied().collect(),
            ..View::default()
        }
    }
}

pub(crate) fn ledger(log: &Log) -> Ledger {
    Ledger {
        snapshot: log.snapshot.clone(),
        entries: log.entries.clone(),
    }
}

impl Signal for Timer {
    fn cause(&self) -> Cause {
        Cause::from(match *self {
            Timer::Election(_) => What::ElectionTimeout,
            Timer::ForgetLeader => What::ForgetLeader,
            Timer::StepDown => What::StepDown,
            Timer::Transfer(to) => What::Transfer { to },
            Timer::CheckQuorum(heard) => What::QuorumCheck { heard },
            Timer::GiveUpTransfer => What::GiveUpTransfer,
            Timer::SnapshotSent(to) => What::SnapshotReport { to, failed: false },
            Timer::SnapshotFailed(to) => What::SnapshotReport { to, failed: true },
            Timer::SaveCommit => What::SaveCommit,
            Timer::Stall => What::DiskStalls,
            Timer::DiskTimeout => What::DiskTimeout,
            Timer::TornWrite => What::TornWrite,
            Timer::LoseTail(_) => What::LoseTail,
            Timer::Propose(_) => What::Propose,
            Timer::Heartbeat => What::Heartbeat,
            Timer::Apply => What::Apply,
            Timer::BeginChange(_) | Timer::FinishChange => What::ChangeMembership,
            Timer::Compact(_) => What::Compact,
            Timer::ServeRead(read) => What::ServeRead { read: read.id },
            Timer::AskLease => What::AskLease,
            Timer::LeaseEnd => What::LeaseEnd,
            Timer::PromiseEnd => What::PromiseEnd,
            Timer::Flush => What::Flush,
            Timer::Crash => What::Restart,
            Timer::Wipe => What::Wipe,
            Timer::ForceShrink => What::ForceShrink,
        })
    }
}

impl Signal for Message {
    /// For a message that has no [`What`] of its own, return [`Cause::own_message`].
    fn cause(&self) -> Cause {
        let what = match self.body {
            Body::RequestVote { .. } => What::VoteRequest,
            Body::Vote { granted } => What::VoteReply { granted },
            Body::Append(ref append) => What::Append {
                after: append.prev.index,
                last: append.last(),
                commit: append.commit,
            },
            Body::Accepted { last } => What::AppendAccepted { last },
            Body::Rejected { prev, .. } => What::AppendRejected { after: prev },
            Body::Snapshot(ref snapshot)
            | Body::Chunk {
                ref snapshot,
                done: true,
                ..
            } => What::InstallSnapshot {
                last: snapshot.index,
            },
            Body::Chunk {
                ref snapshot,
                number,
                ..
            } => What::SnapshotChunk {
                last: snapshot.index,
                number,
            },
            Body::Heartbeat { commit } => What::Append {
                after: Index::ZERO,
                last: Index::ZERO,
                commit,
            },
            Body::HeartbeatReply => What::HeartbeatReply,
            Body::Forward { request } => What::Forward { request },
            Body::AskRepair { .. } => What::RepairRequest,
            Body::RepairUpTo { target, .. } => What::RepairReply { last: target.index },
            Body::RequestPreVote { .. } => What::PreVoteRequest,
            Body::PreVote { .. } => What::PreVoteReply,
            Body::TimeoutNow => What::TimeoutNow,
            Body::Confirm { read } => What::ConfirmRequest { read },
            Body::Confirmed { read } => What::ConfirmReply { read },
            Body::AskReadIndex { read } => What::ReadIndexRequest { read: read.id },
            Body::ReadIndex { read, index } => What::ReadIndexReply {
                read: read.id,
                index,
            },
            Body::AskPromise { .. } => What::LeaseRequest,
            Body::Promise { .. } => What::LeaseReply,
        };
        Cause {
            term: Some(self.term),
            ..what.into()
        }
    }

    fn term(&self) -> Term {
        self.term
    }

    fn is_from_forced_cluster(&self) -> Option<bool> {
        Some(self.incarnations.forced)
    }
}
