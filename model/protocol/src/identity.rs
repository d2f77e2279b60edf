//! Who a server is, when it has lost its disk or an operator has forced it into a new cluster.

use raftcheck_properties::Config;
use raftcheck_system::ServerId;

use crate::{Disk, Incarnations, Raft, Server, Turn};

/// A server that has lost its disk has broken every promise that it made. It must be a stranger to
/// the cluster until a change of membership admits it again.
pub fn generation(server: &Server) -> u8 {
    server.wipes
}

/// An operator who forces a configuration need not look at the server first.
pub fn may_be_forced(_: &Raft, _: &Server) -> bool {
    true
}

impl Raft {
    pub(crate) fn is_member_of(&self, config: &Config, id: ServerId, server: &Server) -> bool {
        config.generations.of(id) == (self.rules.generation)(server)
    }
}

impl Turn<'_> {
    /// A reply is for the generation that asked, and anything else for the one that is a member.
    pub(crate) fn incarnations(&self, to: ServerId) -> Incarnations {
        let to_generation = match self.sender {
            Some((sender, generation)) if sender == to => generation,
            _ => self.config().generations.of(to),
        };
        Incarnations {
            from_generation: (self.rules.generation)(self),
            to_generation,
            forced: self.forced,
        }
    }

    /// Fences a message that is for another generation, from one that has been replaced, or from
    /// a cluster with another id.
    pub(crate) fn is_for_another(&self, from: ServerId, incarnations: Incarnations) -> bool {
        incarnations.to_generation != (self.rules.generation)(self)
            || incarnations.from_generation < self.config().generations.of(from)
            || self.options.new_cluster_id && incarnations.forced != self.forced
    }

    pub(crate) fn wipe(&mut self) {
        self.boot_with(|lost| Disk {
            wipes: lost.wipes + 1,
            ..Disk::default()
        });
    }

    /// No quorum agrees to a forced shrink, so nothing makes it safe.
    pub(crate) fn force_shrink(&mut self) {
        self.boot_with(|disk| Disk {
            forced: true,
            ..disk
        });
    }
}
