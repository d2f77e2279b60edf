//! Committed on a quorum: every election quorum of the configuration that committed an entry includes
//! a server that holds it durably. This fails at the step that loses an entry, before any election
//! shows the loss. A witness counts as a holder, but some holder must have the entry's data.

use itertools::Itertools;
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
            let Facts {
                flushed,
                wipes,
                repairing,
                ..
            } = facts[server.index()];
            let flushed = flushed.as_ref().map(|flushed| commits.see_through(flushed));
            let kept = |log: &[Entry]| {
                log.iter()
                    .map(|&entry| roster.kept_by(*server, entry))
                    .collect_vec()
            };
            // A member that has lost its disk or is in repair has no vote, so no quorum can do without the entry
            // through it.
            let is_out = *wipes > commit.config.generations.of(*server) || *repairing;
            let log = flushed.as_ref().unwrap_or(&logs[server.index()]);
            !is_out && !holds(&kept(log), index, &roster.kept_by(*server, entry))
        };
        let without: ServerSet = commit.config.all_voters().iter().filter(lacks).collect();
        let lacking = match roster.can_elect(&commit.config, without) {
            true => Some("a quorum that can elect a leader does not have it on disk"),
            false => (roster.all() - roster.witnesses)
                .iter()
                .all(|server| lacks(&server))
                .then_some("only witnesses have it on disk, and none of these"),
        };
        if let Some(lacking) = lacking {
            let detail = format!(
                "The entry at index {index} ({}) is committed, but {lacking}: {}.",
                roster.entry(&entry),
                roster.list(without.iter())
            );
            return Err(Property::CommittedOnQuorum
                .broken(detail, without.iter().map(|server| (server, Some(index)))));
        }
    }
    Ok(())
}
