//! One step while it is being judged: which handler gets which event, and the ways in which a rule can end.

use std::rc::Rc;

use raftcheck_properties::Milestone;

use super::history::History;
use super::server::Server;
use crate::{Breach, Event, Index, Name, Role, Rule, Step, Term};

pub(super) const CAUSE_UNRECORDED: &str =
    "it rests on a step that another server's records do not cover";
pub(super) const ENTRIES_UNKNOWN: &str = "the records do not show the terms of some entries";
pub(super) const MEMBERS_UNKNOWN: &str = "the records do not show the configuration";
pub(super) const NO_START: &str = "a server's records begin in mid-run, with no start event";
pub(super) const FORGOTTEN: &str = "it rests on a term too far in the past to be remembered";

/// Why a step was not taken.
pub(crate) enum Halt {
    Waits(Awaited),
    Broke(Box<Breach>),
}

impl From<Breach> for Halt {
    fn from(breach: Breach) -> Self {
        Self::Broke(Box::new(breach))
    }
}

/// Another server's step, on which a step rests.
pub(crate) struct Awaited {
    /// `None` if it is not known whose.
    pub server: Option<Name>,
    pub term: Term,
    /// The entry that it is about, or 0.
    pub index: Index,
    /// Whether the records so far speak against it, and do not merely lack it.
    pub is_contradicted: bool,
}

impl Awaited {
    pub(super) fn new(server: Option<Name>, term: Term, index: Index) -> Self {
        Self {
            server,
            term,
            index,
            is_contradicted: false,
        }
    }
}

/// What to do if a step's cause has not been seen.
#[derive(Clone, Copy)]
pub(crate) enum IfMissing {
    Wait,
    /// The cause may lie outside the records, so the rule is left unjudged.
    Excuse,
    /// The cause would have been recorded, so the rule is broken.
    Blame,
}

#[derive(Default)]
pub(super) struct Findings {
    /// Each rule that applied, with the reason if it could not be judged.
    pub rules: Vec<(Rule, Option<&'static str>)>,
    pub milestones: Vec<Milestone>,
}

impl Findings {
    pub fn unjudged(&mut self, rule: Rule, why: &'static str) {
        self.note(rule, Some(why));
    }

    pub fn kept(&mut self, rule: Rule) {
        self.note(rule, None);
    }

    /// A step has kept a rule only if it could be judged in full.
    fn note(&mut self, rule: Rule, unjudged: Option<&'static str>) {
        match self.rules.iter_mut().find(|(noted, _)| *noted == rule) {
            Some((_, why)) => *why = why.or(unjudged),
            None => self.rules.push((rule, unjudged)),
        }
    }
}

/// A handler may wait only before it has changed anything that it could not change again.
pub(super) struct Turn<'t> {
    pub step: &'t Rc<Step>,
    pub name: &'t Name,
    pub server: &'t mut Server,
    pub history: &'t mut History,
    if_missing: IfMissing,
    pub causes: Vec<Rc<Step>>,
    pub findings: Findings,
}

impl<'t> Turn<'t> {
    pub fn new(
        step: &'t Rc<Step>,
        server: &'t mut Server,
        history: &'t mut History,
        if_missing: IfMissing,
    ) -> Self {
        Self {
            step,
            name: &step.server,
            server,
            history,
            if_missing,
            causes: Vec::new(),
            findings: Findings::default(),
        }
    }

    pub fn take(&mut self) -> Result<(), Halt> {
        let step = self.step;
        if let Event::Start(start) = &step.event {
            return self.on_start(start);
        }
        if !self.server.end_is_known {
            let named = step.event.index().unwrap_or(0);
            self.history.unseen_changes = self.history.unseen_changes.max(named).max(1);
        }
        match step.event {
            Event::Start(_) => unreachable!("it was handled above"),
            Event::Config(ref members) => self.on_config(members),
            Event::Follow { term } => self.change_role(Role::Follower, term),
            Event::Stand { term } => self.on_stand(term),
            Event::Vote {
                term,
                ref candidate,
                last_index,
                last_term,
                queued,
            } => self.on_vote(term, candidate, last_term.zip(last_index), queued),
            Event::GotVote { term, ref from } => self.on_got_vote(term, from),
            Event::Lead { term } => self.on_lead(term),
            Event::Append(ref append) => self.on_append(append),
            Event::Accept(accept) => self.on_accept(accept),
            Event::Truncate { index } => self.on_truncate(index),
            Event::Resize { last } => self.on_resize(last),
            Event::Flush { index } => {
                self.on_flush(index);
                Ok(())
            }
            Event::Ack {
                term,
                index,
                queued,
            } => self.on_ack(term, index, queued),
            Event::GotAck {
                term,
                index,
                ref from,
            } => self.on_got_ack(term, index, from),
            Event::Commit {
                index,
                leader_commit,
            } => self.on_commit(index, leader_commit),
            Event::Snapshot(ref snapshot) => self.on_snapshot(snapshot),
            Event::Apply { index, ref state } => self.on_apply(index, state.as_ref()),
        }
    }

    /// Judges a rule on entries: `is_kept` is `None` if their terms are unknown. `wrong` says what the
    /// server did, and gives the steps that show it to be wrong.
    pub fn require(
        &mut self,
        rule: Rule,
        is_kept: impl Into<Option<bool>>,
        wrong: impl FnOnce(&Self) -> (String, Vec<Option<Rc<Step>>>),
    ) -> Result<(), Halt> {
        match is_kept.into() {
            Some(true) => self.findings.kept(rule),
            None => self.findings.unjudged(rule, ENTRIES_UNKNOWN),
            Some(false) => {
                let (deed, evidence) = wrong(self);
                return Err(Halt::from(Breach {
                    rule,
                    detail: format!("{} {deed}.", self.name),
                    step: self.step.clone(),
                    evidence: evidence.into_iter().flatten().collect(),
                }));
            }
        }
        Ok(())
    }

    /// The rule needs a step that has not been seen. This returns `Ok` only if that is excused.
    pub fn lacks_cause(
        &mut self,
        rule: Rule,
        awaited: Awaited,
        wrong: impl FnOnce(&Self) -> (String, Vec<Option<Rc<Step>>>),
    ) -> Result<(), Halt> {
        match self.if_missing {
            _ if self.history.has_forgotten(awaited.term) => {
                self.findings.unjudged(rule, FORGOTTEN)
            }
            _ if self.history.leads_unseen(&awaited.server, awaited.term) => {
                self.findings.unjudged(rule, ENTRIES_UNKNOWN);
            }
            IfMissing::Wait => return Err(Halt::Waits(awaited)),
            IfMissing::Excuse => self.findings.unjudged(rule, CAUSE_UNRECORDED),
            IfMissing::Blame => return self.require(rule, false, wrong),
        }
        Ok(())
    }

    /// A step about `index` by the leader of `term`, whoever that is.
    pub fn leader_step(&self, term: Term, index: Index) -> Awaited {
        Awaited::new(self.history.leader_of(term), term, index)
    }

    pub fn reaches(&mut self, milestone: Milestone, is_reached: bool) {
        self.findings
            .milestones
            .extend(is_reached.then_some(milestone));
    }

    /// The term of the server's own entry at `index`.
    pub fn own_term_at(&self, index: Index) -> Option<Term> {
        self.server.log.term_at(index, &self.history.committed)
    }
}
