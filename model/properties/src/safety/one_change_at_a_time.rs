//! One change at a time: no log has two configurations that no server has yet committed.

use itertools::Itertools;
use raftcheck_system::{ServerId, Violation};

use crate::{Commits, Entry, Property, Roster, indexed};

pub fn check(roster: &Roster, commits: &Commits, logs: &[Vec<Entry>]) -> Result<(), Violation> {
    for (server, log) in ServerId::all(logs.len()).zip(logs) {
        let mut open = indexed(log).filter(|&(index, entry)| {
            entry.config().is_some() && !commits.entries.contains_key(&(index, *entry))
        });
        if let Some([(first, _), (second, _)]) = open.next_array() {
            let detail = format!(
                "{} holds two configurations that are not committed, at indexes {first} and {second}.",
                roster.name(server)
            );
            return Err(Property::OneChangeAtATime
                .broken(detail, [(server, Some(first)), (server, Some(second))]));
        }
    }
    Ok(())
}
