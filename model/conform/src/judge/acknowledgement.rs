//! What a follower vouches for, and what its leader counts (§5.3).

use super::server::Mark;
use super::turn::{Awaited, Halt, Turn};
use crate::{Index, Name, Role, Rule, Term};

const NO_FLUSHES: &str = "the records do not show when entries reach the disk";
const SINCE_REPLACED: &str = "it was sent after a later leader had replaced entries";

impl Turn<'_> {
    /// Whether the leader of `term` has the server's entry at `index`. The outer `None` means that no
    /// leader is known, and the inner that an entry's term is not.
    pub fn leader_holds(&self, term: Term, index: Index) -> Option<Option<bool>> {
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
