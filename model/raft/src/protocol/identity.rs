//! Who a server is, when it has lost its disk or an operator has forced it into a new cluster.

use raftcheck_properties::Config;
use raftcheck_system::ServerId;

use super::{Disk, Postmark, Server, Turn};
use crate::Raft;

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
    pub(super) fn is_member_of(&self, config: &Config, id: ServerId, server: &Server) -> bool {
        config.generations.of(id) == (self.rules.generation)(server)
    }
}

impl Turn<'_> {
    /// A reply is for the generation that asked, and anything else for the one that is a member.
    pub(super) fn postmark(&self, to: ServerId) -> Postmark {
        let to_generation = match self.sender {
            Some((sender, generation)) if sender == to => generation,
            _ => self.config().generations.of(to),
        };
        Postmark {
            from_generation: (self.rules.generation)(self),
            to_generation,
            forced: self.forced,
        }
    }

    /// Fences a message that is for another generation, from one that has been replaced, or from
    /// a cluster with another id.
    pub(super) fn is_for_another(&self, from: ServerId, postmark: Postmark) -> bool {
        let has_new_id = self
            .raft
            .spec
            .failures
            .forced_shrink
            .as_ref()
            .is_some_and(|shrink| shrink.new_cluster_id);
        postmark.to_generation != (self.rules.generation)(self)
            || postmark.from_generation < self.config().generations.of(from)
            || has_new_id && postmark.forced != self.forced
    }

    pub(super) fn wipe(&mut self) {
        self.boot(Disk { wipes: self.wipes + 1, ..Disk::default() });
    }

    /// No quorum agrees to this, so nothing makes it safe.
    pub(super) fn force_shrink(&mut self) {
        self.boot(Disk { forced: true, ..self.what_survives() });
    }
}
