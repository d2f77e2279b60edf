//! What a fault may do to a step once the protocol has taken it.

use raftcheck_cluster::Replica;
use raftcheck_properties::{Config, Entry, Index, Request};
use raftcheck_raft::{Body, Message, Packet, Position, Raft, Read, Server, Tick, Timer};
use raftcheck_system::{Input, InputOf, ServerId, rename_fields};

/// A fault that changes the outcome of steps.
pub type Tamper = fn(&mut OpenStep<'_>);

/// One step of one server, whose outcome may still be changed.
pub struct OpenStep<'a> {
    pub raft: &'a Raft,
    pub id: ServerId,
    pub input: &'a InputOf<Raft>,
    pub before: &'a Server,
    pub after: Server,
    pub sent: Vec<(ServerId, Packet)>,
    /// What the faults remember of this server.
    pub memory: FaultState,
}

/// State that correct Raft has no place for. A crash loses it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FaultState {
    /// A configuration whose entry is gone.
    pub config: Option<Config>,
    /// The reads that are being confirmed, oldest first.
    pub queue: Vec<Read>,
    /// The puts that it has appended and not answered.
    pub waiting: Vec<(Index, Request)>,
    /// An entry that a snapshot should have replaced.
    pub leftover: Option<Position>,
}

rename_fields!(FaultState: config, queue, leftover);

impl<'a> OpenStep<'a> {
    /// The protocol's own step.
    pub(crate) fn take(
        raft: &'a Raft,
        id: ServerId,
        before: &'a Server,
        input: &'a InputOf<Raft>,
    ) -> Self {
        let mut sent = Vec::new();
        let after = raft
            .step(id, before, input.clone(), &mut sent)
            .unwrap_or_else(|| before.clone());
        Self {
            raft,
            id,
            input,
            before,
            after,
            sent,
            memory: FaultState::default(),
        }
    }

    /// Makes the step do nothing, if it `is_undone`.
    pub fn undo_if(&mut self, is_undone: bool) {
        if is_undone {
            self.after = self.before.clone();
            self.sent.clear();
        }
    }

    pub fn timer(&self) -> Option<Timer> {
        if let Input::Timer(Tick::Server(timer)) = *self.input {
            Some(timer)
        } else {
            None
        }
    }

    /// The sender and body of its input, if that is a server's message of the term that it ends in.
    pub fn heard(&self) -> Option<(ServerId, &'a Body)> {
        match self.input {
            Input::Deliver {
                from,
                message: Packet::Peer(message),
            } if message.term == self.after.term => Some((*from, &message.body)),
            _ => None,
        }
    }

    /// The messages that it sends to servers.
    pub fn messages(&mut self) -> impl Iterator<Item = (ServerId, &mut Message)> {
        self.sent
            .iter_mut()
            .filter_map(|(to, packet)| match packet {
                Packet::Peer(message) => Some((*to, message)),
                _ => None,
            })
    }

    pub fn installs_snapshot(&self) -> bool {
        matches!(
            self.heard(),
            Some((_, Body::Snapshot(_) | Body::Chunk { .. }))
        ) && self.before.log != self.after.log
    }

    /// The entry that it has appended as leader.
    pub fn appended(&self) -> Option<Entry> {
        self.after
            .log
            .after(self.before.log.last_index())
            .first()
            .copied()
            .filter(|_| self.after.is_leader())
    }

    pub fn applied(&self) -> Vec<Entry> {
        let count = self
            .after
            .applied
            .count()
            .saturating_sub(self.before.applied.count());
        let entries = self.after.log.after(self.before.applied).iter().take(count);
        entries
            .copied()
            .filter(|_| !self.installs_snapshot())
            .collect()
    }
}
