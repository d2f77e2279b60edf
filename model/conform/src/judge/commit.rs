//! Commits (§5.3, §5.4.2).

use std::collections::BTreeMap;
use std::rc::Rc;

use raftcheck_properties::{Milestone, and_list};

use super::server::Mark;
use super::turn::{Awaited, CAUSE_UNRECORDED, Halt, MEMBERS_UNKNOWN, Turn};
use crate::log::Log;
use crate::{Breach, Index, Members, Name, Rule, Step};

const NO_ACK_RECEIPTS: &str =
    "there are no got-ack events, so a quorum acknowledged, but perhaps only after the commit";

impl Turn<'_> {
    pub fn on_commit(&mut self, index: Index, told: Option<Index>) -> Result<(), Halt> {
        let old = self.server.commit;
        self.require(Rule::Monotonicity, index >= old, |turn| {
            let deed = format!("takes its commit index back from {old} to {index}");
            (deed, vec![turn.server.latest.commit.clone()])
        })?;
        if index == old {
            return Ok(());
        }
        self.server.reach(index);
        let end = self.server.log.last();
        self.require(Rule::StateMachineSafety, index <= end, |turn| {
            let deed = format!("commits index {index}, but its log ends at index {end}");
            (deed, vec![turn.server.latest.log.clone()])
        })?;
        if self.server.leads() {
            self.commit_as_leader(index)
        } else {
            self.commit_as_follower(index, told)
        }
    }

    /// A follower commits only what a leader has.
    fn commit_as_follower(&mut self, index: Index, told: Option<Index>) -> Result<(), Halt> {
        let rule = Rule::CommitAsTold;
        self.causes.extend(self.server.latest.log.clone());
        let told = told.unwrap_or(index);
        self.require(rule, index <= told, |_| {
            let deed =
                format!("commits index {index} on a message that vouches only for index {told}");
            (deed, Vec::new())
        })?;
        self.require_committed(rule, index, "commits")?;
        self.reaches(Milestone::FollowerCommit, true);
        self.commit_up_to(index)
    }

    /// Waits for some leader's commit of `index`, which the server's deed rests on.
    pub fn require_committed(&mut self, rule: Rule, index: Index, verb: &str) -> Result<(), Halt> {
        let term = self.server.term;
        let latest = self.history.commits.range(..=term).next_back();
        self.causes
            .extend(latest.map(|(_, commit)| commit.step.clone()));
        if index <= self.history.committed.last() {
            self.findings.kept(rule);
            return Ok(());
        }
        if index <= self.history.unseen_commit {
            self.findings.unjudged(rule, CAUSE_UNRECORDED);
            return Ok(());
        }
        self.lacks_cause(rule, self.leader_step(term, index), |_| {
            let deed = format!("{verb} index {index}, which no leader has committed");
            (deed, Vec::new())
        })
    }

    fn commit_as_leader(&mut self, index: Index) -> Result<(), Halt> {
        let term = self.server.term;
        let old = self.server.commit;
        self.causes.extend(self.server.latest.role.clone());
        self.require_commit_quorum(index)?;
        // Figure 8: an entry of an earlier term can be on a majority and still be overwritten.
        let entry_term = self.own_term_at(index);
        let is_own = entry_term.map(|entry_term| entry_term == term);
        self.require(Rule::CommitInOwnTerm, is_own, |turn| {
            let deed = format!(
                "leads term {term}, and commits index {index} by counting copies of an entry of term {}",
                entry_term.unwrap_or_default()
            );
            (deed, vec![turn.server.latest.log.clone()])
        })?;

        let has_old_entry = self.own_term_at(old + 1).is_some_and(|first| first < term);
        let newest = self.history.changes_in(&self.server.log, index).next();
        let ends_change = newest.is_some_and(|(at, change)| {
            at > old && (change.members.iter()).all(|members| members.incoming.is_empty())
        });
        let is_unflushed = self.server.flushed.is_some_and(|flushed| flushed < index);
        self.reaches(Milestone::Commit, true);
        self.reaches(Milestone::OldEntryCommitted, has_old_entry);
        self.reaches(Milestone::ChangeCompleted, ends_change);
        self.reaches(Milestone::CommitBeforeOwnFlush, is_unflushed);

        self.commit_up_to(index)?;
        let step = self.step.clone();
        self.history
            .commits
            .insert(term, Mark { term, index, step });
        self.require_later_leaders_hold(index)
    }

    /// A leader commits what a quorum of its configuration has on disk. Its own copy counts like any other.
    fn require_commit_quorum(&mut self, index: Index) -> Result<(), Halt> {
        let rule = Rule::CommittedOnQuorum;
        let term = self.server.term;
        let Some(members) = self.server.members.clone() else {
            self.findings.unjudged(rule, MEMBERS_UNKNOWN);
            return Ok(());
        };
        let copies = self.copies_of(index);
        self.causes.extend(copies.values().cloned());
        let has_own = self.server.flushed.is_none_or(|flushed| flushed >= index);
        let others = [
            self.former_members(index),
            self.next_members(&members, index),
        ];
        let commits = |with_own: bool| {
            let holds = |voter: &Name| copies.contains_key(voter) || with_own && voter == self.name;
            members.commits(holds) || others.iter().flatten().any(|other| other.commits(holds))
        };
        let is_on_quorum = commits(has_own);
        let needs_own = is_on_quorum && !commits(false);

        let wrong = |turn: &Self| turn.too_few_copies(index, &members, &copies, has_own);
        if !is_on_quorum && index <= self.server.unseen_acks {
            self.findings.unjudged(rule, CAUSE_UNRECORDED);
        } else if !is_on_quorum && !self.server.has_receipts {
            self.lacks_cause(rule, Awaited::new(None, term, index), wrong)?;
        } else {
            self.require(rule, is_on_quorum, wrong)?;
        }
        if !self.server.has_receipts && !copies.is_empty() {
            self.findings.unjudged(rule, NO_ACK_RECEIPTS);
        }
        if needs_own {
            let step = self.step.clone();
            self.promise(Mark { term, index, step }, false);
        }
        Ok(())
    }

    /// What was in the log when the configuration changed could as well have been committed then.
    fn former_members(&self, index: Index) -> Option<Rc<Members>> {
        let (members, end) = self.server.former_members.clone()?;
        (index <= end).then_some(members)
    }

    /// Between two records, a leader may commit a configuration under these `members`, apply it, and
    /// commit up to `index` under that one.
    fn next_members(&self, members: &Members, index: Index) -> Option<Rc<Members>> {
        let (at, change) = self.history.changes_in(&self.server.log, index).next()?;
        let elected = self
            .server
            .latest
            .role
            .as_ref()
            .filter(|_| at > self.server.commit)?;
        let copies = self.copies_of(at.max(elected.after().last_index() + 1));
        let is_committed =
            members.commits(|voter| voter == self.name || copies.contains_key(voter));
        change.members.clone().filter(|_| is_committed)
    }

    /// The followers that the leader may count for `index`, each with the step that says so.
    fn copies_of(&self, index: Index) -> BTreeMap<Name, Rc<Step>> {
        let record = self.history.terms.get(&self.server.term);
        let sent = (record.into_iter().filter(|_| !self.server.has_receipts))
            .flat_map(|record| &record.followers)
            .filter_map(|(name, follower)| Some((name, follower.highest.as_ref()?)));
        (self.server.acks.iter().chain(sent))
            .filter(|(name, mark)| mark.index >= index && *name != self.name)
            .map(|(name, mark)| (name.clone(), mark.step.clone()))
            .collect()
    }

    fn too_few_copies(
        &self,
        index: Index,
        members: &Members,
        copies: &BTreeMap<Name, Rc<Step>>,
        has_own: bool,
    ) -> (String, Vec<Option<Rc<Step>>>) {
        let holders = and_list(
            has_own
                .then_some(self.name)
                .into_iter()
                .chain(copies.keys()),
        );
        let holders = if holders.is_empty() {
            "nobody"
        } else {
            &holders
        };
        let deed = format!(
            "commits index {index} when it knows it to be on disk at {holders}, which is no quorum of {members}"
        );
        let latest = &self.server.latest;
        let flush = latest.flush.clone().filter(|_| !has_own);
        (
            deed,
            vec![latest.members.clone(), latest.log.clone(), flush],
        )
    }

    /// A commit may be judged after the election of a later leader, which must hold the entry all the same.
    fn require_later_leaders_hold(&mut self, index: Index) -> Result<(), Halt> {
        let term = self.server.term;
        let mut later = self
            .history
            .terms
            .range(term..)
            .filter(|(other, _)| **other > term);
        let lacking = later.find_map(|(later, record)| {
            let lacks =
                !record.log_is_open && self.holds_committed(&record.log, index) == Some(false);
            Some((later, record.leader.as_ref().filter(|_| lacks)?))
        });
        let Some((later, elected)) = lacking else {
            return Ok(());
        };
        Err(Halt::from(Breach {
            rule: Rule::LeaderCompleteness,
            detail: format!(
                "{} commits index {index} in term {term}, and {} was elected leader of term {later} without it.",
                self.name, elected.server
            ),
            step: self.step.clone(),
            evidence: vec![elected.clone()],
        }))
    }

    /// Whether `log` has the committed entry at `index`, if that is known.
    pub fn holds_committed(&self, log: &Log, index: Index) -> Option<bool> {
        let committed = &self.history.committed;
        log.holds(index, committed.term_at(index, committed), committed)
    }

    /// No two entries are ever committed at one index.
    pub fn commit_up_to(&mut self, index: Index) -> Result<(), Halt> {
        let committed = &self.history.committed;
        let shared = index.min(committed.last());
        let conflict =
            (self.server.log).first_conflict(&Log::committed_up_to(shared), shared, committed);
        let is_same = match conflict {
            Some(_) => Some(false),
            None => self.holds_committed(&self.server.log, shared),
        };
        self.require(Rule::StateMachineSafety, is_same, |turn| {
            let at = conflict.unwrap_or(shared);
            let committed = &turn.history.committed;
            let deed = format!(
                "commits its entry at index {at} (term {}), where another (term {}) is committed",
                turn.own_term_at(at).unwrap_or_default(),
                committed.term_at(at, committed).unwrap_or_default()
            );
            let first = turn
                .history
                .commits
                .values()
                .find(|commit| commit.index >= at);
            let first = first.map(|commit| commit.step.clone());
            (deed, vec![first, turn.server.latest.log.clone()])
        })?;
        // Entries past the committed log's end are the server's own, so nothing is looked up.
        (self.history.committed).extend_from(&self.server.log, index, &Log::default());
        self.server.commit = index;
        self.server.latest.commit = Some(self.step.clone());
        let committed = &self.history.committed;
        if committed.term_at(index, committed).is_some() {
            self.server.log.rebase(index);
        }
        Ok(())
    }
}
