//! Leader election (§5.2), and the restriction on who may win (§5.4.1).

use raftcheck_properties::Config;
use raftcheck_system::{ServerId, Term};

use crate::{Body, LeaderState, Message, Position, Raft, Role, Server, Tally, Turn};

/// A message of an earlier term speaks of a vote or a leader that may since have been replaced.
/// A pre-vote is about a term to come, and may be asked for and given from any earlier one.
pub fn is_stale(server: &Server, message: &Message) -> bool {
    match message.body {
        Body::RequestPreVote { term, .. } | Body::PreVote { term } => term <= server.term,
        _ => message.term < server.term,
    }
}

/// One vote a term: any two quorums share a voter, so at most one candidate wins.
pub fn vote_is_free(server: &Server, candidate: ServerId) -> bool {
    server.voted_for.is_none_or(|chosen| chosen == candidate)
}

/// Every quorum has a voter that holds each committed entry. It refuses a log that ends in an earlier
/// term, or earlier in the same term, so the winner holds them all.
pub fn is_up_to_date(voter: &Server, candidate: Position) -> bool {
    candidate >= voter.log.last()
}

/// A voter counts once, however often the network repeats its reply.
pub fn count_vote(votes: &mut Tally, voter: ServerId) {
    votes.insert(voter, 1);
}

/// Any two quorums that elect share a voter.
pub fn elects(raft: &Raft, config: &Config, votes: &Tally) -> bool {
    (raft.rules.is_quorum)(config, raft.options.election_quorum, votes)
}

impl Raft {
    pub(crate) fn may_time_out(&self, id: ServerId, server: &Server) -> bool {
        !server.is_leader()
            && (server.promises.is_empty() || server.urged)
            && !server.repair.is_pending
            && (self.rules.may_lead)(self, id)
            && self.may_stand(id, server)
    }
}

impl Turn<'_> {
    pub(crate) fn on_election_timeout(&mut self, term: Term) {
        if self.options.pre_vote && !self.urged {
            self.ask_pre_votes(term)
        } else {
            self.campaign(term)
        }
    }

    pub fn campaign(&mut self, term: Term) {
        let urged = self.urged && self.options.voters_stand_by_leader();
        self.enter_term(term);
        self.voted_for = Some(self.id);
        self.role = Role::Candidate {
            votes: Tally::new(),
        };
        self.ask_voters(&Body::RequestVote {
            last: self.log.last(),
            urged,
        });
        self.count_own_vote();
    }

    /// Like any other vote, the candidate's own counts only once it is on disk.
    pub(crate) fn count_own_vote(&mut self) {
        let is_counted =
            matches!(&self.role, Role::Candidate { votes } if votes.contains_key(&self.id));
        if !is_counted && self.term_is_on_disk() {
            self.on_vote(self.id, true);
        }
    }

    pub fn on_request_vote(&mut self, candidate: ServerId, last: Position) {
        let granted = (self.rules.vote_is_free)(self, candidate) && self.approves_of(last);
        if granted {
            self.voted_for = Some(candidate);
        }
        self.send(candidate, Body::Vote { granted });
    }

    /// Whether a candidate whose log ends at `last` is fit to lead. A log in repair is nothing to judge by.
    pub(crate) fn approves_of(&self, last: Position) -> bool {
        !self.repair.is_pending && (self.rules.is_up_to_date)(self, last)
    }

    pub fn on_vote(&mut self, voter: ServerId, granted: bool) {
        let (Role::Candidate { votes }, true) = (&self.role, granted) else {
            return;
        };
        match self.tally(votes, voter) {
            Some(votes) => self.role = Role::Candidate { votes },
            None => self.become_leader(),
        }
    }

    /// The `votes` with one more, or `None` if that wins.
    pub(crate) fn tally(&self, votes: &Tally, voter: ServerId) -> Option<Tally> {
        let config = self.config();
        let mut votes = votes.clone();
        if config.all_voters().contains(voter) {
            (self.rules.count_vote)(&mut votes, voter);
        }
        let wins = (self.rules.elects)(self.raft, &config, &votes);
        (!wins).then_some(votes)
    }

    fn become_leader(&mut self) {
        self.role = Role::Leader(LeaderState::default());
        self.track_members();
        self.lead();
    }
}
