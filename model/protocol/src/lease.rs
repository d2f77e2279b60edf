//! Leader leases (thesis §6.4.1): a quorum promises not to vote for a while, and for a little less
//! than that the leader serves reads with no round trip.
//!
//! There is no clock here. That the leader's time runs out first is an assumption, which the
//! properties' monitor enforces.

use std::collections::BTreeSet;

use raftcheck_properties::{LeaseId, ServerSet};
use raftcheck_system::{ServerId, rename_fields};

use crate::{Body, Raft, Server, Timer, Turn};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Lease {
    /// How many leases the leader has asked for in this term.
    pub round: u8,
    /// Who has promised, while the time of the last one runs.
    pub promised: Option<ServerSet>,
    /// Whether the leader has told anybody in this term to take over.
    pub is_void: bool,
}

rename_fields!(Lease: promised);

/// A restarted server does not know what it promised, so it withholds its vote for as long as any
/// promise could last. That is at least as long as those that it had.
pub fn promises_after_restart(server: &Server) -> BTreeSet<LeaseId> {
    server.promises.clone()
}

/// The server that it hands over to gets votes in spite of the promises, even after it has given the hand-over up.
pub fn trusts_lease(leader: &Server) -> bool {
    leader
        .leader_state()
        .is_some_and(|leader| !leader.lease.is_void)
}

impl Raft {
    pub(crate) fn lease_timers(&self, server: &Server) -> Vec<Timer> {
        let lease = server
            .leader_state()
            .map(|leader| leader.lease)
            .filter(|_| self.options.takes_leases);
        let timers = [
            lease.is_some().then_some(Timer::AskLease),
            lease
                .is_some_and(|lease| lease.promised.is_some())
                .then_some(Timer::LeaseEnd),
            (!server.promises.is_empty()).then_some(Timer::PromiseEnd),
        ];
        timers.into_iter().flatten().collect()
    }
}

impl Turn<'_> {
    /// The leader's time starts now, before any follower's.
    pub(crate) fn ask_lease(&mut self) {
        let itself = ServerSet::of(self.id);
        let lease = &mut self.leader_state_mut().lease;
        lease.round += 1;
        lease.promised = Some(itself);
        let round = lease.round;
        self.ask_voters(&Body::AskPromise { round });
    }

    pub(crate) fn on_ask_promise(&mut self, leader: ServerId, round: u8) {
        let lease = LeaseId {
            term: self.term,
            round,
        };
        self.promises.insert(lease);
        self.send(leader, Body::Promise { round });
    }

    pub(crate) fn on_promise(&mut self, voter: ServerId, for_round: u8) {
        if let Some(Lease {
            round,
            promised: Some(promised),
            ..
        }) = self.leader_state().map(|leader| leader.lease)
            && round == for_round
        {
            self.leader_state_mut().lease.promised = Some(promised | ServerSet::of(voter));
        }
    }

    pub(crate) fn end_lease(&mut self) {
        self.leader_state_mut().lease.promised = None;
    }

    pub(crate) fn holds_lease(&self) -> bool {
        let promised = self.leader_state().and_then(|leader| leader.lease.promised);
        promised.is_some_and(|promised| (self.rules.confirms)(self.raft, &self.config(), promised))
            && (self.rules.trusts_lease)(self)
    }
}
