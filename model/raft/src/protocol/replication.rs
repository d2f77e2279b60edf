//! Log replication (§5.3).

use raftcheck_properties::{Entry, Index, Payload};
use raftcheck_system::ServerId;

use super::{Append, Body, Log, Position, Progress, Role, Turn};
use crate::spec::{Appends, BackOff};

/// The consistency check. If the entry before the new ones matches, then by induction so does the
/// whole log up to it.
pub fn follows_on(log: &Log, prev: Position) -> bool {
    log.contains(prev)
}

/// Entries go only from the first conflict on. A late copy of a short append must not remove what a
/// longer one stored, which the leader may have counted.
pub fn store_entries(log: &mut Log, append: &Append) {
    for (before, entry) in append.entries.iter().enumerate() {
        let before = append.prev.index + before;
        if !log.contains(Position { term: entry.term, index: before + 1 }) {
            log.truncate(before);
            log.push(*entry);
        }
    }
}

// The leader's side.
impl Turn<'_, '_> {
    pub(super) fn propose(&mut self, payload: Payload) {
        let entry = Entry { term: self.term, payload };
        self.log.push(entry);
        self.advance_commit();
        self.replicate();
    }

    /// A new leader hopes that each follower has its whole log.
    pub(super) fn first_to_send(&self) -> Index {
        self.log.last_index() + 1
    }

    pub(super) fn replicate(&mut self) {
        for follower in self.peers() {
            self.replicate_to(follower);
        }
    }

    /// Sends each append that the mode allows. A heartbeat is among them even while entries wait.
    fn replicate_to(&mut self, follower: ServerId) {
        let Some(Progress { next, .. }) = self.progress(follower) else { return };
        let waiting = self.log.after(next - 1).len();
        let (prev, lengths) = match self.raft.spec.protocol.appends {
            Appends::One => (next - 1, 0..=waiting.min(1)),
            Appends::Any => (next - 1, 0..=waiting),
            Appends::WholeLog => {
                (Index::ZERO, self.log.last_index().count()..=self.log.last_index().count())
            }
        };
        let Some(prev) = self.log.position(prev) else { return };
        for length in lengths {
            let entries = self.log.after(prev.index)[..length].to_vec();
            self.send(
                follower,
                Body::Append(Append { prev, entries, commit: self.commit_to_tell() }),
            );
        }
    }

    pub(super) fn on_accepted(&mut self, follower: ServerId, last: Index) {
        if self.progress(follower).is_none_or(|known| last <= known.matched) {
            return;
        }
        self.set_progress(follower, Progress { next: last + 1, matched: last });
        self.advance_commit();
        self.replicate();
    }

    /// Only a rejection of the entry now being tried counts, so a repeated one cannot back off twice.
    pub(super) fn on_rejected(&mut self, follower: ServerId, prev: Index, hint: Option<Index>) {
        let Some(known) =
            self.progress(follower).filter(|known| prev + 1 == known.next && prev > known.matched)
        else {
            return;
        };
        let next = hint.unwrap_or(prev).clamp(known.matched + 1, prev);
        self.set_progress(follower, Progress { next, ..known });
        self.replicate_to(follower);
    }
}

// The follower's side.
impl Turn<'_, '_> {
    pub(super) fn on_append(&mut self, leader: ServerId, append: &Append) {
        if self.is_leader() {
            return;
        }
        self.role = Role::Follower;
        let rules = &self.raft.rules;
        if !(rules.follows_on)(&self.log, append.prev) {
            return self.reject(leader, append.prev);
        }
        (rules.store_entries)(&mut self.log, append);
        self.learn_commit(append);
        self.send(leader, Body::Accepted { last: append.last() });
    }

    pub(super) fn reject(&mut self, leader: ServerId, prev: Position) {
        let hint = (self.raft.spec.protocol.back_off == BackOff::Hint)
            .then(|| self.first_suspect(prev.index));
        self.send(leader, Body::Rejected { prev: prev.index, hint });
    }

    /// Just past the end of the log, or the start of the term that conflicts at `index`.
    fn first_suspect(&self, index: Index) -> Index {
        let Some(conflict) = self.log.position(index) else { return self.log.last_index() + 1 };
        let in_term = |&index: &Index| self.log.contains(Position { term: conflict.term, index });
        (1..=index.0).map(Index).find(in_term).unwrap_or(index)
    }
}
