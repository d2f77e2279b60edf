//! What the records have shown of the cluster as a whole. Only the recent past is kept.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::Halt;
use super::server::Mark;
use crate::log::Log;
use crate::{Index, Members, Name, Step, Term};

/// How many terms are remembered in full, and how many entries that hold a configuration.
const TERMS_KEPT: usize = 1_000;
/// For how many terms the committed log remembers which entries they have.
const RUNS_KEPT: usize = 100_000;
/// For how many committed entries digests are remembered.
const DIGESTS_KEPT: Index = 10_000;

#[derive(Default)]
pub(super) struct History {
    pub committed: Log,
    /// The highest commit index that a server has shown without a leader's commit behind it.
    pub unseen_commit: Index,
    pub terms: BTreeMap<Term, TermRecord>,
    /// The highest term whose record has been dropped.
    forgotten_term: Option<Term>,
    /// The highest commit by the leader of each term.
    pub commits: BTreeMap<Term, Mark>,

    /// The entries that hold a configuration. The first configuration has index 0 and term 0.
    pub changes: BTreeMap<(Index, Term), ChangeEntry>,
    /// Up to this index, a log may hold configurations that are not among the `changes`.
    pub unseen_changes: Index,
    /// Each server that any configuration has given a vote.
    pub voters: BTreeSet<Name>,

    pub entry_digests: BTreeMap<(Index, Term), Digest>,
    pub state_digests: BTreeMap<Index, Digest>,
    pub compared_digests: bool,
}

#[derive(Default)]
pub(super) struct TermRecord {
    /// Whether an earlier record of this term may have been dropped.
    pub is_partial: bool,
    pub candidacies: Vec<Candidacy>,
    pub ballots: Vec<Ballot>,
    /// The step that made or showed its leader.
    pub leader: Option<Rc<Step>>,
    /// The leader's log. Until a leader is known, the log of a server that began with entries of this term.
    pub log: Log,
    /// Whether the leader's log may go on past the end of `log`.
    pub log_is_open: bool,
    /// The leader's last append.
    pub appended: Option<Rc<Step>>,
    pub followers: BTreeMap<Name, Follower>,
}

pub(super) struct Candidacy {
    pub step: Rc<Step>,
    /// The term and index of the candidate's last entry, if they are known.
    pub last: Option<(Term, Index)>,
    /// The step that left its log so.
    pub log_step: Option<Rc<Step>>,
}

pub(super) struct Ballot {
    /// The voter's step.
    pub step: Rc<Step>,
    pub candidate: Name,
    /// Whether the vote has surely left the voter.
    pub is_sent: bool,
    /// Whether the voter has since become a stranger, by losing its disk.
    pub is_void: bool,
    pub receipt: Option<Rc<Step>>,
    /// The restart that forgot the vote while it was queued.
    pub lost_in: Option<Rc<Step>>,
}

/// One server's acknowledgements in one term.
#[derive(Default)]
pub(super) struct Follower {
    pub highest: Option<Mark>,
    /// The highest that the leader received.
    pub receipt: Option<Mark>,
    /// A restart that lost entries whose acknowledgement was queued, with the last entry that the
    /// server kept or has acknowledged again.
    pub lost_after: Option<Mark>,
}

pub(super) struct ChangeEntry {
    /// `None` if the records do not give them.
    pub members: Option<Rc<Members>>,
    pub step: Rc<Step>,
}

pub(super) struct Digest {
    pub value: Name,
    pub step: Rc<Step>,
}

impl History {
    pub fn term_mut(&mut self, term: Term) -> &mut TermRecord {
        self.terms.entry(term).or_insert_with(|| TermRecord {
            is_partial: self.forgotten_term >= Some(term),
            ..TermRecord::default()
        })
    }

    /// Whether steps of `term` may have been judged and forgotten.
    pub fn has_forgotten(&self, term: Term) -> bool {
        self.forgotten_term >= Some(term)
            && self.terms.get(&term).is_none_or(|record| record.is_partial)
    }

    /// The record of `term`, if its leader and that leader's log are known.
    pub fn led(&self, term: Term) -> Option<&TermRecord> {
        self.terms
            .get(&term)
            .filter(|record| record.leader.is_some() && !record.log_is_open)
    }

    /// Whether `server` leads `term` with a log whose end the records do not show.
    pub fn leads_unseen(&self, server: &Option<Name>, term: Term) -> bool {
        self.led(term).is_none() && server.is_some() && *server == self.leader_of(term)
    }

    pub fn leader_of(&self, term: Term) -> Option<Name> {
        Some(self.terms.get(&term)?.leader.as_ref()?.server.clone())
    }

    /// The known configurations in `log` up to `last`, with their indexes, from the newest back.
    pub fn changes_in(
        &self,
        log: &Log,
        last: Index,
    ) -> impl Iterator<Item = (Index, &ChangeEntry)> {
        let known = self.changes.range(..=(last, Term::MAX)).rev();
        known
            .filter(move |((index, term), _)| log.term_at(*index, &self.committed) == Some(*term))
            .map(|(&(index, _), change)| (index, change))
    }

    /// Drops what is too old to keep. A term that some server `is_in` stays.
    pub fn forget_the_past(&mut self, is_in: impl Fn(Term) -> bool) -> Result<(), Halt> {
        self.committed.forget_beyond(RUNS_KEPT);
        let horizon = self.committed.last().saturating_sub(DIGESTS_KEPT);
        drop_below(&mut self.entry_digests, (horizon, 0));
        drop_below(&mut self.state_digests, horizon);
        if self.commits.len() > TERMS_KEPT {
            self.commits.pop_first();
        }
        if self.changes.len() > TERMS_KEPT
            && let Some(((index, _), _)) = self.changes.pop_first()
        {
            self.unseen_changes = self.unseen_changes.max(index + 1);
        }
        if self.terms.len() > TERMS_KEPT
            && let Some(term) = self.terms.keys().copied().find(|&term| !is_in(term))
        {
            self.forgotten_term = self.forgotten_term.max(Some(term));
            let record = self.terms.remove(&term).expect("it was just found");
            if let Some(breach) = record.broken_promises(term).next() {
                return Err(breach.into());
            }
        }
        Ok(())
    }
}

fn drop_below<K: Ord, V>(map: &mut BTreeMap<K, V>, horizon: K) {
    while let Some(first) = map.first_entry().filter(|first| *first.key() < horizon) {
        first.remove();
    }
}
