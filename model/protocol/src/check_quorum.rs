//! Check-quorum (thesis §6.2): a leader that hears from no quorum for an election timeout steps down.
//!
//! A leader may step down at any time here, so for safety this adds nothing. It matters to progress, where a leader
//! stays unless a rule makes it go. The leader keeps no record of who has answered. Its timer names them instead,
//! and a recovery lets only the timer fire that names the right ones.

use itertools::Itertools;
use raftcheck_properties::{Config, ServerSet};
use raftcheck_system::ServerId;

use crate::{Raft, Server, Timer};

/// A leader that could not commit with those that it hears is of no use, and its heartbeats keep them from
/// electing one that could.
pub fn is_in_touch(raft: &Raft, config: &Config, heard: ServerSet) -> bool {
    crate::commit::commits(raft, config, heard)
}

impl Raft {
    /// A timer for each set of servers that is too few to keep this one in office.
    pub(crate) fn quorum_checks(&self, id: ServerId, server: &Server) -> Vec<Timer> {
        if !self.options.check_quorum || !server.is_leader() {
            return Vec::new();
        }
        let config = self.config(server);
        let others = (config.members() - ServerSet::of(id)).iter().powerset();
        others
            .map(|others| others.into_iter().chain([id]).collect())
            .filter(|&heard| !(self.rules.is_in_touch)(self, &config, heard))
            .map(Timer::CheckQuorum)
            .collect()
    }
}
