//! Leadership transfer (thesis §3.10).

use raftcheck_spec::Reads;
use raftcheck_system::ServerId;

use crate::{Body, Raft, Server, Timer, Turn};

impl Raft {
    /// A leader may hand over to any voter that has its whole log, and appends nothing until it gives that up.
    pub(crate) fn transfer_timers(&self, server: &Server) -> Vec<Timer> {
        if !self.options.transfer || !server.is_leader() {
            return Vec::new();
        }
        if !server.takes_entries() {
            return vec![Timer::GiveUpTransfer];
        }
        self.config(server)
            .all_voters()
            .iter()
            .filter(|&voter| server.has_caught_up(voter) && (self.rules.may_lead)(self, voter))
            .map(Timer::Transfer)
            .collect()
    }
}

impl Server {
    pub fn takes_entries(&self) -> bool {
        self.leader_state()
            .is_some_and(|leader| !leader.handing_over)
    }
}

impl Turn<'_> {
    pub(crate) fn transfer(&mut self, target: ServerId) {
        self.leader_state_mut().handing_over = true;
        self.leader_state_mut().lease.is_void = self.options.reads == Reads::Lease;
        self.send(target, Body::TimeoutNow);
    }

    /// The call to take over may have been lost. It may also still arrive.
    pub(crate) fn give_up_transfer(&mut self) {
        self.leader_state_mut().handing_over = false;
    }

    /// Its election timeout, which may come at once, then skips the pre-vote and overrides stickiness.
    pub(crate) fn on_timeout_now(&mut self) {
        self.urged = true;
    }
}
