//! A Raft server. Section numbers are those of "In Search of an Understandable Consensus Algorithm"
//! (Ongaro and Ousterhout, 2014).
//!
//! Each handler runs once for each distinct state and input, so it is written for the reader and
//! not for speed. A step sends every message that it makes possible, and the network decides which
//! of them ever arrive.

mod commit;
mod disk;
mod election;
mod log;
mod message;
mod replication;
mod rules;
mod server;
mod timer;

use std::borrow::Cow;
use std::ops::{Deref, DerefMut};

use raftcheck_system::ServerId;
use stateright::actor::{Actor, Id, Out};

pub use disk::Disk;
pub use log::{Log, Position};
pub use message::{Append, Body, Message};
pub use rules::Rules;
pub use server::{Progress, Role, Server, Tally};
pub use timer::Timer;

use crate::Raft;
use crate::spec::StaleRequests;

impl Actor for Raft {
    type State = Server;
    type Msg = Message;
    type Timer = Timer;
    type Storage = Disk;
    type Random = ();

    fn on_start(&self, _: Id, disk: &Option<Disk>, _: &mut Out<Self>) -> Server {
        Server::boot(disk.clone().unwrap_or_default())
    }

    fn on_msg(
        &self,
        id: Id,
        server: &mut Cow<Server>,
        from: Id,
        message: Message,
        out: &mut Out<Self>,
    ) {
        Turn { raft: self, id: id.into(), server, out }.on_message(from.into(), message);
    }

    fn on_timeout(&self, id: Id, server: &mut Cow<Server>, timer: &Timer, out: &mut Out<Self>) {
        Turn { raft: self, id: id.into(), server, out }.on_timer(*timer);
    }
}

/// A server taking one step. It dereferences to the server's state.
struct Turn<'t, 's> {
    raft: &'t Raft,
    id: ServerId,
    server: &'t mut Cow<'s, Server>,
    out: &'t mut Out<Raft>,
}

impl Turn<'_, '_> {
    fn on_message(&mut self, from: ServerId, message: Message) {
        if (self.raft.rules.is_stale)(self, &message) {
            return self.on_stale_message(from, &message.body);
        }
        if message.term > self.term {
            self.enter_term(message.term);
        }
        match message.body {
            Body::RequestVote { last } => self.on_request_vote(from, last),
            Body::Vote { granted } => self.on_vote(from, granted),
            Body::Append(append) => self.on_append(from, &append),
            Body::Accepted { last } => self.on_accepted(from, last),
            Body::Rejected { prev, hint } => self.on_rejected(from, prev, hint),
        }
    }

    /// §5.1: rejecting a stale request tells its sender the newer term. Ignoring it is a lost reply.
    fn on_stale_message(&mut self, from: ServerId, body: &Body) {
        if self.raft.spec.protocol.stale_requests == StaleRequests::Reject {
            match body {
                Body::RequestVote { .. } => self.send(from, Body::Vote { granted: false }),
                Body::Append(append) => self.reject(from, append.prev),
                _ => {}
            }
        }
    }

    fn on_timer(&mut self, timer: Timer) {
        match timer {
            Timer::Election(term) => self.campaign(term),
            Timer::Heartbeat => self.replicate(),
            Timer::Propose(payload) => self.propose(payload),
            Timer::StepDown => self.role = Role::Follower,
            Timer::Crash => self.restart(),
        }
    }

    fn send(&mut self, to: ServerId, body: Body) {
        self.out.send(to.into(), Message { term: self.term, body });
    }

    fn peers(&self) -> Vec<ServerId> {
        self.raft.servers().filter(|&peer| peer != self.id).collect()
    }
}

impl Deref for Turn<'_, '_> {
    type Target = Server;

    fn deref(&self) -> &Server {
        self.server
    }
}

impl DerefMut for Turn<'_, '_> {
    fn deref_mut(&mut self) -> &mut Server {
        self.server.to_mut()
    }
}
