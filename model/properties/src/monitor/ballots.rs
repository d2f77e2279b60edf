//! What `split-votes-end` remembers of the votes.

use std::collections::BTreeMap;

use itertools::Itertools;
use raftcheck_system::{ServerId, Term, rename_fields};

use crate::{Event, EventKind, Roster, ServerSet};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Ballots {
    /// The candidate that each voter chose in each open term.
    votes: BTreeMap<(Term, ServerId), ServerId>,
    /// Whether the votes of some term have split.
    pub has_split: bool,
}

rename_fields!(Ballots: votes);

impl Ballots {
    pub fn closed(&self) -> Self {
        Self {
            has_split: self.has_split,
            ..Self::default()
        }
    }

    /// Adds a vote. If that splits its term, gives each candidate with its voters.
    pub fn cast(&mut self, roster: &Roster, event: &Event) -> Option<Vec<(ServerId, ServerSet)>> {
        let Event {
            server,
            term,
            kind: EventKind::Voted(chosen),
        } = *event
        else {
            return None;
        };
        if self.votes.insert((term, server), chosen).is_some() {
            return None;
        }
        let votes = self.votes.iter().filter(|((of, _), _)| *of == term);
        let camps = votes
            .map(|(&(_, voter), &chosen)| (chosen, voter))
            .into_grouping_map()
            .collect::<ServerSet>();
        let undecided = camps
            .values()
            .fold(roster.initial.voters, |left, &camp| left - camp);
        let is_split = undecided.is_empty()
            && !camps
                .values()
                .any(|&camp| roster.can_elect(&roster.initial, camp));
        self.has_split |= is_split;
        is_split.then(|| camps.into_iter().sorted().collect())
    }
}
