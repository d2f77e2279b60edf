//! Judging a run. A step that an assumption rules out cannot happen. A step that passes a budget ends
//! the run, and is still held to Raft's safety properties, so that a budget never hides a bug. All
//! else, such as a spec's own invariants and goals, is judged inside the bounds only.

use std::collections::BTreeSet;

use raftcheck_system::{CoverageBits, Judgement, StepReport, Term, Violation};

use crate::Property::*;
use crate::budgets::{self, Budgets};
use crate::commits::Commit;
use crate::liveness::{split_votes, stability};
use crate::monitor::Leader;
use crate::safety::*;
use crate::{
    Change, Config, Entry, Event, EventKind, Expression, Facts, GOAL, Milestone, Monitor, Property,
    Roster, ServerSet, View, assumptions, common_prefix, indexed, witnesses,
};

#[derive(Clone, Debug)]
pub struct Judge {
    pub roster: Roster,
    pub properties: BTreeSet<Property>,
    pub budgets: Budgets,
    /// Milestones to reach in this order, if a run that does so is what is sought.
    pub goal: Vec<Milestone>,
    pub invariants: Vec<Expression>,
    pub transitions: Vec<Expression>,
    /// An expression to make true, if a run that does so is what is sought.
    pub sought: Option<Expression>,
}

impl Judge {
    pub fn report(&self, change: &Change) -> StepReport<Vec<Event>> {
        let marks = change.marks(&self.roster);
        let sought: CoverageBits = self
            .goal
            .iter()
            .fold(0, |sought, milestone| sought | milestone.mark());
        let reached = (marks & sought != 0).then_some(EventKind::Reached(marks & sought));
        let kinds = change
            .events(&self.roster)
            .into_iter()
            .chain(self.rare_events(change))
            .chain(reached);
        let events: Vec<Event> = kinds
            .map(|kind| Event {
                server: change.server,
                term: change.after.term,
                kind,
            })
            .collect();
        StepReport {
            event: (!events.is_empty()).then_some(events),
            coverage: marks,
        }
    }

    /// The events that only one property reads. Most steps have one, and a step with an event costs more.
    fn rare_events(&self, change: &Change) -> Vec<EventKind> {
        let mut kinds = Vec::new();
        if self.checks(&[MinorityStaysSilent]) {
            kinds.extend(
                minority::events(&self.roster, change)
                    .into_iter()
                    .map(EventKind::Partitioned),
            );
        }
        if self.roster.clocks_are_bounded && change.cause.is_tick() {
            kinds.push(EventKind::Ticked);
        }
        if self.checks(&[SplitVotesEnd]) {
            kinds.extend(split_votes::event(change));
        }
        if self.checks(&[LeaderStability]) && change.server.index() < self.roster.servers {
            kinds.extend(stability::events(change).into_iter().map(EventKind::Tenure));
        }
        if self.checks(&[Transitions]) && change.server.index() < self.roster.servers {
            kinds.extend(transitions::event(&self.transitions, change));
        }
        kinds
    }

    pub fn observe(&self, monitor: &Monitor, events: &[Event]) -> Judgement<Monitor> {
        if events
            .iter()
            .any(|event| assumptions::rule_out(&self.roster, monitor, event))
        {
            return Judgement::Vetoed;
        }
        let mut next = monitor.clone();
        let passed = || {
            events
                .iter()
                .find_map(|event| self.budgets.passed_by(monitor, event))
        };
        next.overrun = monitor.overrun.or_else(passed);
        for event in events {
            let event = &*witnesses::with_data(&self.roster, &next.committed, event);
            let judged = self
                .properties_under(&next)
                .try_for_each(|property| self.judge(property, &next, event));
            if let Err(violation) = judged {
                return Judgement::Violated(budgets::noting(next.overrun, violation));
            }
            self.record(&mut next, event);
        }
        if !next.is_within_bounds() {
            return Judgement::OverBudget(next);
        }
        if !self.goal.is_empty() && usize::from(next.reached) == self.goal.len() {
            return Judgement::Violated(goal_reached());
        }
        Judgement::Allowed(next)
    }

    /// The properties that are judged after the history in `monitor`.
    fn properties_under(&self, monitor: &Monitor) -> impl Iterator<Item = Property> {
        let is_within_bounds = monitor.is_within_bounds();
        self.properties
            .iter()
            .copied()
            .filter(move |property| is_within_bounds || property.is_safety())
    }

