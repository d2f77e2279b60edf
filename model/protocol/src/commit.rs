//! Deciding which entries are committed (§5.3, §5.4.2).

use raftcheck_properties::{Config, Index, ServerSet};

use crate::{Append, Position, Raft, Server, Turn};

/// Figure 8: an entry of an earlier term can be on a majority and still be overwritten, because a
/// rival with a later last term can win that majority's votes. It commits only beneath an entry of
/// the leader's own term.
pub fn commits_by_count(leader: &Server, entry: Position) -> bool {
    entry.term == leader.term
}

/// The servers that commit an entry overlap every quorum that elects.
pub fn commits(raft: &Raft, config: &Config, holders: ServerSet) -> bool {
    (raft.rules.is_quorum)(
        config,
        raft.options.commit_quorum,
        &holders.iter().map(|id| (id, 1)).collect(),
    )
}

/// A leader's own copy counts like any other: only as far as it is on disk.
pub fn own_copy(_leader: &Server, flushed: Index) -> Index {
    flushed
}

/// Past what the append vouched for, the follower's log may hold leftovers of another leader.
pub fn commit_learned(_follower: &Server, append: &Append) -> Index {
    append.commit.min(append.last())
}

impl Server {
    /// Until it has committed in its own term, a new leader does not know how much of its log is committed.
    pub fn has_committed_in_own_term(&self) -> bool {
        self.log
            .position(self.commit)
            .is_some_and(|entry| entry.term == self.term)
    }
}

impl Turn<'_> {
    pub fn advance_commit(&mut self) {
        let uncommitted = (self.commit.0 + 1..=self.log.last_index().0)
            .filter_map(|index| self.log.position(Index(index)));
        let mut on_quorum = uncommitted.filter(|entry| {
            (self.rules.commits)(self.raft, &self.config(), self.holders(entry.index))
        });
        if let Some(entry) = on_quorum.rfind(|&entry| (self.rules.commits_by_count)(self, entry)) {
            self.commit_up_to(entry.index);
        }
    }

    /// The servers that have the log up to `index` on disk. The leader may not be among them yet.
    fn holders(&self, index: Index) -> ServerSet {
        let followers = self
            .leader_state()
            .iter()
            .flat_map(|leader| &leader.followers)
            .filter(|(_, known)| known.matched >= index)
            .map(|(&id, _)| id)
            .collect::<ServerSet>();
        if (self.rules.own_copy)(self, self.flushed_index()) >= index {
            followers | ServerSet::of(self.id)
        } else {
            followers
        }
    }

    pub(crate) fn commit_to_tell(&self) -> Index {
        if self.options.tell_commit {
            self.commit
        } else {
            Index::ZERO
        }
    }

    pub(crate) fn learn_commit(&mut self, append: &Append) {
        self.commit_up_to(self.commit.max((self.rules.commit_learned)(self, append)));
    }
}
