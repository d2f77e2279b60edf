//! Our actors and their inputs, in the terms in which any Raft is judged.

use raftcheck_properties::{
    self as properties, Cause, Change, LeaseId, Ledger, ReadView, ServerSet, View, What,
};
use raftcheck_system::{Input, InputOf, ServerId, Step, System};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::outside::{ClientTimer, EffectMessage};
use crate::protocol::{Body, Log, Role, Server, Stage, Timer};
use crate::{Node, Packet, Raft, Tick};

/// Raft, or a variant of it: all that the commands need of a protocol.
pub trait Observed:
    System<Msg: Serialize + DeserializeOwned, Timer: Serialize + DeserializeOwned> + Clone
{
    fn raft(&self) -> &Raft;
    fn raft_mut(&mut self) -> &mut Raft;
    fn view(&self, state: &Self::State) -> View;
    fn cause(&self, input: &InputOf<Self>) -> Cause;
    fn change(&self, step: &Step<'_, Self>) -> Change;

    /// Why nothing that it has answered can be trusted, if its servers run in a process that has failed.
    fn failure(&self) -> Option<String> {
        None
    }

    /// Tests what a search that found no violation has taken on trust, and says what that is. A test
    /// that fails is a [`Self::failure`].
    fn vouch(&self, _is_stopped: &dyn Fn() -> bool) -> Option<String> {
        None
    }
}

impl Observed for Raft {
    fn raft(&self) -> &Raft {
        self
    }

    fn raft_mut(&mut self) -> &mut Raft {
        self
    }

    fn view(&self, node: &Node) -> View {
        node.server().map(|server| self.server_view(server)).unwrap_or_default()
    }

    fn cause(&self, input: &InputOf<Self>) -> Cause {
        match input {
            Input::Deliver { from, message } => packet_cause(*from, message),
            Input::Timer(tick) => {
                Cause { from: None, term: None, what: tick_kind(*tick), own: None }
            }
        }
    }

    fn change(&self, step: &Step<'_, Self>) -> Change {
        let before = self.view(step.before);
        Change {
            server: step.actor,
            cause: self.cause(step.input),
            after: self.view(step.after),
            sent: step
                .sent
                .iter()
                .map(|(to, packet)| (*to, packet_cause(step.actor, packet)))
                .collect(),
            across_shrink: matches!(step.input, Input::Deliver { message: Packet::Peer(message), .. } if message.postmark.forced != before.forced),
            took_effect: matches!((step.before, step.after), (Node::Service(old), Node::Service(new)) if old.carried_out != new.carried_out),
            before,
        }
    }
}

impl Raft {
    fn server_view(&self, server: &Server) -> View {
        let (role, votes) = match &server.role {
            Role::Follower => (properties::Role::Follower, ServerSet::EMPTY),
            Role::PreCandidate { .. } => (properties::Role::PreCandidate, ServerSet::EMPTY),
            Role::Candidate { votes } => {
                (properties::Role::Candidate, votes.keys().copied().collect())
            }
            Role::Leader(_) => (properties::Role::Leader, ServerSet::EMPTY),
        };
        let office = server.office();
        let read = |(read, stage): (&crate::protocol::Read, &Stage)| ReadView {
            request: read.request,
            confirmed: if let Stage::Confirmed { index } = *stage { Some(index) } else { None },
        };
        View {
            role,
            term: server.term,
            voted_for: server.voted_for,
            log: ledger(&server.log),
            flushed: server.writes.as_ref().map(|writes| ledger(&writes.flushed.log)),
            commit: server.commit,
            applied: server.applied,
            machine: server.machine.clone(),
            config: self.config(server),
            votes,
            matched: office
                .iter()
                .flat_map(|office| &office.followers)
                .map(|(&id, known)| (id, known.matched))
                .collect(),
            wipes: server.wipes,
            forced: server.forced,
            cut: server.cut,
            handing_over: office.is_some_and(|office| office.handing_over),
            reads: server.reads.iter().map(read).collect(),
            lease: office.and_then(|office| {
                office
                    .lease
                    .promised
                    .map(|_| LeaseId { term: server.term, round: office.lease.round })
            }),
            promises: server.promises.iter().copied().collect(),
        }
    }
}

fn ledger(log: &Log) -> Ledger {
    Ledger { snapshot: log.snapshot.clone(), entries: log.entries.clone() }
}

pub(crate) fn tick_kind(tick: Tick) -> What {
    match tick {
        Tick::Server(Timer::Election(_)) => What::ElectionTimeout,
        Tick::Server(Timer::ForgetLeader) => What::ForgetLeader,
        Tick::Server(Timer::StepDown) => What::StepDown,
        Tick::Server(Timer::Transfer(to)) => What::Transfer { to },
        Tick::Server(Timer::Propose(_)) => What::Propose,
        Tick::Server(Timer::Heartbeat) => What::Heartbeat,
        Tick::Server(Timer::Apply) => What::Apply,
        Tick::Server(Timer::BeginChange(_) | Timer::FinishChange) => What::ChangeMembership,
        Tick::Server(Timer::Compact(_)) => What::Compact,
        Tick::Server(Timer::ServeRead(read)) => What::ServeRead { read: read.id },
        Tick::Server(Timer::AskLease) => What::AskLease,
        Tick::Server(Timer::LeaseEnd) => What::LeaseEnd,
        Tick::Server(Timer::PromiseEnd) => What::PromiseEnd,
        Tick::Server(Timer::Flush) => What::Flush,
        Tick::Server(Timer::Crash) | Tick::WorkerCrash => What::Restart,
        Tick::Server(Timer::Wipe) => What::Wipe,
        Tick::Server(Timer::ForceShrink) => What::ForceShrink,
        Tick::Partition => What::Partition,
        Tick::Client(ClientTimer::Invoke(request)) => What::Invoke { request },
        Tick::Client(ClientTimer::Retry) => What::Retry,
        Tick::Client(ClientTimer::GiveUp(request)) => What::GiveUp { request },
    }
}

pub(crate) fn packet_cause(from: ServerId, packet: &Packet) -> Cause {
    let what = match *packet {
        Packet::Peer(ref message) => {
            return Cause {
                from: Some(from),
                term: Some(message.term),
                what: body_kind(&message.body),
                own: None,
            };
        }
        Packet::Request(request) => What::Request { request },
        Packet::Answer(request, outcome) => What::Answer { request, outcome },
        Packet::Effect(EffectMessage::Intent(effect)) => What::Intent { effect },
        Packet::Effect(EffectMessage::Call { effect, generation }) => {
            What::Call { effect, generation }
        }
        Packet::Effect(EffectMessage::Lookup { effect, .. }) => What::Lookup { effect },
        Packet::Effect(EffectMessage::Reply { effect, done, .. }) => {
            What::ServiceReply { effect, done }
        }
    };
    Cause { from: Some(from), term: None, what, own: None }
}

fn body_kind(body: &Body) -> What {
    match *body {
        Body::RequestVote { .. } => What::VoteRequest,
        Body::Vote { granted } => What::VoteReply { granted },
        Body::Append(ref append) => {
            What::Append { after: append.prev.index, last: append.last(), commit: append.commit }
        }
        Body::Accepted { last } => What::AppendAccepted { last },
        Body::Rejected { prev, .. } => What::AppendRejected { after: prev },
        Body::Snapshot(ref snapshot) => What::InstallSnapshot { last: snapshot.index },
        Body::RequestPreVote { .. } => What::PreVoteRequest,
        Body::PreVote { .. } => What::PreVoteReply,
        Body::TimeoutNow => What::TimeoutNow,
        Body::Confirm { read } => What::ConfirmRequest { read },
        Body::Confirmed { read } => What::ConfirmReply { read },
        Body::AskReadIndex { read } => What::ReadIndexRequest { read: read.id },
        Body::ReadIndex { read, index } => What::ReadIndexReply { read: read.id, index },
        Body::AskPromise { .. } => What::LeaseRequest,
        Body::Promise { .. } => What::LeaseReply,
    }
}
