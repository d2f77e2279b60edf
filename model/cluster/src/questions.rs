//! A spec's own goals and invariants, and what they cost in reductions.

use std::fmt;

use itertools::Itertools;
use raftcheck_properties::{Expression, Milestone, Property, Scope, Subject};
use raftcheck_spec::{DiskMode, Terms};
use serde::{Deserialize, Serialize};

use crate::by_causes::ByCauses;
use crate::cluster::Cluster;
use crate::replica::Closing;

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
                    .compile(Some(&self.own))
                    .expect("a valid spec")
                    .goals;
                self.judge.sought = goals.into_iter().find(|goal| goal.name == *name);
            }
        }
    }

    /// What an expression about a state of this cluster may name.
    pub fn scope(&self) -> Scope<'_> {
        self.spec.scope(Some(&self.own))
    }

    /// What each property assumes of time, and why a reduction is off, or weaker, for the sake of an
    /// expression or of the clients.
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
        let has_many_choices = self.plan.clients > 0
            && self.allows_closing()
            && ByCauses::new(self.on_any_network().as_ref().unwrap_or(self)).is_none();
        let clients = has_many_choices.then(|| {
            "The clients have too many choices for terms to be explored one at a time: lower bounds.writes, \
             bounds.reads, bounds.clients or bounds.keys."
                .to_owned()
        });
        let is_queued = self
            .spec
            .in_any_release(|protocol| protocol.disk == DiskMode::Queued);
        let queue = (is_queued && self.has_replica(Closing::Never)).then(|| {
            "A variant can see into a queued disk, so terms are not explored one at a time."
                .to_owned()
        });
        timing
            .chain(queue)
            .chain(self.judge.questions().flat_map(note))
            .chain(clients.filter(|_| self.spec.bounds.walks.is_none()))
            .collect()
    }

    /// Whether all that the spec assumes and asks survives sorting a run by term. The order in which milestones
    /// come does not.
    pub(crate) fn allows_closing(&self) -> bool {
        let judge = &self.judge;
        self.spec.crosses_terms().is_none()
            && self.spec.upgrade_allows_closing()
            && !self.has_replica(Closing::Never)
            && judge.goal.len() <= 1
            && judge
                .goal
                .iter()
                .all(|milestone| milestone.allows_closing())
            && (judge.questions()).all(|expression| self.blocks_closing(expression).is_none())
    }

    fn blocks_closing(&self, expression: &Expression) -> Option<String> {
        if expression.subject == Subject::Step {
            return Some("judges single steps, of which closing a term leaves some out".to_owned());
        }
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
