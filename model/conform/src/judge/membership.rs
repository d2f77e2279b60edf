//! Configurations (§6, thesis §4.1). The rules allow one to take effect when it is appended, or applied.

use std::rc::Rc;

use super::history::ChangeEntry;
use super::turn::{Halt, Turn};
use crate::{Append, Index, Members, Rule};

const CHANGES_UNKNOWN: &str = "the records do not show the members in some entries";

impl Turn<'_> {
    pub fn on_config(&mut self, members: &Rc<Members>) -> Result<(), Halt> {
        // A server that waits to be added knows no members.
        if members.voters.is_empty() {
            return Ok(());
        }
        self.history.voters.extend(members.all_voters().cloned());
        let former = self.server.members.replace(members.clone());
        self.server.latest.members = Some(self.step.clone());
        let last = self.server.log.last();
        match former {
            Some(former) if former == *members => Ok(()),
            Some(former) => {
                self.server.former_members = Some((former, last));
                self.require_config_from_log()
            }
            None => {
                if last <= self.history.unseen_changes {
                    self.history.changes.entry((0, 0)).or_insert(ChangeEntry {
                        members: Some(members.clone()),
                        step: self.step.clone(),
                    });
                }
                Ok(())
            }
        }
    }

    /// Only the log changes a configuration. A server goes back to an older one only if it loses the entry
    /// of the newer, or restarts.
    pub fn require_config_from_log(&mut self) -> Result<(), Halt> {
        let rule = Rule::ConfigFromLog;
        let Some(members) = self.server.members.clone() else {
            return Ok(());
        };
        let log = &self.server.log;
        let (index, term) = self.server.members_entry;
        let oldest = if self.own_term_at(index) == Some(term) {
            index
        } else {
            0
        };
        let changes =
            || (self.history.changes_in(log, log.last())).take_while(|(at, _)| *at >= oldest);
        let found = changes()
            .filter(|(_, change)| change.members.as_ref() == Some(&members))
            .last();
        let may_be_hidden = self.history.unseen_changes > oldest
            || changes().any(|(_, change)| change.members.is_none());
        let newest = changes().next().map(|(_, change)| change.step.clone());
        let found = found.map(|(at, _)| at);
        if let Some(at) =
            found.filter(|_| !may_be_hidden || found >= Some(self.history.unseen_changes))
        {
            self.server.members_entry = (at, self.own_term_at(at).unwrap_or_default());
        } else if found.is_none() && may_be_hidden {
            self.findings.unjudged(rule, CHANGES_UNKNOWN);
            return Ok(());
        }
        self.require(rule, found.is_some(), |turn| {
            let since = match oldest {
                0 => String::new(),
                _ => format!(" from index {oldest} on, though it went by that entry before"),
            };
            let deed = format!("goes by {members}, which no entry of its log has{since}");
            let latest = &turn.server.latest;
            (
                deed,
                vec![latest.members.clone(), latest.log.clone(), newest],
            )
        })
    }

    /// A configuration's quorums meet those of the one before it, but not those of the one before that.
    /// So a leader appends one only when the last is committed.
    pub fn require_safe_change(&mut self, append: &Append) -> Result<(), Halt> {
        if append.config.is_none() && !append.hides_config {
            return Ok(());
        }
        let commit = self.server.commit;
        let unseen = self.history.unseen_changes;
        let newest = self
            .history
            .changes_in(&self.server.log, append.index - 1)
            .next();
        let at = newest.map_or(0, |(index, _)| index);
        let step = newest.map(|(_, change)| change.step.clone());
        let former = match newest {
            Some((_, change)) if at >= unseen => change.members.clone(),
            _ => self
                .server
                .members
                .clone()
                .filter(|_| self.server.applied >= unseen),
        };

        let rule = Rule::OneChangeAtATime;
        if self.server.latest.commit.is_none() || at <= commit && commit < unseen {
            self.findings.unjudged(rule, CHANGES_UNKNOWN);
        } else {
            self.require(rule, at <= commit, |_| {
                let deed = format!(
                    "appends a configuration at index {}, while that at index {at} is not committed",
                    append.index
                );
                (deed, vec![step.clone()])
            })?;
        }

        let Some((former, next)) = former.zip(append.config.as_ref()) else {
            self.findings
                .unjudged(Rule::ChangesOverlap, CHANGES_UNKNOWN);
            return Ok(());
        };
        self.require(Rule::ChangesOverlap, former.overlaps(next), |_| {
            let deed =
                format!("goes from {former} straight to {next}, whose majorities need not meet");
            (deed, vec![step])
        })
    }

    pub fn note_change(&mut self, append: &Append) {
        if append.config.is_some() || append.hides_config {
            let key = (append.index, append.term);
            self.history.changes.entry(key).or_insert(ChangeEntry {
                members: append.config.clone(),
                step: self.step.clone(),
            });
        }
    }

    /// A snapshot has the configuration at its index. A newer one might yet be removed.
    pub fn require_committed_config(
        &mut self,
        index: Index,
        members: &Members,
    ) -> Result<(), Halt> {
        let rule = Rule::SnapshotIntegrity;
        let newest = self
            .history
            .changes_in(&self.history.committed, index)
            .next();
        let due = newest
            .filter(|(at, _)| *at >= self.history.unseen_changes)
            .and_then(|(_, change)| Some((change.members.clone()?, change.step.clone())));
        let Some((due, step)) = due else {
            self.findings.unjudged(rule, CHANGES_UNKNOWN);
            return Ok(());
        };
        self.require(rule, *due == *members, |turn| {
            let deed = format!(
                "has a snapshot up to index {index} with {members}, but the committed entries give {due}"
            );
            (deed, vec![Some(step), turn.server.latest.log.clone()])
        })
    }
}
