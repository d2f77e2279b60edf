//! What judging some records found.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use raftcheck_properties::Milestone;

use crate::log::Log;
use crate::{Index, Name, Rule, RuleCount, State, Step, Term};

/// The most steps that a story has.
pub(crate) const STORY_LENGTH: usize = 30;

pub struct Outcome {
    /// The first step that broke a rule. Nothing after it is judged.
    pub breach: Option<Breach>,
    pub rules: BTreeMap<Rule, RuleCount>,
    pub milestones: BTreeSet<Milestone>,
    /// The servers that recorded anything.
    pub servers: Vec<Name>,
    /// The servers that some configuration gives a vote, and that recorded nothing.
    pub absent: Vec<Name>,
    /// Whether any digest of an entry or of a state machine could be compared with another.
    pub compared_digests: bool,
    /// The steps that led to the breach, or else the last few, in an order that could have happened.
    pub story: Vec<Rc<Step>>,
    pub(crate) committed: Log,
}

impl Outcome {
    /// The term of the entry that a server in this `state` has at `index`, if that is known.
    pub fn term_at(&self, state: &State, index: Index) -> Option<Term> {
        state.log.term_at(index, &self.committed)
    }
}

#[derive(Debug)]
pub struct Breach {
    pub rule: Rule,
    /// One sentence on what is wrong.
    pub detail: String,
    pub step: Rc<Step>,
    /// The steps that show it to be wrong, other than its own causes.
    pub(crate) evidence: Vec<Rc<Step>>,
}

impl Breach {
    /// The step, its evidence and their causes. If those are too many, the most remote are left out.
    pub(crate) fn story(&self) -> Vec<Rc<Step>> {
        let mut story = Vec::new();
        let mut level = [std::slice::from_ref(&self.step), &self.evidence].concat();
        while !level.is_empty() {
            for step in std::mem::take(&mut level) {
                if story.len() < STORY_LENGTH && !story.iter().any(|told| Rc::ptr_eq(told, &step)) {
                    level.extend_from_slice(step.causes());
                    story.push(step);
                }
            }
        }
        story.sort_by_key(|step| step.order());
        story
    }
}
