//! Where a server's records begin, and what it must still know after a restart (Figure 2, "persistent state").
//!
//! A vote or an acknowledgement that was sent is a promise. One that was only queued may have died in the
//! crash, and may be given again. So it counts as a promise if its receipt is recorded and it never is.

use std::rc::Rc;

use raftcheck_properties::Milestone;

use super::history::{Ballot, Follower, TermRecord};
use super::server::Mark;
use super::turn::{Halt, Turn};
use crate::log::Log;
use crate::{Breach, Index, Role, Rule, Start, Step, Term};

const MAY_BE_UNSENT: &str =
    "a crash lost writes whose replies were queued, and the records do not show whether those left";

impl Turn<'_> {
    pub fn on_start(&mut self, start: &Start) -> Result<(), Halt> {
        self.server.has_receipts |= start.receipts;
        let is_new = self.server.role.is_none() && self.server.log.last() == 0;
        let is_first = is_new || start.running.is_some();
        if !is_first && self.server.latest.commit.is_some() && start.commit > self.server.commit {
            self.require_committed(
                Rule::CommitAsTold,
                start.commit,
                "restarts with a commit of",
            )?;
        }
        if !is_first && start.commit > start.last_index {
            self.require(Rule::StateMachineSafety, false, |turn| {
                let (commit, last) = (start.commit, start.last_index);
                let deed = format!(
                    "restarts with a commit of index {commit}, but its log ends at index {last}"
                );
                (deed, vec![turn.server.latest.commit.clone()])
            })?;
        }
        let led = self.server.leads();
        let log = if is_first {
            Log::ending_in(start.last_index, start.last_term)
        } else {
            self.log_after_crash(start)
        };
        let old = std::mem::replace(&mut self.server.log, log);
        let role = start.running.unwrap_or(Role::Follower);
        self.server.assume(role, start.term, self.step);
        self.server.vote = start.vote.clone();
        self.server.commit = start.commit.min(start.last_index);
        self.server.applied = 0;
        self.server.flushed = self.server.flushed.map(|_| start.last_index);
        self.server.end_is_known = true;
        self.history.unseen_commit = self.history.unseen_commit.max(self.server.commit);
        // A server that has lost its disk may have been in any term before.
        if start.wiped {
            self.server.began.get_or_insert((Term::MAX, Index::MAX));
        }
        if is_first {
            self.begin(start)?;
        } else {
            self.server.began.get_or_insert((start.term, Index::MAX));
            self.reaches(Milestone::LeaderCrash, led);
            self.restart(start, &old)?;
        }
        self.server.latest.log = Some(self.step.clone());
        self.server.latest.commit = Some(self.step.clone());
        Ok(())
    }

    /// All that a server has where its records begin is taken on trust.
    fn begin(&mut self, start: &Start) -> Result<(), Halt> {
        self.server.began = self.server.began.max(Some((start.term, start.last_index)));
        self.history.unseen_changes = self.history.unseen_changes.max(start.last_index);
        if let Some(term) = start.last_term.filter(|_| start.last_index > 0) {
            let record = self.history.term_mut(term);
            if record.leader.is_none() && record.log.last() < start.last_index {
                record.log = self.server.log.clone();
            }
        }
        if let Some(candidate) = &start.vote {
            self.cast(start.term, candidate, false);
        }
        if self.server.leads() && self.history.leader_of(start.term).as_ref() != Some(self.name) {
            self.resume_office()?;
            self.commit_up_to(self.server.commit)?;
        }
        self.server.unseen_acks = start.last_index;
        Ok(())
    }

    /// The server was elected before its records begin.
    pub fn resume_office(&mut self) -> Result<(), Halt> {
        self.server.unseen_acks = match self.server.end_is_known {
            true => self.server.log.last(),
            false => Index::MAX,
        };
        self.take_office()
    }

    /// The log that a restart finds. A crash may have cut it short, or brought back replaced entries.
    fn log_after_crash(&self, start: &Start) -> Log {
        let last = start.last_index;
        let committed = &self.history.committed;
        let ends_so = |log: &&Log| log.holds(last, start.last_term, committed) == Some(true);
        let whole = Log::committed_up_to(committed.last());
        let of_leader = start
            .last_term
            .and_then(|term| self.history.terms.get(&term));
        let sources = [&self.server.log, &whole].into_iter();
        let source = (sources.chain(of_leader.map(|record| &record.log))).find(ends_so);

        let mut log = source.unwrap_or(&self.server.log).clone();
        log.truncate(last);
        if source.is_none() {
            if let Some(overwrite) = self.server.overwrite.filter(|old| last <= old.last) {
                log.truncate(overwrite.first - 1);
            }
            if start.last_term.is_some() {
                log.truncate(self.server.commit.min(last.saturating_sub(1)));
            }
            log.extend_from(&whole, start.commit.min(last), committed);
            log.extend(last.saturating_sub(1), None);
            log.extend(last, start.last_term);
        }
        log
    }

    /// `old` is the log that the server had before.
    fn restart(&mut self, start: &Start, old: &Log) -> Result<(), Halt> {
        let first_lost = old.first_missing_from(&self.server.log, &self.history.committed);
        let kept = first_lost.map_or(start.last_index, |first| first - 1);
        let last = start.last_index;
        if (last.saturating_sub(1)..=last).any(|index| self.own_term_at(index).is_none()) {
            self.history.unseen_changes = self.history.unseen_changes.max(last);
        }
        if start.wiped {
            let records = self.history.terms.values_mut();
            (records.flat_map(|record| &mut record.ballots))
                .filter(|ballot| ballot.step.server == *self.name)
                .for_each(|ballot| ballot.is_void = true);
            self.server.promised_term = 0;
            self.server.members = None;
        } else {
            self.require_vote_kept(start)?;
            self.require_entries_kept(start, kept)?;
            self.reaches(Milestone::UnflushedEntryLost, first_lost.is_some());
        }
        self.server.release_from(kept + 1);
        self.server.flushed = self.server.flushed.map(|_| start.last_index);
        self.server.overwrite = None;
        self.server.members_entry = (0, 0);
        Ok(())
    }

    /// A server that forgets its vote can give it to a second candidate.
    fn require_vote_kept(&mut self, start: &Start) -> Result<(), Halt> {
        for (&term, record) in self.history.terms.range_mut(start.term..) {
            for ballot in &mut record.ballots {
                let is_kept = term == start.term && start.vote.as_ref() == Some(&ballot.candidate);
                let is_binding = !ballot.is_void && ballot.lost_in.is_none();
                if ballot.step.server != *self.name || !is_binding || is_kept {
                    continue;
                }
                ballot.lost_in = Some(self.step.clone());
                self.findings
                    .unjudged(Rule::NothingForgotten, MAY_BE_UNSENT);
                let receipt = ballot.receipt.as_deref();
                if ballot.is_sent
                    || receipt.is_some_and(|got| lies_between(&ballot.step, got, self.step))
                {
                    return Err(ballot.forgotten(term, self.step).into());
                }
            }
        }
        Ok(())
    }

    /// A leader may have counted an acknowledged entry, and the term keeps older leaders from replacing it.
    /// The server has `kept` its entries up to that index.
    fn require_entries_kept(&mut self, start: &Start, kept: Index) -> Result<(), Halt> {
        let rule = Rule::NothingForgotten;
        let promised = self.server.promised.clone();
        let index = promised.as_ref().map_or(0, |mark| mark.index);
        let step = promised.map(|mark| mark.step);
        self.require(rule, kept >= index, |_| {
            let deed = format!(
                "restarts without its entry at index {}, having vouched for its log up to index {index}",
                kept + 1
            );
            (deed, vec![step.clone()])
        })?;
        let term = self.server.promised_term;
        self.require(rule, start.term >= term, |_| {
            let deed = format!(
                "restarts in term {}, having acknowledged entries in term {term}",
                start.term
            );
            (deed, vec![step])
        })?;

        let Some(offered) = self.server.offered.clone() else {
            return Ok(());
        };
        let kept = if start.term < offered.term { 0 } else { kept };
        let record = self.history.terms.get_mut(&offered.term);
        if let Some(follower) = record.and_then(|record| record.followers.get_mut(self.name))
            && kept < offered.index
        {
            self.findings.unjudged(rule, MAY_BE_UNSENT);
            follower.lost_after = Some(Mark {
                index: kept,
                step: self.step.clone(),
                ..offered
            });
            let is_seen = |got: &Mark| lies_between(&offered.step, &got.step, self.step);
            if let Some(breach) = follower
                .forgotten()
                .filter(|_| follower.receipt.iter().any(is_seen))
            {
                return Err(breach.into());
            }
        }
        Ok(())
    }
}

