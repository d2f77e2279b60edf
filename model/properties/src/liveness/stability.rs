//! Leader stability: nothing draws a settled leader, or a member that it reaches, into a higher term.
//!
//! A leader settles when the members that it can reach are a quorum and have all heard from it, if by
//! then nobody has stood for a higher term or been granted a pre-vote for one. It stays settled until
//! one of them times out, crashes or gives up. So only a server that is cut off from it, or removed,
//! can break this.

use raftcheck_system::Violation;

use crate::event::TenureEvent;
use crate::{Change, Event, EventKind, Monitor, Property, Roster, What};

pub fn events(change: &Change) -> Vec<TenureEvent> {
    let Change {
        cause,
        before,
        after,
        ..
    } = change;
    let lapses = change.restarts()
        || matches!(
            cause.what,
            What::ElectionTimeout | What::ForgetLeader | What::Transfer { .. }
        )
        || change.acts_as_leader() && !after.leads();
    let hears = matches!(
        cause.what,
        What::Append { .. } | What::InstallSnapshot { .. } | What::SnapshotChunk { .. }
    ) && cause.term == Some(after.term);
    let presides = change.is_elected() || after.leads() && before.config != after.config;
    let events = [
        cause
            .from
            .filter(|_| after.term > before.term)
            .map(TenureEvent::DrawnIntoTerm),
        cause
            .term
            .filter(|_| {
                cause.what == What::PreVoteRequest
                    && change.sends(|sent| sent == What::PreVoteReply)
            })
            .map(TenureEvent::GrantedPreVote),
        cause.from.filter(|_| hears).map(TenureEvent::Heard),
        lapses.then_some(TenureEvent::Lapsed),
        presides.then_some(TenureEvent::Leads(after.config)),
    ];
    events.into_iter().flatten().collect()
}

pub fn check(roster: &Roster, monitor: &Monitor, event: &Event) -> Result<(), Violation> {
    let Event {
        server,
        term,
        kind: EventKind::Tenure(TenureEvent::DrawnIntoTerm(by)),
    } = *event
    else {
        return Ok(());
    };
    let Some(reign) = monitor.tenure.as_ref().and_then(|tenure| tenure.reign) else {
        return Ok(());
    };
    if !reign.is_settled || term <= reign.term || !reign.backing(roster).contains(server) {
        return Ok(());
    }
    let [leader, drawn, by_name] = [reign.leader, server, by].map(|id| roster.name(id));
    let loss = if server == reign.leader {
        "deposes it"
    } else {
        "will depose it"
    };
    let detail = format!(
        "{leader} was settled as leader of term {}, with {} behind it, yet {by_name} draws {drawn} into term {term}, which {loss}.",
        reign.term,
        roster.set(reign.backing(roster))
    );
    Err(Property::LeaderStability.broken(detail, [(reign.leader, None), (by, None)]))
}
