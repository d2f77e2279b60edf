//! Deciding which entries are committed (§5.3, §5.4.2).

use raftcheck_properties::Index;

use super::{Append, Position, Server, Turn};

/// Figure 8: an entry of an earlier term can be on a majority and still be overwritten, because a
/// rival with a later last term can win that majority's votes. It commits only beneath an entry of
/// the leader's own term.
pub fn commits_by_count(leader: &Server, entry: Position) -> bool {
    entry.term == leader.term
}

/// Past what the append vouched for, the follower's log may hold leftovers of another leader.
pub fn commit_learned(_follower: &Server, append: &Append) -> Index {
    append.commit.min(append.last())
}

impl Turn<'_, '_> {
    pub(super) fn advance_commit(&mut self) {
        let uncommitted = (self.commit.0 + 1..=self.log.last_index().0)
            .filter_map(|index| self.log.position(Index(index)));
        let mut on_quorum = uncommitted.filter(|entry| self.is_on_quorum(entry.index));
        if let Some(entry) =
            on_quorum.rfind(|&entry| (self.raft.rules.commits_by_count)(self, entry))
        {
            self.commit = entry.index;
        }
    }

    fn is_on_quorum(&self, index: Index) -> bool {
        let holds = |&server: &_| {
            server == self.id || self.progress(server).is_some_and(|known| known.matched >= index)
        };
        self.raft.servers().filter(holds).count() >= self.raft.spec.cluster.commit_quorum_size()
    }

    pub(super) fn commit_to_tell(&self) -> Index {
        if self.raft.spec.bounds.tell_commit { self.commit } else { Index::ZERO }
    }

    pub(super) fn learn_commit(&mut self, append: &Append) {
        self.commit = self.commit.max((self.raft.rules.commit_learned)(self, append));
    }
}
