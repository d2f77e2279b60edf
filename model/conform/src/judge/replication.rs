//! Entries, as they enter and leave a log (§5.3).

use raftcheck_properties::Milestone;

use super::history::Digest;
use super::turn::{ENTRIES_UNKNOWN, Halt, Turn};
use crate::log::Log;
use crate::{Accept, Append, Index, Name, Rule};

impl Turn<'_> {
    pub fn on_append(&mut self, append: &Append) -> Result<(), Halt> {
        let &Append { index, term, .. } = append;
        self.server.reach(index - 1);
        let end = self.server.log.last();
        self.require(Rule::LogMatching, index <= end + 1, |turn| {
            let deed =
                format!("puts an entry at index {index}, though its log ends at index {end}");
            (deed, vec![turn.server.latest.log.clone()])
        })?;
        if self.server.leads() && term <= self.server.term {
            self.append_as_leader(append)?;
        } else {
            self.require_from_leader(append)?;
            if self.server.role.is_some() {
                self.catch_up_with(term);
            }
        }
        if index <= end {
            if self.own_term_at(index).is_none() {
                self.findings
                    .unjudged(Rule::KeepsAcknowledged, ENTRIES_UNKNOWN);
                self.server.give_up_from(index);
            }
            let mut log = self.server.log.clone();
            log.truncate(index - 1);
            log.extend(append.last(), Some(term));
            self.replace_log(log)?;
        }
        self.server.log.extend(append.last(), Some(term));
        self.server.end_is_known = true;
        self.server.latest.log = Some(self.step.clone());
        self.note_change(append);
        self.require_same_content(append)
    }

    /// A leader adds entries of its own term to the end of its log.
    fn append_as_leader(&mut self, append: &Append) -> Result<(), Halt> {
        let term = self.server.term;
        self.causes.extend(self.server.latest.role.clone());
        let is_new = append.term == term && append.index > self.server.log.last();
        self.require(Rule::LeaderAppendOnly, is_new, |turn| {
            let deed = format!(
                "leads term {term} with a log up to index {}, and puts an entry of term {} at index {}",
                turn.server.log.last(),
                append.term,
                append.index
            );
            (deed, vec![turn.server.latest.log.clone()])
        })?;
        self.require_safe_change(append)?;
        self.server.unseen_acks = self.server.unseen_acks.min(append.index - 1);
        let record = self.history.term_mut(term);
        record.log_is_open = false;
        record.log.extend(append.index - 1, None);
        record.log.extend(append.last(), Some(term));
        record.appended = Some(self.step.clone());
        Ok(())
    }

    /// A follower's new entries are ones that the leader of their term appended, after the same entry as
    /// there. By induction, two logs that share an entry are then the same up to it.
    fn require_from_leader(&mut self, append: &Append) -> Result<(), Halt> {
        let &Append { index, term, .. } = append;
        let last = append.last();
        let committed = &self.history.committed;
        let record = self.history.terms.get(&term);
        let source = match record {
            _ if committed.holds(last, Some(term), committed) == Some(true) => committed,
            Some(record) if record.log.last() >= last => &record.log,
            _ => {
                return self.lacks_cause(Rule::LogMatching, self.leader_step(term, last), |_| {
                    let deed = format!(
                        "stores an entry of term {term} at index {last}, which no leader of that term appended"
                    );
                    (deed, Vec::new())
                });
            }
        };
        let is_there = source.holds(index, Some(term), committed);
        let follows_on = source.holds(index - 1, self.own_term_at(index - 1), committed);
        let appended = record.and_then(|record| record.appended.clone());
        self.causes.extend(appended);
        self.require(Rule::LogMatching, is_there, |_| {
            let deed = format!(
                "stores an entry of term {term} at index {index}, where that term's leader has an older one"
            );
            (deed, Vec::new())
        })?;
        self.require(Rule::LogMatching, follows_on, |turn| {
            let deed = format!(
                "stores an entry of term {term} at index {index}, though its log differs from that \
                 term's leader's at index {}",
                index - 1
            );
            (deed, vec![turn.server.latest.log.clone()])
        })
    }

    /// An index and a term stand for one content.
    fn require_same_content(&mut self, append: &Append) -> Result<(), Halt> {
        let Some(data) = &append.data else {
            return Ok(());
        };
        let key = (append.index, append.term);
        let Some(first) = self.history.entry_digests.get(&key) else {
            self.history.entry_digests.insert(key, self.digest(data));
            return Ok(());
        };
        let is_same = first.value == *data;
        let first = first.step.clone();
        self.history.compared_digests = true;
        self.require(Rule::LogMatching, is_same, |_| {
            let deed = format!(
                "has another content than {} for the entry of term {} at index {}",
                first.server, append.term, append.index
            );
            (deed, vec![Some(first)])
        })
    }

    pub fn digest(&self, value: &Name) -> Digest {
        Digest {
            value: value.clone(),
            step: self.step.clone(),
        }
    }

    /// Infers the entries of an append from the log of the leader that sent it.
    pub fn on_accept(&mut self, accept: Accept) -> Result<(), Halt> {
        let Accept { previous, last, .. } = accept;
        let term = self.server.term;
        let previous_term = Some(accept.previous_term);
        let record = self.history.led(term);
        let mut log = if let Some(record) = record.filter(|record| record.log.last() >= last) {
            self.causes.extend(record.appended.clone());
            record.log.clone()
        } else {
            self.lacks_cause(Rule::LogMatching, self.leader_step(term, last), |_| {
                let deed = format!(
                    "accepts entries up to index {last}, which no leader of term {term} had"
                );
                (deed, Vec::new())
            })?;
            self.history.unseen_changes = self.history.unseen_changes.max(last);
            let mut log = self.server.log.clone();
            log.truncate(previous.saturating_sub(1));
            log.extend(previous.saturating_sub(1), None);
            log.extend(previous, previous_term);
            log.extend(last, previous_term.filter(|&previous| previous == term));
            log
        };
        log.truncate(last);

        let committed = &self.history.committed;
        let own = &self.server.log;
        let follows_on = [own, &log].map(|log| log.holds(previous, previous_term, committed));
        let has_conflict = own.first_conflict(&log, last, committed).is_some();
        if !has_conflict {
            log.extend_from(own, accept.length, committed);
        }
        for follows_on in follows_on {
            self.require(Rule::LogMatching, follows_on, |turn| {
                let deed = format!(
                    "accepts an append after index {previous} (term {}), though its log and its \
                     leader's do not both have that entry",
                    accept.previous_term
                );
                (deed, vec![turn.server.latest.log.clone()])
            })?;
        }
        self.require(Rule::LogMatching, accept.length <= log.last(), |turn| {
            let deed = format!(
                "has a log up to index {} after an append that leaves it no entry past index {}",
                accept.length,
                log.last()
            );
            (deed, vec![turn.server.latest.log.clone()])
        })?;
        log.truncate(accept.length);
        let changes = has_conflict || log.last() != self.server.log.last();
        self.replace_log(log)?;
        if changes {
            self.server.latest.log = Some(self.step.clone());
        }
        Ok(())
    }

    pub fn on_truncate(&mut self, first: Index) -> Result<(), Halt> {
        let mut log = self.server.log.clone();
        log.truncate(first - 1);
        self.replace_log(log)?;
        self.server.latest.log = Some(self.step.clone());
        Ok(())
    }

    pub fn on_resize(&mut self, last: Index) -> Result<(), Halt> {
        if last > self.server.log.last() {
            self.findings.unjudged(Rule::LogMatching, ENTRIES_UNKNOWN);
            self.history.unseen_changes = self.history.unseen_changes.max(last);
            self.server.log.extend(last, None);
        }
        self.on_truncate(last + 1)
    }

    fn replace_log(&mut self, log: Log) -> Result<(), Halt> {
        let committed = &self.history.committed;
        if let Some(first) = self.server.log.first_missing_from(&log, committed) {
            self.require_may_remove(first)?;
            self.note_removal(first);
        }
        self.server.log = log;
        Ok(())
    }

    /// A leader removes nothing. A follower removes nothing that it has committed, and what it has
    /// acknowledged only where its leader's log differs: that entry may have been counted.
    fn require_may_remove(&mut self, first: Index) -> Result<(), Halt> {
        let term = self.server.term;
        self.require(Rule::LeaderAppendOnly, !self.server.leads(), |turn| {
            let deed = format!("leads term {term}, and removes its own entry at index {first}");
            let latest = &turn.server.latest;
            (deed, vec![latest.role.clone(), latest.log.clone()])
        })?;
        let marks = self.server.promised.iter().chain(&self.server.offered);
        if let Some(ack) = marks.into_iter().find(|mark| mark.index >= first) {
            let rule = Rule::KeepsAcknowledged;
            let ack = ack.step.clone();
            let wrong = |_: &Self| {
                let deed = format!(
                    "removes the entry at index {first}, which it has acknowledged, and with which no \
                     leader of term {term} conflicts"
                );
                (deed, vec![Some(ack)])
            };
            match self.leader_holds(term, first) {
                Some(holds) => self.require(rule, holds.map(|holds| !holds), wrong)?,
                None => self.lacks_cause(rule, self.leader_step(term, 0), wrong)?,
            }
        }
        self.require(
            Rule::StateMachineSafety,
            first > self.server.commit,
            |turn| {
                let deed = format!("removes the entry at index {first}, which it has committed");
                (deed, vec![turn.server.latest.commit.clone()])
            },
        )
    }

    /// The server is about to lose its entries from `first` on.
    pub fn note_removal(&mut self, first: Index) {
        let last = self.server.log.last();
        let newest = self.history.changes_in(&self.server.log, last).next();
        let undoes_change = newest.is_some_and(|(index, _)| index >= first);
        self.reaches(Milestone::ChangeUndone, undoes_change);
        self.reaches(Milestone::EntryOverwritten, true);
        self.server.give_up_from(first);
    }
}
