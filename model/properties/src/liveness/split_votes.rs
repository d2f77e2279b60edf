//! Split votes end: it does not happen twice that every voter has voted in a term and nobody can win it.
//! A term with no leader changes no log, so what can happen twice can happen for ever.

use itertools::Itertools;
use raftcheck_system::{ServerId, Term, Violation, rename_fields};

use crate::{Change, Cluster, Event, EventKind, Monitor, Property, ServerSet};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Ballots {
    /// The candidate that each voter chose in each open term.
    votes: std::collections::BTreeMap<(Term, ServerId), ServerId>,
    has_split: bool,
}

rename_fields!(Ballots: votes);

impl Ballots {
    pub fn closed(&self) -> Self {
        Self { has_split: self.has_split, ..Self::default() }
    }

    /// Adds a vote. If that splits its term, gives each candidate with its voters.
    pub fn cast(&mut self, cluster: &Cluster, event: &Event) -> Option<Vec<(ServerId, ServerSet)>> {
        let Event { server, term, kind: EventKind::Voted(chosen) } = *event else { return None };
        if self.votes.insert((term, server), chosen).is_some() {
            return None;
        }
        let votes = self.votes.iter().filter(|((of, _), _)| *of == term);
        let camps = votes
            .map(|(&(_, voter), &chosen)| (chosen, voter))
            .into_grouping_map()
            .collect::<ServerSet>();
        let undecided = camps.values().fold(cluster.initial.voters, |left, &camp| left - camp);
        let is_split = undecided.is_empty()
            && !camps.values().any(|&camp| cluster.can_elect(&cluster.initial, camp));
        self.has_split |= is_split;
        is_split.then(|| camps.into_iter().sorted().collect())
    }
}

pub fn event(Change { before, after, .. }: &Change) -> Option<EventKind> {
    let is_new = (before.term, before.voted_for) != (after.term, after.voted_for);
    after.voted_for.filter(|_| is_new).map(EventKind::Voted)
}

pub fn check(cluster: &Cluster, monitor: &Monitor, event: &Event) -> Result<(), Violation> {
    let earlier = monitor.ballots.as_ref().filter(|ballots| ballots.has_split);
    let Some(camps) = earlier.and_then(|ballots| ballots.clone().cast(cluster, event)) else {
        return Ok(());
    };
    let words = camps
        .iter()
        .map(|&(chosen, camp)| format!("{} for {}", cluster.set(camp), cluster.name(chosen)));
    let detail = format!(
        "The votes split again in term {}, so nobody can win it: {}.",
        event.term,
        words.format(", ")
    );
    Err(Property::SplitVotesEnd.broken(detail, camps.iter().map(|&(chosen, _)| (chosen, None))))
}
