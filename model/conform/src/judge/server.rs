//! What the records have shown of one server.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};
use std::rc::Rc;

use super::Awaited;
use crate::{Index, Members, Name, Role, State, Step, Term};

/// It dereferences to the server's [`State`].
#[derive(Default)]
pub(super) struct Server {
    pub state: State,
    /// The term and last index up to which it may have acted unrecorded. `None` until its first `start`.
    pub began: Option<(Term, Index)>,
    /// Whether the records have shown where its log ends.
    pub end_is_known: bool,
    /// Whether it records the votes and acknowledgements that it receives.
    pub has_receipts: bool,

    /// As a candidate, the votes that it has received.
    pub votes: BTreeMap<Name, Rc<Step>>,
    /// As leader, the highest acknowledgement that it has received from each follower.
    pub acks: BTreeMap<Name, Mark>,
    /// As a leader whose election is not recorded, how far it may have had acknowledgements already.
    pub unseen_acks: Index,
    /// As leader, the configuration before this one, and where its log ended when that gave way.
    pub former_members: Option<(Rc<Members>, Index)>,
    /// The index and term of the entry that its configuration is from, or of an earlier one.
    pub members_entry: (Index, Term),

    /// The last entry that others may count on it to keep.
    pub promised: Option<Mark>,
    /// The same for acknowledgements that were queued, and so may never have been sent.
    pub offered: Option<Mark>,
    /// The highest term in which it has acknowledged anything.
    pub promised_term: Term,
    pub overwrite: Option<Overwrite>,

    pub latest: LatestSteps,
}

/// An entry that a step vouched for in a term.
#[derive(Clone)]
pub(super) struct Mark {
    pub term: Term,
    pub index: Index,
    pub step: Rc<Step>,
}

/// Entries that a server has replaced, and that a crash might bring back.
#[derive(Clone, Copy)]
pub(super) struct Overwrite {
    pub first: Index,
    pub last: Index,
    /// The server's term when it last replaced any.
    pub term: Term,
}

/// For stories, the last step that changed each part of a server.
#[derive(Default)]
pub(super) struct LatestSteps {
    pub role: Option<Rc<Step>>,
    pub log: Option<Rc<Step>>,
    pub flush: Option<Rc<Step>>,
    pub commit: Option<Rc<Step>>,
    pub members: Option<Rc<Step>>,
}

impl Server {
    pub fn leads(&self) -> bool {
        self.role == Some(Role::Leader)
    }

    /// Whether the step that is `awaited` could have come before this server's records begin.
    pub fn began_after(&self, awaited: &Awaited) -> bool {
        self.began
            .is_none_or(|began| began >= (awaited.term, awaited.index))
    }

    /// Takes a role, and leaves behind what belongs to the last one.
    pub fn assume(&mut self, role: Role, term: Term, step: &Rc<Step>) {
        if term != self.term {
            self.vote = None;
        }
        self.term = term;
        self.role = Some(role);
        self.votes.clear();
        self.acks.clear();
        self.unseen_acks = 0;
        self.former_members = None;
        self.latest.role = Some(step.clone());
    }

    /// Where the end of its log is not known, a step that names an index shows that it goes that far.
    pub fn reach(&mut self, index: Index) {
        if !self.end_is_known {
            self.log.extend(index, None);
        }
    }

    /// It is about to replace or remove its entries from `first` on.
    pub fn give_up_from(&mut self, first: Index) {
        let last = self.log.last();
        self.overwrite = Some(Overwrite {
            first: self.overwrite.map_or(first, |old| old.first.min(first)),
            last: self.overwrite.map_or(last, |old| old.last.max(last)),
            term: self.term,
        });
        self.release_from(first);
    }

    /// Nothing is promised, or on disk, of the entries from `first` on.
    pub fn release_from(&mut self, first: Index) {
        for mark in self.promised.iter_mut().chain(&mut self.offered) {
            mark.index = mark.index.min(first - 1);
        }
        self.flushed = self.flushed.map(|flushed| flushed.min(first - 1));
    }
}

impl Deref for Server {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}

impl DerefMut for Server {
    fn deref_mut(&mut self) -> &mut State {
        &mut self.state
    }
}
