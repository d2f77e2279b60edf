//! Split votes end: it does not happen twice that every voter has voted in a term and nobody can win it.
//! A term with no leader changes no log, so what can happen twice can happen for ever.

use itertools::Itertools;
use raftcheck_system::Violation;

use crate::{Change, Event, EventKind, Monitor, Property, Roster};

pub fn event(Change { before, after, .. }: &Change) -> Option<EventKind> {
    let is_new = (before.term, before.voted_for) != (after.term, after.voted_for);
    after.voted_for.filter(|_| is_new).map(EventKind::Voted)
}

pub fn check(roster: &Roster, monitor: &Monitor, event: &Event) -> Result<(), Violation> {
    let earlier = monitor.ballots.as_ref().filter(|ballots| ballots.has_split);
    let Some(camps) = earlier.and_then(|ballots| ballots.clone().cast(roster, event)) else {
        return Ok(());
    };
    let words = camps
        .iter()
        .map(|&(chosen, camp)| format!("{} for {}", roster.set(camp), roster.name(chosen)));
    let detail = format!(
        "The votes split again in term {}, so nobody can win it: {}.",
        event.term,
        words.format(", ")
    );
    Err(Property::SplitVotesEnd.broken(detail, camps.iter().map(|&(chosen, _)| (chosen, None))))
}
