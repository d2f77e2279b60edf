//! Keeping the commit index on disk. That is needed only where the configuration in force depends on it.
//!
//! It may reach the disk late, as long as it goes with the next write. The entry of a second change comes with the
//! news that the first is committed, so a server that restarts is never more than one change behind its log.

use raftcheck_properties::Index;
use raftcheck_spec::SaveCommit;

use crate::{Raft, Server, Timer, Turn};

/// A server that forgot what is committed would go back to its first configuration.
pub fn commit_to_save(commit: Index) -> Index {
    commit
}

/// The commit index that goes with the term and vote, which are written ahead of a step's entries. The `new` one
/// may cover entries that are not on disk yet.
pub fn commit_before_entries(old: Index, _new: Index) -> Index {
    old
}

impl Raft {
    /// The commit index on disk once every write is complete.
    pub(crate) fn saved_commit(&self, server: &Server) -> Index {
        (self.rules.commit_to_save)(match self.options.save_commit {
            None => Index::ZERO,
            Some(SaveCommit::AtOnce) => server.commit,
            Some(SaveCommit::Late) => server.commit - server.unsaved.into(),
        })
    }

    pub(crate) fn save_commit_timer(&self, server: &Server) -> Option<Timer> {
        (server.unsaved > 0).then_some(Timer::SaveCommit)
    }
}

impl Turn<'_> {
    /// Ends each step from `before` that is no restart. A step that writes anything else saves the commit index too.
    pub(crate) fn note_unsaved_commit(&mut self, before: &Server) {
        if self.options.save_commit == Some(SaveCommit::Late)
            && !self.is_untouched()
            && !self.has_restarted
        {
            let writes = (self.rules.durable)(before) != (self.rules.durable)(self);
            self.unsaved = match writes {
                true => 0,
                false => (self.unsaved + self.commit.0)
                    .saturating_sub(before.commit.0)
                    .min(self.commit.0),
            };
        }
    }
}
