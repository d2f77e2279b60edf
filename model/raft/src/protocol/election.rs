//! Leader election (§5.2), and the restriction on who may win (§5.4.1).

use raftcheck_properties::Index;
use raftcheck_system::{ServerId, Term};

use super::{Body, Message, Position, Progress, Role, Server, Tally, Turn};

/// A message of an earlier term speaks of a vote or a leader that may since have been replaced.
pub fn is_stale(server: &Server, message: &Message) -> bool {
    message.term < server.term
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

impl Turn<'_, '_> {
    pub(super) fn campaign(&mut self, term: Term) {
        self.enter_term(term);
        self.voted_for = Some(self.id);
        self.role = Role::Candidate { votes: Tally::new() };
        for peer in self.peers() {
            self.send(peer, Body::RequestVote { last: self.log.last() });
        }
        self.on_vote(self.id, true);
    }

    pub(super) fn on_request_vote(&mut self, candidate: ServerId, last: Position) {
        let rules = &self.raft.rules;
        let granted = (rules.vote_is_free)(self, candidate) && (rules.is_up_to_date)(self, last);
        if granted {
            self.voted_for = Some(candidate);
        }
        self.send(candidate, Body::Vote { granted });
    }

    pub(super) fn on_vote(&mut self, voter: ServerId, granted: bool) {
        let (Role::Candidate { votes }, true) = (&self.role, granted) else { return };
        let mut votes = votes.clone();
        (self.raft.rules.count_vote)(&mut votes, voter);
        if usize::from(votes.values().sum::<u8>()) >= self.raft.spec.cluster.election_quorum_size()
        {
            self.become_leader();
        } else {
            self.role = Role::Candidate { votes };
        }
    }

    fn become_leader(&mut self) {
        let unknown = Progress { next: self.first_to_send(), matched: Index::ZERO };
        self.role = Role::Leader {
            followers: self.peers().into_iter().map(|peer| (peer, unknown)).collect(),
        };
        self.advance_commit();
        self.replicate();
    }
}
