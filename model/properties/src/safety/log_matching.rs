//! Log matching: two logs with an entry of the same index and term are the same up to that index.

use itertools::Itertools;
use raftcheck_system::{ServerId, Violation};

use crate::{Entry, Property, Roster, common_prefix, indexed};

pub fn check(roster: &Roster, logs: &[Vec<Entry>]) -> Result<(), Violation> {
    for [a, b] in ServerId::all(logs.len()).array_combinations() {
        // A witness is compared with another by what it keeps.
        let shared = |&entry: &Entry| roster.kept_by(a, roster.kept_by(b, entry));
        let [first, second] = &[a, b].map(|id| logs[id.index()].iter().map(shared).collect_vec());
        let same_to = common_prefix(first, second);
        let mut beyond = indexed(first).zip(second).skip(same_to.count());
        if let Some(((index, entry), _)) = beyond.find(|((_, own), other)| own.term == other.term) {
            let names = roster.list([a, b]);
            let differs = same_to + 1;
            let detail = format!(
                "{names} both have an entry of term {} at index {index}, but their logs differ at index {differs}.",
                entry.term
            );
            return Err(
                Property::LogMatching.broken(detail, [(a, Some(differs)), (b, Some(differs))])
            );
        }
    }
    Ok(())
}