    pub fn facts(&self, view: View) -> Facts {
        let seen = self
            .expressions()
            .map(|expression| expression.see(&view))
            .collect();
        if !self.checks(&[LogMatching, CommittedOnQuorum, OneChangeAtATime]) {
            return Facts {
                seen,
                ..Facts::default()
            };
        }
        Facts {
            flushed: view.flushed.filter(|flushed| *flushed != view.log),
            log: view.log,
            wipes: view.wipes,
            repairing: view.repairing,
            seen,
        }
    }

    /// The `facts` of a server's memory, and those of its disk if a property reads them. None reads both.
    pub fn aspects(&self, facts: Facts) -> Vec<Facts> {
        let on_disk = self.checks(&[CommittedOnQuorum]).then(|| Facts {
            log: facts.flushed.as_ref().unwrap_or(&facts.log).clone(),
            wipes: facts.wipes,
            repairing: facts.repairing,
            ..Facts::default()
        });
        let in_memory = Facts {
            flushed: None,
            ..facts
        };
        [in_memory].into_iter().chain(on_disk).collect()
    }

    /// The expressions that this judge evaluates, on states or on steps.
    pub fn questions(&self) -> impl Iterator<Item = &Expression> {
        let transitions = self.transitions.iter();
        self.expressions()
            .chain(transitions.filter(|_| self.checks(&[Transitions])))
    }

