//! Leader stability: nothing draws a settled leader, or a member that it reaches, into a higher term.
//!
//! A leader settles when the members that it can reach are a quorum and have all heard from it, if by
//! then nobody has stood for a higher term or been granted a pre-vote for one. It stays settled until
//! one of them times out, crashes or gives up. So only a server that is cut off from it, or removed,
//! can break this.

use raftcheck_system::{Rename, Renaming, ServerId, Term, Violation, rename_fields};

use crate::{Change, Cluster, Config, Event, EventKind, Monitor, Property, ServerSet, What};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Act {
    /// The server leads, and from now on under this configuration.
    Presides(Config),
    Heard(ServerId),
    /// The server timed out, crashed or gave up its office.
    Lapsed,
    /// The server granted a pre-vote to a server in this term.
    Encouraged(Term),
    /// This server's message took it into a higher term.
    Drawn(ServerId),
}

impl Rename for Act {
    fn rename(&mut self, to: Renaming<'_>) {
        match self {
            Self::Presides(config) => config.rename(to),
            Self::Heard(server) | Self::Drawn(server) => server.rename(to),
            Self::Encouraged(term) => term.rename(to),
            Self::Lapsed => {}
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tenure {
    /// The highest term for which a server has stood.
    contested: Term,
    /// The highest term from which a server has been granted a pre-vote.
    encouraged: Option<Term>,
    /// The reign of the leader of the highest term that has had one.
    reign: Option<Reign>,
}

rename_fields!(Tenure: contested, encouraged, reign);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Reign {
    leader: ServerId,
    term: Term,
    config: Config,
    /// The servers that have heard from the leader and stand by it, the leader too.
    loyal: ServerSet,
    is_settled: bool,
}

rename_fields!(Reign: leader, term, config, loyal);

impl Reign {
    /// The leader, and the members that it can reach.
    fn backing(&self, cluster: &Cluster) -> ServerSet {
        self.config.members() & cluster.reach(self.leader) | ServerSet::of(self.leader)
    }
}

pub fn acts(change: &Change) -> Vec<Act> {
    let Change { cause, before, after, .. } = change;
    let lapses = change.restarts()
        || matches!(cause.what, What::ElectionTimeout | What::ForgetLeader | What::Transfer { .. })
        || change.acts_as_leader() && !after.leads();
    let hears = matches!(cause.what, What::Append { .. } | What::InstallSnapshot { .. })
        && cause.term == Some(after.term);
    let presides = change.is_elected() || after.leads() && before.config != after.config;
    let acts = [
        cause.from.filter(|_| after.term > before.term).map(Act::Drawn),
        cause
            .term
            .filter(|_| {
                cause.what == What::PreVoteRequest
                    && change.sends(|sent| sent == What::PreVoteReply)
            })
            .map(Act::Encouraged),
        cause.from.filter(|_| hears).map(Act::Heard),
        lapses.then_some(Act::Lapsed),
        presides.then_some(Act::Presides(after.config)),
    ];
    acts.into_iter().flatten().collect()
}

impl Tenure {
    pub fn record(&mut self, cluster: &Cluster, &Event { server, term, ref kind }: &Event) {
        // A client's id may not fit in a set of servers.
        let itself: ServerSet = cluster.all().iter().filter(|&id| id == server).collect();
        match (kind, &mut self.reign) {
            (EventKind::Stood, _) => self.contested = self.contested.max(term),
            (EventKind::Tenure(Act::Encouraged(from)), _) => {
                self.encouraged = self.encouraged.max(Some(*from))
            }
            (EventKind::Tenure(Act::Presides(config)), Some(reign)) if reign.term == term => {
                reign.config = *config
            }
            (&EventKind::Tenure(Act::Presides(config)), _) if term >= self.contested => {
                self.reign =
                    Some(Reign { leader: server, term, config, loyal: itself, is_settled: false });
            }
            (EventKind::Tenure(Act::Heard(leader)), Some(reign))
                if (*leader, term) == (reign.leader, reign.term) =>
            {
                reign.loyal = reign.loyal | itself;
            }
            (EventKind::Tenure(Act::Lapsed | Act::Drawn(_)), Some(reign))
                if server == reign.leader =>
            {
                self.reign = None
            }
            (EventKind::Tenure(Act::Lapsed | Act::Drawn(_)), Some(reign)) => {
                reign.loyal = reign.loyal - itself
            }
            _ => {}
        }
        if let Some(reign) = &mut self.reign {
            let is_unchallenged =
                self.contested <= reign.term && self.encouraged < Some(reign.term);
            let backing = reign.backing(cluster);
            let is_backed =
                (backing - reign.loyal).is_empty() && cluster.can_commit(&reign.config, backing);
            reign.is_settled = is_backed && (reign.is_settled || is_unchallenged);
        }
    }
}

pub fn check(cluster: &Cluster, monitor: &Monitor, event: &Event) -> Result<(), Violation> {
    let Event { server, term, kind: EventKind::Tenure(Act::Drawn(by)) } = *event else {
        return Ok(());
    };
    let Some(reign) = monitor.tenure.as_ref().and_then(|tenure| tenure.reign) else {
        return Ok(());
    };
    if !reign.is_settled || term <= reign.term || !reign.backing(cluster).contains(server) {
        return Ok(());
    }
    let [leader, drawn, by_name] = [reign.leader, server, by].map(|id| cluster.name(id));
    let loss = if server == reign.leader { "deposes it" } else { "will depose it" };
    let detail = format!(
        "{leader} was settled as leader of term {}, with {} behind it, yet {by_name} draws {drawn} into term {term}, which {loss}.",
        reign.term,
        cluster.set(reign.backing(cluster))
    );
    Err(Property::LeaderStability.broken(detail, [(reign.leader, None), (by, None)]))
}
