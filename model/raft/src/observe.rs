//! Our server and its inputs, in the terms in which any Raft is judged.

use raftcheck_properties::{self as properties, Cause, Change, Index, View};
use raftcheck_system::{Input, InputOf, ServerId, Step};

use crate::Raft;
use crate::protocol::{Body, Message, Role, Server, Timer};

impl Raft {
    pub fn view(&self, server: &Server) -> View {
        let role = match server.role {
            Role::Follower => properties::Role::Follower,
            Role::Candidate { .. } => properties::Role::Candidate,
            Role::Leader { .. } => properties::Role::Leader,
        };
        let log = server.log.after(Index::ZERO).to_vec();
        View { role, term: server.term, voted_for: server.voted_for, log, commit: server.commit }
    }

    pub fn cause(&self, input: &InputOf<Self>) -> Cause {
        match input {
            Input::Deliver { from, message } => message_cause(*from, message),
            Input::Timer(Timer::Election(_)) => Cause::ElectionTimeout,
            Input::Timer(Timer::Heartbeat) => Cause::Heartbeat,
            Input::Timer(Timer::Propose(_)) => Cause::Propose,
            Input::Timer(Timer::StepDown) => Cause::StepDown,
            Input::Timer(Timer::Crash) => Cause::Restart,
        }
    }

    pub fn change(&self, step: &Step<'_, Self>) -> Change {
        Change {
            server: step.actor,
            cause: self.cause(step.input),
            before: self.view(step.before),
            after: self.view(step.after),
            sent: step
                .sent
                .iter()
                .map(|(to, message)| (*to, message_cause(step.actor, message)))
                .collect(),
        }
    }
}

fn message_cause(from: ServerId, &Message { term, ref body }: &Message) -> Cause {
    match *body {
        Body::RequestVote { .. } => Cause::VoteRequest { from, term },
        Body::Vote { granted } => Cause::VoteReply { from, term, granted },
        Body::Append(ref append) => Cause::Append {
            from,
            term,
            after: append.prev.index,
            last: append.last(),
            commit: append.commit,
        },
        Body::Accepted { last } => Cause::AppendAccepted { from, term, last },
        Body::Rejected { prev, .. } => Cause::AppendRejected { from, term, after: prev },
    }
}