    /// The expressions that this judge evaluates on states.
    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let invariants = self
            .invariants
            .iter()
            .filter(|_| self.checks(&[Invariants]));
        invariants.chain(&self.sought)
    }

    pub fn invariant(&self, history: &Monitor, facts: &[&Facts]) -> Result<(), Violation> {
        let commits = &history.committed;
        let roster = &self.roster;
        let actors = facts;
        let facts = &facts[..self.roster.servers];
        let logs: Vec<Vec<Entry>> = facts
            .iter()
            .map(|facts| commits.see_through(&facts.log))
            .collect();
        let value = |place: usize, expression: &Expression| {
            expression.evaluate(actors.iter().map(|facts| &facts.seen[place]))
        };
        let judged = self
            .properties_under(history)
            .try_for_each(|property| match property {
                LogMatching => log_matching::check(roster, &logs),
                CommittedOnQuorum => committed_on_quorum::check(roster, commits, facts, &logs),
                OneChangeAtATime => one_change_at_a_time::check(roster, commits, &logs),
                Invariants => {
                    self.invariants
                        .iter()
                        .enumerate()
                        .try_for_each(|(place, invariant)| {
                            invariants::check(invariant, value(place, invariant))
                        })
                }
                _ => Ok(()),
            });
        judged.map_err(|violation| budgets::noting(history.overrun, violation))?;
        let is_reached = |sought| {
            history.is_within_bounds() && value(self.expressions().count() - 1, sought) == Ok(true)
        };
        if self.sought.as_ref().is_some_and(is_reached) {
            Err(goal_reached())
        } else {
            Ok(())
        }
    }

    fn judge(&self, property: Property, monitor: &Monitor, event: &Event) -> Result<(), Violation> {
        let roster = &self.roster;
        match property {
            ElectionSafety => election_safety::check(roster, monitor, event),
            LeaderCompleteness => leader_completeness::check(roster, monitor, event),
            StateMachineSafety => state_machine_safety::check(roster, monitor, event),
            LeaderAppendOnly => leader_append_only::check(roster, event),
            Monotonicity => monotonicity::check(roster, event),
            OnlyVotersCount => only_voters_count::check(roster, event),
            SnapshotIntegrity => snapshot_integrity::check(roster, monitor, event),
            OneClusterDecides => forced_shrink::one_cluster_decides(roster, monitor, event),
            HistoriesStayApart => forced_shrink::histories_stay_apart(roster, event),
            Linearizability => linearizability::check(roster, monitor, event),
            CommittedReads => committed_reads::check(roster, monitor, event),
            AtMostOnce => at_most_once::check(roster, monitor, event),
            Validity => validity::check(roster, monitor, event),
            MinorityStaysSilent => minority::check(roster, monitor, event),
            SplitVotesEnd => split_votes::check(roster, monitor, event),
            LeaderStability => stability::check(roster, monitor, event),
            Transitions => transitions::check(roster, &self.transitions, event),
            NoPanic => match &event.kind {
                EventKind::ViewPanicked(words) => Err(NoPanic.broken(
                    format!("The view panicked: {words}"),
                    [(event.server, None)],
                )),
                _ => Ok(()),
            },
            LogMatching | CommittedOnQuorum | OneChangeAtATime | Invariants | Progress => Ok(()),
        }
    }

    fn record(&self, monitor: &mut Monitor, event: &Event) {
        let Event {
            server,
            term,
            ref kind,
        } = *event;
        if self.checks(&[LeaderStability]) {
            monitor
                .tenure
                .get_or_insert_default()
                .record(&self.roster, event);
        }
        if self.checks(&[Linearizability]) {
            monitor.history.record(kind);
        }
        match *kind {
            EventKind::Stood if self.budgets.candidates.is_some() => {
                let stood = monitor.candidates.entry(term).or_default();
                *stood = *stood | ServerSet::of(server);
            }
            EventKind::Leads { ref log, wipes }
                if self.checks(&[ElectionSafety, LeaderCompleteness]) =>
            {
                let log = if self.checks(&[LeaderCompleteness]) {
                    monitor.committed.see_through(log)
                } else {
                    Vec::new()
                };
                let held = monitor
                    .leaders
                    .entry(Leader {
                        term,
                        server,
                        wipes,
                    })
                    .or_insert_with(|| log.clone());
                held.truncate(common_prefix(held, &log).count());
            }
            EventKind::Committed {
                ref log, config, ..
            } if self.reads_commits() => {
                let commit = Commit {
                    term: if self.checks(&[LeaderCompleteness, CommittedOnQuorum]) {
                        term
                    } else {
                        Term::ZERO
                    },
                    config: if self.checks(&[CommittedOnQuorum]) {
                        config
                    } else {
                        Config::default()
                    },
                };
                for (index, entry) in indexed(&monitor.committed.see_through(log)) {
                    let first = monitor
                        .committed
                        .entries
                        .entry((index, *entry))
                        .or_insert(commit);
                    if commit.term < first.term {
                        *first = commit;
                    }
                }
            }
            EventKind::Partitioned(ref act) => minority::record(monitor, act),
            EventKind::Voted(_) => drop(
                monitor
                    .ballots
                    .get_or_insert_default()
                    .cast(&self.roster, event),
            ),
            EventKind::Wiped => monitor.wipes += 1,
            EventKind::LostTail => monitor.lost_tails += 1,
            EventKind::Forced => monitor.forced = true,
            EventKind::Invoked(request) => drop(monitor.invoked.insert(request)),
            EventKind::TookEffect(effect) => drop(monitor.effects.insert(effect)),
            EventKind::LeaseBegan(lease) => drop(monitor.leases.insert(lease)),
            EventKind::LeaseEnded(lease) => drop(monitor.leases.remove(&lease)),
            EventKind::Ticked => {
                let ahead = monitor.ahead | crate::ServerSet::of(event.server);
                // A server that is lost has no clock to wait for.
                let is_behind = |id| !ahead.contains(id) && self.roster.reach(id).contains(id);
                monitor.ahead = match self.roster.all().iter().any(is_behind) {
                    true => ahead,
                    false => Default::default(),
                };
            }
            EventKind::Reached(marks) => {
                let next = self.goal.get(usize::from(monitor.reached));
                monitor.reached +=
                    u8::from(next.is_some_and(|milestone| marks & milestone.mark() != 0));
            }
            _ => {}
        }
    }

    fn reads_commits(&self) -> bool {
        let always = [
            LeaderCompleteness,
            StateMachineSafety,
            CommittedOnQuorum,
            OneChangeAtATime,
            SnapshotIntegrity,
        ];
        self.checks(&always)
            || self.checks(&[OneClusterDecides, CommittedReads, AtMostOnce])
            || self.roster.snapshots && self.checks(&[LogMatching, Progress])
    }

    pub fn checks(&self, any: &[Property]) -> bool {
        any.iter()
            .any(|property| self.properties.contains(property))
    }
}

fn goal_reached() -> Violation {
    Violation {
        property: GOAL.to_owned(),
        detail: String::new(),
        blame: Vec::new(),
    }
}
