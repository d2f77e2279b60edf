//! Forwarding (thesis §6.2): a follower passes a client's command on to the leader, and answers the client itself
//! once it has applied it.
//!
//! A follower here does not record who leads, so it sends to every voter. It forgets the command with its term,
//! which leaves no run out, since the client's request may reach it again.

use raftcheck_properties::Request;

use crate::{Body, Turn};

impl Turn<'_> {
    pub(crate) fn forward(&mut self, request: Request) {
        if self.options.forward && !self.is_leader() && !self.raft.is_witness(self.id) {
            self.forwarded.insert(request);
            self.ask_voters(&Body::Forward { request });
        }
    }

    /// Whether it owes the client an answer to this `request`, which it has just applied.
    pub(crate) fn owes_answer(&mut self, request: Request) -> bool {
        self.forwarded.remove(&request) || self.is_leader()
    }
}
