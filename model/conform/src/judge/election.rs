//! Terms, votes and elections (§5.1, §5.2, §5.4.1).

use raftcheck_properties::{Milestone, and_list};

use super::history::{Ballot, Candidacy};
use super::turn::{Awaited, CAUSE_UNRECORDED, FORGOTTEN, Halt, MEMBERS_UNKNOWN, NO_START, Turn};
use crate::{Index, Name, Role, Rule, Term};

const NO_VOTE_RECEIPTS: &str =
    "there are no got-vote events, so a quorum voted, but perhaps only after the election";

impl Turn<'_> {
    /// While a server runs, its term never goes back.
    pub fn change_role(&mut self, role: Role, term: Term) -> Result<(), Halt> {
        self.require(Rule::Monotonicity, term >= self.server.term, |turn| {
            let deed = format!("goes back from term {} to term {term}", turn.server.term);
            (deed, vec![turn.server.latest.role.clone()])
        })?;
        self.server.assume(role, term, self.step);
        Ok(())
    }

    /// A server that acts in a higher term has become a follower in it.
    pub fn catch_up_with(&mut self, term: Term) {
        if term > self.server.term {
            self.server.assume(Role::Follower, term, self.step);
        }
    }

    pub fn on_stand(&mut self, term: Term) -> Result<(), Halt> {
        self.change_role(Role::Candidate, term)?;
        self.require_vote_is_free(term, self.name)?;
        self.cast(term, self.name, false);
        let candidacy = Candidacy {
            step: self.step.clone(),
            last: self.last_entry(),
            log_step: self.server.latest.log.clone(),
        };
        let candidacies = &mut self.history.term_mut(term).candidacies;
        let has_rival = (candidacies.iter()).any(|rival| rival.step.server != *self.name);
        candidacies.push(candidacy);
        self.reaches(Milestone::SplitVote, has_rival);
        Ok(())
    }

    /// `claimed` is the candidate's last entry as its request gave it.
    pub fn on_vote(
        &mut self,
        term: Term,
        candidate: &Name,
        claimed: Option<(Term, Index)>,
        queued: bool,
    ) -> Result<(), Halt> {
        self.require_vote_is_free(term, candidate)?;
        // A vote may be repeated, or leave a queue, after the voter's log has moved on.
        let is_new = self.own_ballots(term).next().is_none();
        if is_new && !queued && self.server.began.is_none() {
            self.findings.unjudged(Rule::VoteForUpToDate, NO_START);
        } else if is_new && candidate != self.name {
            self.require_up_to_date(term, candidate, claimed)?;
        }
        self.catch_up_with(term);
        self.cast(term, candidate, !queued);
        Ok(())
    }

    /// Any two quorums share a voter, so with one vote each at most one candidate wins.
    fn require_vote_is_free(&mut self, term: Term, candidate: &Name) -> Result<(), Halt> {
        let other = self
            .own_ballots(term)
            .find(|ballot| ballot.candidate != *candidate)
            .map(|ballot| (ballot.candidate.clone(), ballot.step.clone()));
        if self.history.has_forgotten(term) {
            self.findings.unjudged(Rule::OneVoteATerm, FORGOTTEN);
        } else if self.server.role.is_none() {
            self.findings.unjudged(Rule::OneVoteATerm, NO_START);
        }
        self.require(Rule::OneVoteATerm, other.is_none(), |_| {
            let (first, step) = other.expect("there is another vote");
            let deed = format!("votes for {candidate} in term {term}, having voted for {first}");
            (deed, vec![Some(step)])
        })
    }

    /// Every quorum has a voter that holds each committed entry. It must refuse a log that ends in an
    /// earlier term, or earlier in the same term, so that the winner holds them all.
    fn require_up_to_date(
        &mut self,
        term: Term,
        candidate: &Name,
        claimed: Option<(Term, Index)>,
    ) -> Result<(), Halt> {
        let rule = Rule::VoteForUpToDate;
        let own = self.last_entry();
        let record = self.history.terms.get(&term);
        // A candidate that crashes before its term is on disk may stand for it again, with another log.
        let stood = (record.iter().flat_map(|record| &record.candidacies))
            .filter(|candidacy| candidacy.step.server == *candidate)
            .max_by_key(|candidacy| (candidacy.last.is_none(), candidacy.last));
        let actual = stood.and_then(|candidacy| candidacy.last);
        let candidate_log = stood.and_then(|candidacy| candidacy.log_step.clone());
        let has_stood = stood.is_some();
        self.causes.extend(stood.map(|stood| stood.step.clone()));
        let behind = |turn: &Self, last: Option<(Term, Index)>| {
            let [(its_term, its_index), (own_term, own_index)] =
                [last, own].map(Option::unwrap_or_default);
            let deed = format!(
                "votes for {candidate}, whose log ends at index {its_index} (term {its_term}), though \
                 its own ends at index {own_index} (term {own_term})"
            );
            (
                deed,
                vec![candidate_log.clone(), turn.server.latest.log.clone()],
            )
        };
        let is_enough = |last: Option<(Term, Index)>| Some(last? >= own?);

        if claimed.is_some() {
            self.require(rule, is_enough(claimed), |turn| behind(turn, claimed))?;
        }
        let awaited = Awaited {
            is_contradicted: has_stood,
            ..Awaited::new(Some(candidate.clone()), term, 0)
        };
        match is_enough(actual) {
            Some(false) => self.lacks_cause(rule, awaited, |turn| behind(turn, actual)),
            _ if !has_stood => self.lacks_cause(rule, awaited, |_| {
                let deed = format!("votes for {candidate}, which never stood for term {term}");
                (deed, Vec::new())
            }),
            None if claimed.is_some() => Ok(()),
            is_kept => self.require(rule, is_kept, |turn| behind(turn, actual)),
        }
    }

    pub fn on_got_vote(&mut self, term: Term, voter: &Name) -> Result<(), Halt> {
        self.server.has_receipts = true;
        let counts = self.server.role == Some(Role::Candidate) && term == self.server.term;
        if !counts || voter == self.name {
            return Ok(());
        }
        let ballots = &mut self.history.term_mut(term).ballots;
        let is_it =
            |ballot: &&mut Ballot| ballot.step.server == *voter && ballot.candidate == *self.name;
        if let Some(ballot) = ballots.iter_mut().rfind(is_it) {
            ballot.receipt.get_or_insert_with(|| self.step.clone());
            self.causes.push(ballot.step.clone());
        } else {
            let awaited = Awaited::new(Some(voter.clone()), term, 0);
            self.lacks_cause(Rule::ElectedByQuorum, awaited, |turn| {
                let deed = format!("counts a vote for term {term} that {voter} never gave it");
                (deed, vec![turn.server.latest.role.clone()])
            })?;
        }
        self.server.votes.insert(voter.clone(), self.step.clone());
        Ok(())
    }

    pub fn on_lead(&mut self, term: Term) -> Result<(), Halt> {
        self.require_election_quorum(term)?;
        self.change_role(Role::Leader, term)?;
        self.require_config_from_log()?;
        self.take_office()?;
        self.reaches(Milestone::LeaderElected, true);
        let last_term = self.own_term_at(self.server.log.last()).unwrap_or(0);
        let follows_another = last_term < term && self.history.led(last_term).is_some();
        self.reaches(Milestone::LeaderChange, follows_another);
        Ok(())
    }

    /// A leader needs the votes of a quorum of the configuration that it goes by, given in its own term.
    fn require_election_quorum(&mut self, term: Term) -> Result<(), Halt> {
        let rule = Rule::ElectedByQuorum;
        let Some(members) = self.server.members.clone() else {
            self.findings.unjudged(rule, MEMBERS_UNKNOWN);
            return Ok(());
        };
        let mut votes = self.server.votes.clone();
        if term != self.server.term {
            votes.clear();
        }
        if !self.server.has_receipts {
            let ballots = self.history.term_mut(term).ballots.iter();
            let for_it = ballots.filter(|ballot| ballot.candidate == *self.name);
            votes.extend(for_it.map(|ballot| (ballot.step.server.clone(), ballot.step.clone())));
        }
        votes.remove(self.name);
        let stood = self.own_ballots(term).next();
        self.causes.extend(stood.map(|ballot| ballot.step.clone()));
        self.causes.extend(votes.values().cloned());

        let too_few = |turn: &Self| {
            let voters = and_list([turn.name].into_iter().chain(votes.keys()));
            let deed = format!(
                "becomes leader of term {term} with the votes of {voters}, which are no quorum of {members}"
            );
            (deed, vec![turn.server.latest.members.clone()])
        };
        let awaited = Awaited::new(None, term, 0);
        let wins = members.elects(|voter| voter == self.name || votes.contains_key(voter));
        if !wins && !self.server.has_receipts {
            self.lacks_cause(rule, awaited, too_few)?;
        } else if !wins && self.server.began_after(&awaited) && !self.stood_in_records(term) {
            self.findings.unjudged(rule, CAUSE_UNRECORDED);
        } else {
            self.require(rule, wins, too_few)?;
        }
        if !self.server.has_receipts && !votes.is_empty() {
            self.findings.unjudged(rule, NO_VOTE_RECEIPTS);
        }
        if wins && !members.elects(|voter| votes.contains_key(voter)) {
            self.require_vote_is_free(term, self.name)?;
            self.cast(term, self.name, true);
        }
        Ok(())
    }

    /// A term has one leader, elected once, and it holds all that earlier terms committed.
    pub fn take_office(&mut self) -> Result<(), Halt> {
        let term = self.server.term;
        if self.history.has_forgotten(term) {
            self.findings.unjudged(Rule::ElectionSafety, FORGOTTEN);
        }
        let record = self.history.term_mut(term);
        let rival = record.leader.replace(self.step.clone());
        record.log = self.server.log.clone();
        record.log_is_open = !self.server.end_is_known;
        self.require(Rule::ElectionSafety, rival.is_none(), |turn| {
            let deed = match rival.as_ref().filter(|rival| rival.server != *turn.name) {
                Some(rival) => format!(
                    "and {} were both elected leader of term {term}",
                    rival.server
                ),
                None => format!("becomes leader of term {term} for the second time"),
            };
            (deed, vec![rival])
        })?;

        let earlier = self.history.commits.range(..term).next_back();
        let Some(commit) = earlier.map(|(_, commit)| commit.clone()) else {
            return Ok(());
        };
        let holds = self
            .holds_committed(&self.server.log, commit.index)
            .filter(|_| self.server.end_is_known);
        self.require(Rule::LeaderCompleteness, holds, |turn| {
            let deed = format!(
                "was elected leader of term {term} without the entry at index {}, which term {} committed",
                commit.index, commit.term
            );
            (deed, vec![Some(commit.step), turn.server.latest.log.clone()])
        })
    }

    /// Records the server's vote.
    pub fn cast(&mut self, term: Term, candidate: &Name, is_sent: bool) {
        if term == self.server.term {
            self.server.vote = Some(candidate.clone());
        }
        let ballots = &mut self.history.term_mut(term).ballots;
        let is_same = |ballot: &&mut Ballot| {
            ballot.step.server == *self.name && ballot.candidate == *candidate && !ballot.is_void
        };
        match ballots.iter_mut().find(is_same) {
            Some(ballot) => {
                ballot.is_sent |= is_sent;
                ballot.lost_in = None;
            }
            None => ballots.push(Ballot {
                step: self.step.clone(),
                candidate: candidate.clone(),
                is_sent,
                is_void: false,
                receipt: None,
                lost_in: None,
            }),
        }
    }

    fn stood_in_records(&self, term: Term) -> bool {
        let record = self.history.terms.get(&term);
        (record.iter().flat_map(|record| &record.candidacies))
            .any(|candidacy| candidacy.step.server == *self.name)
    }

    /// The votes in `term` that still bind the server.
    fn own_ballots(&self, term: Term) -> impl Iterator<Item = &Ballot> {
        let record = self.history.terms.get(&term);
        (record.into_iter().flat_map(|record| &record.ballots)).filter(|ballot| {
            ballot.step.server == *self.name && !ballot.is_void && ballot.lost_in.is_none()
        })
    }

    /// The term and index of the server's last entry, if they are known.
    fn last_entry(&self) -> Option<(Term, Index)> {
        let last = self.server.log.last();
        let term = self.own_term_at(last).filter(|_| self.server.end_is_known);
        Some((term?, last))
    }
}
