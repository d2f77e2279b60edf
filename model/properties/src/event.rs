//! What a step means to the properties.

use raftcheck_system::{Rename, Renaming, ServerId, Term, rename_fields};
use serde::{Deserialize, Serialize};

use crate::{Cause, Entry, Index, Role, View, common_prefix};

/// One step of one server, as seen from outside.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub server: ServerId,
    pub cause: Cause,
    pub before: View,
    pub after: View,
    /// Each message that it sent, as its recipient will see it.
    pub sent: Vec<(ServerId, Cause)>,
}

/// Something that a server did in a term.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Event {
    pub server: ServerId,
    pub term: Term,
    pub deed: Deed,
}

rename_fields!(Event: server, term, deed);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Deed {
    /// It stood for election.
    Stood,
    /// It became leader with this log, or as leader was left with no more than this log.
    Leads {
        log: Vec<Entry>,
    },
    /// It takes its log up to `commit` to be committed. The log may fall short of that.
    Committed {
        commit: Index,
        entries: Vec<Entry>,
    },
    /// As leader, it removed or replaced its entry at this index.
    Rewrote {
        index: Index,
    },
    TermFell {
        from: Term,
    },
    CommitFell {
        from: Index,
        to: Index,
    },
}

impl Rename for Deed {
    fn rename(&mut self, to: Renaming<'_>) {
        match self {
            Self::Leads { log: entries } | Self::Committed { entries, .. } => entries.rename(to),
            Self::TermFell { from } => from.rename(to),
            Self::Stood | Self::Rewrote { .. } | Self::CommitFell { .. } => {}
        }
    }
}

impl Change {
    /// Whether it leads the same term before and after.
    pub fn keeps_leading(&self) -> bool {
        self.before.leads() && self.after.leads() && self.before.term == self.after.term
    }

    pub fn is_elected(&self) -> bool {
        self.after.leads() && !self.keeps_leading()
    }

    /// The first index whose entry it removed or replaced.
    pub fn truncated_from(&self) -> Option<Index> {
        let kept = common_prefix(&self.before.log, &self.after.log);
        (kept.count() < self.before.log.len()).then_some(kept + 1)
    }

    pub fn events(&self) -> Vec<Event> {
        let Self { before, after, .. } = self;
        let running = self.cause != Cause::Restart;
        let rewrote = self.truncated_from().filter(|_| self.keeps_leading());
        let commits =
            after.commit > before.commit || !before.committed().starts_with(after.committed());
        let lost_committed =
            after.commit.count() > after.log.len() && after.log.len() < before.log.len();
        let deeds = [
            (running && after.term < before.term).then_some(Deed::TermFell { from: before.term }),
            (running && after.commit < before.commit)
                .then_some(Deed::CommitFell { from: before.commit, to: after.commit }),
            rewrote.map(|index| Deed::Rewrote { index }),
            (self.is_elected() || rewrote.is_some())
                .then(|| Deed::Leads { log: after.log.clone() }),
            (commits || lost_committed).then(|| Deed::Committed {
                commit: after.commit,
                entries: after.committed().to_vec(),
            }),
            (after.role != Role::Follower && after.term > before.term).then_some(Deed::Stood),
        ];
        deeds
            .into_iter()
            .flatten()
            .map(|deed| Event { server: self.server, term: after.term, deed })
            .collect()
    }
}
