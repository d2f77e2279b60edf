//! What survives a crash (Figure 2, "persistent state").

use raftcheck_properties::Index;
use raftcheck_system::{ServerId, Term};

use super::{Log, Role, Server, Turn};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Disk {
    pub term: Term,
    pub voted_for: Option<ServerId>,
    pub log: Log,
}

impl Default for Disk {
    fn default() -> Self {
        Self { term: Term::ZERO, voted_for: None, log: Log::default() }
    }
}

/// Whatever a server has promised must outlive it: its term, its vote, and the entries that it has
/// acknowledged.
pub fn durable(server: &Server) -> Disk {
    Disk { term: server.term, voted_for: server.voted_for, log: server.log.clone() }
}

impl Server {
    pub fn boot(Disk { term, voted_for, log }: Disk) -> Self {
        Self { term, voted_for, log, commit: Index::ZERO, role: Role::Follower }
    }
}

impl Turn<'_, '_> {
    pub(super) fn restart(&mut self) {
        **self = Server::boot((self.raft.rules.durable)(self));
    }
}
