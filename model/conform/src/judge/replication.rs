//! Entries and their acknowledgements (§5.3).

use raftcheck_properties::Milestone;

use super::history::Digest;
use super::server::Mark;
use super::turn::{Awaited, ENTRIES_UNKNOWN, Halt, Turn};
use crate::log::Log;
use crate::{Accept, Append, Index, Name, Role, Rule, Term};

const NO_FLUSHES: &str = "the records do not show when entries reach the disk";
const SINCE_REPLACED: &str = "it was sent after a later leader had replaced entries";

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

    /// Whether the leader of `term` has the server's entry at `index`. The outer `None` means that no
    /// leader is known, and the inner that an entry's term is not.
    fn leader_holds(&self, term: Term, index: Index) -> Option<Option<bool>> {
        let own = self.own_term_at(index);
        if own == Some(term) {
            return Some(Some(true));
        }
        let holds = self
            .history
            .led(term)?
            .log
            .holds(index, own, &self.history.committed);
        Some(holds.filter(|_| own.is_some()))
    }

    pub fn on_flush(&mut self, index: Index) {
        self.server.reach(index);
        self.server.flushed = Some(index.min(self.server.log.last()));
        self.server.latest.flush = Some(self.step.clone());
    }

    pub fn on_ack(&mut self, term: Term, index: Index, queued: bool) -> Result<(), Halt> {
        self.server.reach(index);
        let mark = Mark {
            term,
            index,
            step: self.step.clone(),
        };
        // An acknowledgement that has waited for the disk speaks of the log as it was then.
        let overwrite = self.server.overwrite;
        if overwrite.is_some_and(|overwrite| overwrite.term > term && overwrite.first <= index) {
            self.findings.unjudged(Rule::AckOfHeld, SINCE_REPLACED);
        } else {
            self.causes.extend(self.server.latest.log.clone());
            self.require_held(term, index)?;
            self.require_on_disk(index, queued)?;
            self.promise(mark.clone(), queued);
        }
        self.catch_up_with(term);
        if !queued {
            self.server.promised_term = self.server.promised_term.max(term);
        }
        let followers = &mut self.history.term_mut(term).followers;
        let follower = followers.entry(self.name.clone()).or_default();
        if let Some(kept) = &mut follower.lost_after {
            kept.index = kept.index.max(index);
        }
        raise(&mut follower.highest, mark);
        Ok(())
    }

    /// Others may now count on the server to keep its log up to the `mark`.
    pub fn promise(&mut self, mark: Mark, queued: bool) {
        if !queued {
            raise(&mut self.server.promised, mark);
        } else if (self.server.offered.as_ref())
            .is_none_or(|old| (mark.term, mark.index) > (old.term, old.index))
        {
            self.server.offered = Some(mark);
        }
    }

    /// The leader counts an acknowledgement as a copy of its own entry.
    fn require_held(&mut self, term: Term, index: Index) -> Result<(), Halt> {
        let rule = Rule::AckOfHeld;
        let end = self.server.log.last();
        self.require(rule, index <= end, |_| {
            let deed = format!("acknowledges index {index}, though its log ends at index {end}");
            (deed, Vec::new())
        })?;
        let wrong = |turn: &Self| {
            let deed = format!(
                "acknowledges index {index} in term {term}, though no leader of that term has its entry there"
            );
            let leader = turn
                .history
                .led(term)
                .and_then(|record| record.leader.clone());
            (deed, vec![leader])
        };
        match self.leader_holds(term, index) {
            Some(holds) => self.require(rule, holds, wrong),
            None => self.lacks_cause(rule, self.leader_step(term, 0), wrong),
        }
    }

    /// A copy that a crash would lose must not be counted.
    fn require_on_disk(&mut self, index: Index, queued: bool) -> Result<(), Halt> {
        let Some(flushed) = self.server.flushed.filter(|_| !queued) else {
            self.findings.unjudged(Rule::AckOnDisk, NO_FLUSHES);
            return Ok(());
        };
        self.require(Rule::AckOnDisk, index <= flushed, |turn| {
            let deed = format!(
                "acknowledges index {index}, though its log is on disk only up to index {flushed}"
            );
            (deed, vec![turn.server.latest.flush.clone()])
        })
    }

    pub fn on_got_ack(&mut self, term: Term, index: Index, from: &Name) -> Result<(), Halt> {
        self.server.has_receipts = true;
        // In records that begin in mid-run with no `start`, this is the first sign of who leads.
        if self.server.role.is_none() && self.own_term_at(self.server.log.last()) == Some(term) {
            self.server.assume(Role::Leader, term, self.step);
            self.resume_office()?;
        }
        let known = self.server.acks.get(from).map_or(0, |mark| mark.index);
        if !self.server.leads() || term != self.server.term || index <= known {
            return Ok(());
        }
        let sent = (self.history.term_mut(term).followers.get(from))
            .and_then(|follower| follower.highest.clone());
        match sent {
            Some(sent) if sent.index >= index => self.causes.push(sent.step),
            _ if from == self.name => return Ok(()),
            _ => {
                let awaited = Awaited::new(Some(from.clone()), term, index);
                self.lacks_cause(Rule::CommittedOnQuorum, awaited, |_| {
                    let deed = format!(
                        "counts an acknowledgement of index {index} in term {term} that {from} never sent"
                    );
                    (deed, vec![sent.map(|sent| sent.step)])
                })?;
            }
        }
        let receipt = Mark {
            term,
            index,
            step: self.step.clone(),
        };
        let followers = &mut self.history.term_mut(term).followers;
        followers.entry(from.clone()).or_default().receipt = Some(receipt.clone());
        self.server.acks.insert(from.clone(), receipt);
        Ok(())
    }
}

fn raise(highest: &mut Option<Mark>, mark: Mark) {
    if highest.as_ref().is_none_or(|old| mark.index > old.index) {
        *highest = Some(mark);
    }
}
