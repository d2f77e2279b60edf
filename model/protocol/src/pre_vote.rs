//! Two defences against a server that would disrupt a working cluster. Pre-vote (thesis §9.6) keeps
//! it from raising its term unless it could win. Stickiness (§6) keeps the others from heeding it.

use raftcheck_system::{ServerId, Term};

use crate::{Body, Message, Position, Role, Tally, Turn};

impl Turn<'_> {
    /// Asking changes neither the term nor the vote.
    pub(crate) fn ask_pre_votes(&mut self, term: Term) {
        self.heard_leader = false;
        self.role = Role::PreCandidate {
            term,
            votes: Tally::new(),
        };
        self.ask_voters(&Body::RequestPreVote {
            term,
            last: self.log.last(),
        });
        self.on_pre_vote(self.id, term);
    }

    pub(crate) fn on_request_pre_vote(&mut self, candidate: ServerId, term: Term, last: Position) {
        if self.approves_of(last) {
            self.send(candidate, Body::PreVote { term });
        }
    }

    pub(crate) fn on_pre_vote(&mut self, voter: ServerId, for_term: Term) {
        let Role::PreCandidate { term, ref votes } = self.role else {
            return;
        };
        if for_term == term {
            match self.tally(votes, voter) {
                Some(votes) => self.role = Role::PreCandidate { term, votes },
                None => self.campaign(term),
            }
        }
    }

    /// While it believes that there is a leader, it ignores a candidate, and the candidate's term too.
    pub(crate) fn stands_by_leader(&self, message: &Message) -> bool {
        let (term, is_loyal) = match message.body {
            Body::RequestVote { urged: false, .. } => (message.term, self.options.sticky_leader),
            Body::RequestPreVote { term, .. } => (term, self.options.pre_voters_stand_by_leader()),
            _ => return false,
        };
        let has_leader = is_loyal && (self.heard_leader || self.is_leader());
        has_leader && term > self.term || !self.promises.is_empty()
    }
}
