//! One step of one actor, as seen from outside.

use raftcheck_system::ServerId;

use crate::{Cause, Config, Entry, Index, Roster, View, What};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub server: ServerId,
    pub cause: Cause,
    pub before: View,
    pub after: View,
    /// Each message that the step sent, as its recipient will see it.
    pub sent: Vec<(ServerId, Cause)>,
    /// Whether the message came from the other side of a forced shrink.
    pub across_shrink: bool,
    /// Whether an outside service carried out the call.
    pub took_effect: bool,
}

impl Change {
    /// Whether the server leads the same term before and after.
    pub fn keeps_leading(&self) -> bool {
        self.before.leads() && self.after.leads() && self.before.term == self.after.term
    }

    pub fn is_elected(&self) -> bool {
        self.after.leads() && !self.keeps_leading()
    }

    /// Whether the server acted as leader, even if it stepped down at the end.
    pub fn acts_as_leader(&self) -> bool {
        self.after.leads()
            || self.before.leads() && self.before.term == self.after.term && !self.restarts()
    }

    pub fn restarts(&self) -> bool {
        self.cause.what.restarts()
    }

    pub fn sends(&self, test: impl Fn(What) -> bool) -> bool {
        self.sent.iter().any(|(_, message)| test(message.what))
    }

    /// The entries that the step removed, other than by compacting them.
    pub fn dropped(&self) -> impl DoubleEndedIterator<Item = (Index, &Entry)> {
        self.before.log.missing_from(&self.after.log)
    }

    pub fn stored(&self) -> impl DoubleEndedIterator<Item = (Index, &Entry)> {
        self.after.log.missing_from(&self.before.log)
    }

    pub fn newly_committed(&self) -> impl DoubleEndedIterator<Item = (Index, &Entry)> {
        self.after
            .log
            .between(self.before.commit, self.after.commit)
    }

    pub fn newly_applied(&self) -> impl DoubleEndedIterator<Item = (Index, &Entry)> {
        self.after
            .log
            .between(self.before.applied, self.after.applied)
    }

    /// The configuration under which the server counted copies. One that takes effect on apply does so only
    /// after the count.
    pub(crate) fn committing_config(&self, roster: &Roster) -> Config {
        if roster.is_on_apply(&self.after) {
            self.before.config
        } else {
            self.after.config
        }
    }

    pub fn installs_snapshot(&self) -> bool {
        matches!(self.cause.what, What::InstallSnapshot { .. }) && self.before.log != self.after.log
    }
}
