//! Leadership transfer (thesis §3.10).

use raftcheck_system::ServerId;

use crate::{Body, Raft, Server, Timer, Turn};

impl Raft {
    /// A leader may hand over to any voter that has its whole log, and then appends no more.
    pub(crate) fn transfer_timers(&self, server: &Server) -> Vec<Timer> {
        if !self.options.transfer || !server.takes_entries() {
            return Vec::new();
        }
        self.config(server)
            .all_voters()
            .iter()
            .filter(|&voter| server.has_caught_up(voter))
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
        self.send(target, Body::TimeoutNow);
    }

    /// Its election timeout, which may come at once, then skips the pre-vote and overrides stickiness.
    pub(crate) fn on_timeout_now(&mut self) {
        self.urged = true;
    }
}
