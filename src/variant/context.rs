//! One step of one server, as a variant takes it.

use raftcheck_cluster::{Outbox, Packet, Replica, Tick};
use raftcheck_faults::FaultyServer;
use raftcheck_raft::{Message, Raft, Server, Timer, Turn};
use raftcheck_system::{Input, InputOf, ServerId, Term};

use super::signals::VariantMessage;
use super::{Variant, Wrapped};

/// One step of one server, as a variant sees it.
pub struct Context<'a, V: Variant> {
    pub id: ServerId,
    pub own: &'a mut V::State,
    pub raft: &'a Raft,
    /// If the input is a message of Raft's, the fields that its sender has added to it.
    pub added: Option<V::Message>,
    pub(super) wrapped: &'a Wrapped<V>,
    pub(super) state: &'a mut FaultyServer,
    /// What Raft has sent, and the variant has yet to see.
    pub(super) from_raft: Outbox<Message>,
    pub(super) outbox: &'a mut Outbox<VariantMessage<V::Message>>,
}

impl<V: Variant> Context<'_, V> {
    pub fn server(&self) -> &Server {
        &self.state.server
    }

    /// Sends a message of the variant's own, in the server's term. It waits for no disk.
    pub fn send(&mut self, to: ServerId, message: V::Message) {
        let message = VariantMessage::Own(self.server().term, message);
        self.outbox.push((to, Packet::Peer(message)));
    }

    /// Sends a message of Raft's, with any fields that are `added` to it. It waits for no disk.
    pub fn send_raft(&mut self, to: ServerId, message: Message, added: Option<V::Message>) {
        let message = match added {
            Some(added) => VariantMessage::Extended {
                body: message,
                added,
            },
            None => VariantMessage::Raft(message),
        };
        self.outbox.push((to, Packet::Peer(message)));
    }

    /// Makes Raft act as if this timer had fired. The timer must suit the server's state.
    pub fn fire(&mut self, timer: Timer) {
        self.pass(Input::Timer(Tick::Server(timer)));
    }

    /// Gives an input to Raft's own handler.
    pub fn pass(&mut self, input: InputOf<Raft>) {
        let Wrapped { inner, variant } = self.wrapped;
        let term = self.server().term;
        let wipes = self.server().wipes;
        let restarts = matches!(input, Input::Timer(Tick::Server(timer)) if timer.restarts());
        let step = || inner.step(self.id, self.state, input, &mut self.from_raft);
        if let Some(next) = self.wrapped.current(self.id, self.own).during(step) {
            *self.state = next;
        }
        if self.server().wipes > wipes {
            *self.own = variant.start(self.id, self.raft);
        } else if restarts {
            *self.own = variant.after_restart(self.own);
        } else {
            self.follow_term(term);
        }
    }

    /// Changes the server as one of Raft's handlers would. A [`Turn`] has each field of the [`Server`], and the
    /// handlers' own steps, such as `append`. What it changes reaches the disk as their changes do.
    pub fn act(&mut self, act: impl FnOnce(&mut Turn<'_>)) {
        let term = self.server().term;
        let step = || {
            Turn::take(
                self.raft,
                self.id,
                &self.state.server,
                &mut self.from_raft,
                act,
            )
        };
        if let Some(next) = self.wrapped.current(self.id, self.own).during(step) {
            self.state.server = next;
        }
        self.follow_term(term);
    }

    /// Takes the server into `term` as a follower, if that is higher than its own.
    pub fn enter_term(&mut self, term: Term) {
        if term > self.server().term {
            self.act(|turn| turn.enter_term(term));
        }
    }

    fn follow_term(&mut self, earlier: Term) {
        if self.server().term > earlier {
            *self.own = self.wrapped.variant.in_new_term(self.own);
        }
    }

    /// Ends the step: the variant gets each message that Raft has sent to a server.
    pub(super) fn finish(&mut self) {
        while !self.from_raft.is_empty() {
            for (to, packet) in std::mem::take(&mut self.from_raft) {
                match packet {
                    Packet::Peer(message) => self.wrapped.variant.on_send(self, to, message),
                    other => self.outbox.push((to, other.map(VariantMessage::Raft))),
                }
            }
        }
    }
}
