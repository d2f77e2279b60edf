//! The history that the properties need, and the order in which they are judged.

use std::collections::{BTreeMap, BTreeSet};

use raftcheck_system::{Judgement, ServerId, Term, Violation, rename_fields};

use crate::event::Deed;
use crate::{Cluster, Entry, Event, Index, Property, View, indexed, safety};

/// Only what a checked property reads is kept, since every difference here is another state.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Monitor {
    /// Each leader of each open term, with the log that it started from.
    pub(crate) leaders: BTreeMap<(Term, ServerId), Vec<Entry>>,
    /// Each committed entry, with the lowest term in which a server took it to be committed.
    /// Term 0 stands for any closed term.
    pub(crate) committed: BTreeMap<(Index, Entry), Term>,
    /// How many servers have stood in each open term.
    candidates: BTreeMap<Term, u8>,
}

rename_fields!(Monitor: leaders, committed, candidates);

impl Monitor {
    /// Once every term so far is over, every leader to come must hold every committed entry.
    pub fn closed(&self) -> Self {
        Self {
            committed: self.committed.keys().map(|&entry| (entry, Term::ZERO)).collect(),
            ..Self::default()
        }
    }
}

/// What the invariants read of a server.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Facts {
    pub(crate) log: Vec<Entry>,
}

rename_fields!(Facts: log);

/// Judges a run by the chosen properties.
#[derive(Clone, Debug)]
pub struct Judge {
    pub cluster: Cluster,
    pub properties: BTreeSet<Property>,
    /// The budget of candidates in one term.
    pub candidates: Option<u8>,
}

impl Judge {
    pub fn observe(&self, monitor: &Monitor, events: &[Event]) -> Judgement<Monitor> {
        let mut next = monitor.clone();
        for event in events {
            if let Err(violation) =
                self.properties.iter().try_for_each(|&property| self.judge(property, &next, event))
            {
                return Judgement::Violated(violation);
            }
            self.record(&mut next, event);
        }
        if next.candidates.values().any(|&stood| Some(stood) > self.candidates) {
            return Judgement::OverBudget(next);
        }
        Judgement::Allowed(next)
    }

    pub fn facts(&self, view: View) -> Facts {
        let read = self.checks(&[Property::LogMatching, Property::CommittedOnQuorum]);
        Facts { log: if read { view.log } else { Vec::new() } }
    }

    pub fn invariant(&self, monitor: &Monitor, facts: &[&Facts]) -> Result<(), Violation> {
        self.properties.iter().try_for_each(|property| match property {
            Property::LogMatching => safety::log_matching::check(&self.cluster, facts),
            Property::CommittedOnQuorum => {
                safety::committed_on_quorum::check(&self.cluster, monitor, facts)
            }
            _ => Ok(()),
        })
    }

    fn judge(&self, property: Property, monitor: &Monitor, event: &Event) -> Result<(), Violation> {
        let cluster = &self.cluster;
        match property {
            Property::ElectionSafety => safety::election_safety::check(cluster, monitor, event),
            Property::LeaderCompleteness => {
                safety::leader_completeness::check(cluster, monitor, event)
            }
            Property::StateMachineSafety => {
                safety::state_machine_safety::check(cluster, monitor, event)
            }
            Property::LeaderAppendOnly => safety::leader_append_only::check(cluster, event),
            Property::Monotonicity => safety::monotonicity::check(cluster, event),
            Property::LogMatching | Property::CommittedOnQuorum | Property::NoPanic => Ok(()),
        }
    }

    fn record(&self, monitor: &mut Monitor, Event { server, term, deed }: &Event) {
        use Property::{CommittedOnQuorum, ElectionSafety, LeaderCompleteness, StateMachineSafety};
        let completeness = self.checks(&[LeaderCompleteness]);
        match deed {
            Deed::Stood if self.candidates.is_some() => {
                *monitor.candidates.entry(*term).or_default() += 1
            }
            Deed::Leads { log } if self.checks(&[ElectionSafety, LeaderCompleteness]) => {
                let held = monitor.leaders.entry((*term, *server)).or_insert_with(|| log.clone());
                held.truncate(if completeness {
                    crate::common_prefix(held, log).count()
                } else {
                    0
                });
            }
            Deed::Committed { entries, .. }
                if self.checks(&[LeaderCompleteness, StateMachineSafety, CommittedOnQuorum]) =>
            {
                let term = if completeness { *term } else { Term::ZERO };
                for (index, entry) in indexed(entries) {
                    monitor
                        .committed
                        .entry((index, *entry))
                        .and_modify(|since| *since = term.min(*since))
                        .or_insert(term);
                }
            }
            _ => {}
        }
    }

    fn checks(&self, any: &[Property]) -> bool {
        any.iter().any(|property| self.properties.contains(property))
    }
}
