//! What `leader-stability` remembers of the latest leader, and of who stands by it.

use raftcheck_system::{ServerId, Term, rename_fields};

use crate::event::TenureEvent;
use crate::{Config, Event, EventKind, Roster, ServerSet};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tenure {
    /// The highest term for which a server has stood.
    contested: Term,
    /// The highest term from which a server has been granted a pre-vote.
    encouraged: Option<Term>,
    /// The reign of the leader of the highest term that has had one.
    pub reign: Option<Reign>,
}

rename_fields!(Tenure: contested, encouraged, reign);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reign {
    pub leader: ServerId,
    pub term: Term,
    config: Config,
    /// The servers that have heard from the leader and stand by it, the leader too.
    loyal: ServerSet,
    pub is_settled: bool,
}

rename_fields!(Reign: leader, term, config, loyal);

impl Reign {
    /// The leader, and the members that it can reach.
    pub fn backing(&self, roster: &Roster) -> ServerSet {
        self.config.members() & roster.reach(self.leader) | ServerSet::of(self.leader)
    }
}

impl Tenure {
    pub fn record(
        &mut self,
        roster: &Roster,
        &Event {
            server,
            term,
            ref kind,
        }: &Event,
    ) {
        // A client's id may not fit in a set of servers.
        let itself: ServerSet = roster.all().iter().filter(|&id| id == server).collect();
        match (kind, &mut self.reign) {
            (EventKind::Stood, _) => self.contested = self.contested.max(term),
            (EventKind::Tenure(TenureEvent::GrantedPreVote(from)), _) => {
                self.encouraged = self.encouraged.max(Some(*from))
            }
            (EventKind::Tenure(TenureEvent::Leads(config)), Some(reign)) if reign.term == term => {
                reign.config = *config
            }
            (&EventKind::Tenure(TenureEvent::Leads(config)), _) if term >= self.contested => {
                self.reign = Some(Reign {
                    leader: server,
                    term,
                    config,
                    loyal: itself,
                    is_settled: false,
                });
            }
            (EventKind::Tenure(TenureEvent::Heard(leader)), Some(reign))
                if (*leader, term) == (reign.leader, reign.term) =>
            {
                reign.loyal = reign.loyal | itself;
            }
            (
                EventKind::Tenure(TenureEvent::Lapsed | TenureEvent::DrawnIntoTerm(_)),
                Some(reign),
            ) if server == reign.leader => self.reign = None,
            (
                EventKind::Tenure(TenureEvent::Lapsed | TenureEvent::DrawnIntoTerm(_)),
                Some(reign),
            ) => reign.loyal = reign.loyal - itself,
            _ => {}
        }
        if let Some(reign) = &mut self.reign {
            let is_unchallenged =
                self.contested <= reign.term && self.encouraged < Some(reign.term);
            let backing = reign.backing(roster);
            let is_backed =
                (backing - reign.loyal).is_empty() && roster.can_commit(&reign.config, backing);
            reign.is_settled = is_backed && (reign.is_settled || is_unchallenged);
        }
    }
}
