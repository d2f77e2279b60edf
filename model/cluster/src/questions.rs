//! A spec's own goals and invariants, and what they cost in reductions.

use std::fmt;

use itertools::Itertools;
use raftcheck_properties::{Expression, Milestone, Property};
use raftcheck_spec::Terms;
use serde::{Deserialize, Serialize};

use crate::cluster::Cluster;

impl Cluster {
    /// Makes reaching the `goal` the only violation.
    pub fn seek(&mut self, goal: &Goal) {
        self.judge
            .properties
            .retain(|&property| property == Property::NoPanic);
        match goal {
            Goal::Milestones(milestones) => self.judge.goal.clone_from(milestones),
            Goal::Named(name) => {
                let goals = self
                    .spec
                    .compile("goals", &self.spec.goals)
                    .expect("a valid spec");
                self.judge.sought = goals.into_iter().find(|goal| goal.name == *name);
            }
        }
    }

    /// What each property assumes of time, and why a reduction is off, or weaker, for the sake of an
    /// expression.
    pub fn notes(&self) -> Vec<String> {
        let note = |expression: &Expression| {
            let named = self.judge.roster.list(expression.named.iter());
            let symmetry = (!named.is_empty()).then(|| {
                format!(
                    "`{}` singles out {named}, so symmetry leaves {named} alone.",
                    expression.name
                )
            });
            let closing = self
                .blocks_closing(expression)
                .filter(|_| self.spec.crosses_terms().is_none());
            symmetry.into_iter().chain(closing.map(|reason| {
                format!(
                    "`{}` {reason}, so terms are not explored one at a time.",
                    expression.name
                )
            }))
        };
        let timing = self.judge.properties.iter().filter_map(|property| {
            Some(format!("`{property}` assumes that {}.", property.timing()?))
        });
        timing
            .chain(self.judge.expressions().flat_map(note))
            .collect()
    }

    pub(crate) fn blocks_closing(&self, expression: &Expression) -> Option<String> {
        let forgotten = expression
            .reads_forgotten()
            .map(|field| format!("reads `{field}`, which closing a term forgets"));
        let is_renumbered = expression.counts_terms && self.spec.bounds.terms == Terms::Unbounded;
        forgotten.or_else(|| {
            is_renumbered.then(|| "uses terms as numbers, which closing a term changes".to_owned())
        })
    }
}

/// What a run is sought for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Goal {
    /// To pass these in this order.
    Milestones(Vec<Milestone>),
    /// To make the spec's expression of this name true.
    Named(String),
}

impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Milestones(milestones) => milestones.iter().format(", then ").fmt(f),
            Self::Named(name) => name.fmt(f),
        }
    }
}