/// Whether one file has these three steps in this order. Then the receipt came before the restart.
fn lies_between(sent: &Step, receipt: &Step, restart: &Step) -> bool {
    sent.place < receipt.place && receipt.place < restart.place
}

impl TermRecord {
    /// The votes and acknowledgements of this `term` that were received, forgotten and not given again.
    pub fn broken_promises(&self, term: Term) -> impl Iterator<Item = Breach> {
        let received = self
            .ballots
            .iter()
            .filter(|ballot| ballot.receipt.is_some());
        let votes = received
            .filter_map(move |ballot| Some(ballot.forgotten(term, ballot.lost_in.as_ref()?)));
        votes.chain(self.followers.values().filter_map(Follower::forgotten))
    }
}

impl Ballot {
    fn forgotten(&self, term: Term, restart: &Rc<Step>) -> Breach {
        Breach {
            rule: Rule::NothingForgotten,
            detail: format!(
                "{} restarts without its vote for {} in term {term}.",
                restart.server, self.candidate
            ),
            step: restart.clone(),
            evidence: vec![self.receipt.clone().unwrap_or(self.step.clone())],
        }
    }
}

impl Follower {
    fn forgotten(&self) -> Option<Breach> {
        let kept = self.lost_after.as_ref()?;
        let receipt = self.receipt.as_ref().filter(|got| got.index > kept.index)?;
        Some(Breach {
            rule: Rule::NothingForgotten,
            detail: format!(
                "{} restarts without what it acknowledged in term {}, up to index {}, and {} has counted that.",
                kept.step.server, receipt.term, receipt.index, receipt.step.server
            ),
            step: kept.step.clone(),
            evidence: vec![receipt.step.clone()],
        })
    }
}
