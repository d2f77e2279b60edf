//! Holding each step to the rules. There is a file for each concern of the protocol.
//!
//! Steps come in each server's own order, and a step that rests on another server's waits for it. That is
//! all the order there is, so a rule may never assume that a step judged earlier happened earlier.

mod acknowledgement;
mod commit;
mod election;
mod history;
mod membership;
mod replication;
mod restart;
mod server;
mod state_machine;
mod turn;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;

use raftcheck_properties::Milestone;
use strum::VariantArray;

use crate::outcome::STORY_LENGTH;
use crate::step::Judged;
use crate::{Breach, Name, Outcome, Rule, RuleCount, Step};
use history::History;
use server::Server;
pub(crate) use turn::{Awaited, Halt, IfMissing};
use turn::{Findings, Turn};

/// The milestones that records can show.
pub const MILESTONES: [Milestone; 13] = [
    Milestone::LeaderElected,
    Milestone::SplitVote,
    Milestone::LeaderChange,
    Milestone::Commit,
    Milestone::OldEntryCommitted,
    Milestone::FollowerCommit,
    Milestone::EntryOverwritten,
    Milestone::LeaderCrash,
    Milestone::ChangeCompleted,
    Milestone::ChangeUndone,
    Milestone::SnapshotInstalled,
    Milestone::UnflushedEntryLost,
    Milestone::CommitBeforeOwnFlush,
];

#[derive(Default)]
pub(crate) struct Judge {
    servers: BTreeMap<Name, Server>,
    history: History,
    counts: [RuleCount; Rule::VARIANTS.len()],
    milestones: BTreeSet<Milestone>,
    steps: u64,
    latest: VecDeque<Rc<Step>>,
}

impl Judge {
    /// Judges the next step of its server. A step that must wait may be given again.
    pub fn take(&mut self, step: &Rc<Step>, if_missing: IfMissing) -> Result<(), Halt> {
        let server = self.servers.entry(step.server.clone()).or_default();
        let before = server.state.in_brief();
        let mut turn = Turn::new(step, server, &mut self.history, if_missing);
        let result = turn.take();
        if let Err(Halt::Waits(_)) = result {
            return result;
        }
        let Turn {
            causes, findings, ..
        } = turn;
        self.steps += 1;
        step.judged.get_or_init(|| {
            Box::new(Judged {
                order: self.steps,
                causes,
                before,
                after: server.state.in_brief(),
            })
        });
        result?;
        self.count(findings);
        if self.latest.len() == STORY_LENGTH {
            self.latest.pop_front();
        }
        self.latest.push_back(step.clone());
        let is_current = |term| self.servers.values().any(|server| server.term == term);
        self.history.forget_the_past(is_current)
    }

    /// Whether the step that is `awaited` may have happened outside the records. `has_ended` tells
    /// whether a server's records may stop short of it.
    pub fn may_be_unrecorded(&self, awaited: &Awaited, has_ended: impl Fn(&Name) -> bool) -> bool {
        let leader = self.history.leader_of(awaited.term);
        let is_unrecorded = |name: &Name| {
            self.servers.get(name).is_none_or(|server| {
                // A reply may leave a queue after its sender has entered a later term.
                let has_moved_on = match leader.as_ref() == Some(name) || awaited.is_contradicted {
                    true => server.term > awaited.term,
                    false => server.promised_term > awaited.term,
                };
                server.began_after(awaited) && !awaited.is_contradicted
                    || !has_moved_on && has_ended(name)
            })
        };
        match &awaited.server {
            Some(name) => is_unrecorded(name),
            None => {
                let mut known = self.history.voters.iter().chain(self.servers.keys());
                self.history.voters.is_empty() || known.any(is_unrecorded)
            }
        }
    }

    /// Judges what only the end of the records can settle. `has_ended` tells whether a server's records
    /// may stop short of a step.
    pub fn close(&mut self, has_ended: impl Fn(&Name, &Step) -> bool) -> Result<(), Breach> {
        let mut findings = Findings::default();
        for (&term, record) in &self.history.terms {
            for breach in record.broken_promises(term) {
                let name = &breach.step.server;
                let is_cut_short = self.servers[name].term <= term
                    && breach.evidence.iter().all(|step| has_ended(name, step));
                if !is_cut_short {
                    return Err(breach);
                }
                findings.unjudged(Rule::NothingForgotten, turn::CAUSE_UNRECORDED);
            }
        }
        self.count(findings);
        Ok(())
    }

    pub fn into_outcome(mut self, breach: Option<Breach>) -> Outcome {
        let is_absent = |name: &&Name| !self.servers.contains_key(name);
        let absent: Vec<Name> = self
            .history
            .voters
            .iter()
            .filter(is_absent)
            .cloned()
            .collect();
        if !absent.is_empty() {
            for rule in [Rule::ElectionSafety, Rule::LeaderCompleteness] {
                let count = &mut self.counts[rule as usize];
                count.unjudged += std::mem::take(&mut count.kept);
                let why = "a voter that recorded nothing may have led too";
                count.why = (count.unjudged > 0).then(|| why.to_owned());
            }
        }
        Outcome {
            story: breach.as_ref().map_or(self.latest.into(), Breach::story),
            breach,
            rules: Rule::VARIANTS.iter().copied().zip(self.counts).collect(),
            milestones: self.milestones,
            absent,
            servers: self.servers.into_keys().collect(),
            compared_digests: self.history.compared_digests,
            committed: self.history.committed,
        }
    }

    fn count(&mut self, findings: Findings) {
        self.milestones.extend(findings.milestones);
        for (rule, unjudged) in findings.rules {
            let count = &mut self.counts[rule as usize];
            match unjudged {
                None => count.kept += 1,
                Some(why) => {
                    count.unjudged += 1;
                    count.why.get_or_insert_with(|| why.to_owned());
                }
            }
        }
    }
}
