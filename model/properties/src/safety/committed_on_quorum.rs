//! Committed on a quorum: every election quorum of the configuration that committed an entry includes
//! a server that holds it durably. This fails at the step that loses an entry, before any election
//! shows the loss.

use raftcheck_system::{ServerId, Violation};

use crate::{Commits, Entry, Facts, Property, Roster, ServerSet, holds};

pub fn check(
    roster: &Roster,
    commits: &Commits,
    facts: &[&Facts],
    logs: &[Vec<Entry>],
) -> Result<(), Violation> {
    for (&(index, entry), commit) in &commits.entries {
        let lacks = |server: &ServerId| {
            let Facts { flushed, wipes, .. } = facts[server.index()];
            let flushed = flushed.as_ref().map(|flushed| commits.see_through(flushed));
            // A member that lost its disk votes no more, so no quorum can do without the entry through it.
            let is_gone = *wipes > commit.config.generations.of(*server);
            !is_gone
                && !holds(
                    flushed.as_ref().unwrap_or(&logs[server.index()]),
                    index,
                    &entry,
                )
        };
        let without: ServerSet = commit.config.all_voters().iter().filter(lacks).collect();
        if roster.can_elect(&commit.config, without) {
            let detail = format!(
                "The entry at index {index} ({}) is committed, but a quorum that can elect a leader does not have it on disk: {}.",
                roster.entry(&entry),
                roster.list(without.iter())
            );
            return Err(Property::CommittedOnQuorum
                .broken(detail, without.iter().map(|server| (server, Some(index)))));
        }
    }
    Ok(())
}
