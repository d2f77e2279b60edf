//! Only voters count: no server wins or commits by the vote or the copy of a server, itself included,
//! that is no voter in its own configuration.

use raftcheck_system::Violation;

use crate::{Change, Event, EventKind, Property, Role, Roster, ServerSet, What};

/// The non-voters that are in a candidate's tally, or without which it would not have won or committed.
pub fn outsiders_counted(roster: &Roster, change: &Change) -> Option<ServerSet> {
    let Change {
        server,
        cause,
        before,
        after,
        ..
    } = change;
    let itself = ServerSet::of(*server);
    let (config, counted) = if after.role == Role::Candidate {
        (after.config, after.votes)
    } else if change.is_elected() {
        let earlier = if before.term == after.term {
            before.votes
        } else {
            ServerSet::EMPTY
        };
        let votes = earlier | itself | cause.from.into_iter().collect();
        (
            before.config,
            (!roster.can_elect(&before.config, votes)).then_some(votes)?,
        )
    } else if change.acts_as_leader() && after.commit > before.commit {
        let just_now = cause.from.filter(
            |_| matches!(cause.what, What::AppendAccepted { last } if last >= after.commit),
        );
        let earlier = before
            .matched
            .iter()
            .filter(|(_, matched)| *matched >= after.commit)
            .map(|(follower, _)| *follower);
        let config = change.committing_config(roster);
        let copies = itself | earlier.chain(just_now).collect();
        (
            config,
            (!roster.can_commit(&config, copies)).then_some(copies)?,
        )
    } else {
        return None;
    };
    Some(counted - config.all_voters()).filter(|outsiders| !outsiders.is_empty())
}

pub fn check(roster: &Roster, event: &Event) -> Result<(), Violation> {
    let EventKind::CountedOutsiders(outsiders) = event.kind else {
        return Ok(());
    };
    let name = roster.name(event.server);
    let counted = roster.list(outsiders.iter());
    let detail = format!(
        "{name} counted {counted} towards a quorum in term {}, though its own configuration gives {counted} no vote.",
        event.term
    );
    Err(Property::OnlyVotersCount.broken(
        detail,
        outsiders
            .iter()
            .chain([event.server])
            .map(|server| (server, None)),
    ))
}
