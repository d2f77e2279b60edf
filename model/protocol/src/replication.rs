//! Log replication (§5.3).

use raftcheck_properties::{Entry, Index, Payload};
use raftcheck_spec::{Appends, BackOff};
use raftcheck_system::ServerId;

use crate::{Append, Body, Log, Position, Progress, Server, Turn};

/// The consistency check. If the entry before the new ones matches, then by induction so does the
/// whole log up to it. A compacted entry is committed, so every later leader has the same one.
pub fn follows_on(log: &Log, prev: Position) -> bool {
    prev.index < log.start().index || log.contains(prev)
}

/// Entries go only from the first conflict on. A late copy of a short append must not remove what a
/// longer one stored, which the leader may have counted.
pub fn store_entries(log: &mut Log, append: &Append) {
    for (before, entry) in append.entries.iter().enumerate() {
        let before = append.prev.index + before;
        if before >= log.start().index
            && !log.contains(Position {
                term: entry.term,
                index: before + 1,
            })
        {
            log.truncate(before);
            log.entries.push(*entry);
        }
    }
}

/// A reply vouches for what the append covered. Beyond that, the log may hold another leader's entries.
pub fn acknowledged(_follower: &Server, append: &Append) -> Index {
    append.last()
}

// The leader's side.
impl Turn<'_> {
    pub fn append(&mut self, payload: Payload) {
        let entry = Entry {
            term: self.term,
            payload,
        };
        self.log.entries.push(entry);
        self.track_members();
        self.lead();
    }

    /// What a leader does whenever its log, or what it knows of others', has changed.
    pub fn lead(&mut self) {
        self.advance_commit();
        self.replicate();
        self.retire_if_removed();
    }

    /// A leader hopes that a follower it knows nothing of has all that earlier leaders appended.
    pub(crate) fn unknown_follower(&self) -> Progress {
        let own = self
            .log
            .entries
            .iter()
            .filter(|entry| entry.term == self.term)
            .count();
        let hoped = if self.options.appends == Appends::WholeLog {
            Index::ZERO
        } else {
            self.log.last_index() - own
        };
        Progress {
            next: hoped + 1,
            matched: Index::ZERO,
        }
    }

    pub fn replicate(&mut self) {
        for follower in self.config().members().iter() {
            self.replicate_to(follower);
        }
    }

    /// Sends each append that the mode allows. A heartbeat is among them even while entries wait.
    fn replicate_to(&mut self, follower: ServerId) {
        let Some(Progress { next, .. }) = self.progress(follower) else {
            return;
        };
        if next <= self.log.start().index {
            self.send_snapshot(follower);
        }
        let waiting = self.log.after(next - 1).len();
        let (prev, lengths) = match self.options.appends {
            Appends::One => (next - 1, 0..=waiting.min(1)),
            Appends::Any => (next - 1, 0..=waiting),
            Appends::WholeLog => (
                self.log.start().index,
                self.log.entries.len()..=self.log.entries.len(),
            ),
        };
        let Some(prev) = self.log.position(prev) else {
            return;
        };
        for length in lengths {
            let entries = self.log.after(prev.index)[..length].to_vec();
            self.send(
                follower,
                Body::Append(Append {
                    prev,
                    entries,
                    commit: self.commit_to_tell(),
                }),
            );
        }
    }

    pub fn on_accepted(&mut self, follower: ServerId, last: Index) {
        if self
            .progress(follower)
            .is_some_and(|known| last > known.matched)
        {
            self.leader_state_mut().followers.insert(
                follower,
                Progress {
                    next: last + 1,
                    matched: last,
                },
            );
            self.lead();
        }
    }

    /// Only a rejection of the entry now being tried counts, so a repeated one cannot back off twice.
    pub(crate) fn on_rejected(&mut self, follower: ServerId, prev: Index, hint: Option<Index>) {
        let Some(known) = self
            .progress(follower)
            .filter(|known| prev + 1 == known.next && prev > known.matched)
        else {
            return;
        };
        let next = hint.unwrap_or(prev).clamp(known.matched + 1, prev);
        self.leader_state_mut()
            .followers
            .insert(follower, Progress { next, ..known });
        self.replicate_to(follower);
    }
}

// The follower's side.
impl Turn<'_> {
    pub fn on_append(&mut self, leader: ServerId, append: &Append) {
        if !(self.rules.follows_on)(&self.log, append.prev) {
            return self.reject(leader, append.prev.index);
        }
        (self.rules.store_entries)(&mut self.log, append);
        self.learn_commit(append);
        self.send(
            leader,
            Body::Accepted {
                last: (self.rules.acknowledged)(self, append),
            },
        );
    }

    pub(crate) fn reject(&mut self, leader: ServerId, prev: Index) {
        let hint = (self.options.back_off == BackOff::Hint).then(|| self.first_suspect(prev));
        self.send(leader, Body::Rejected { prev, hint });
    }

    /// Just past the end of the log, or the start of the term that conflicts at `index`.
    fn first_suspect(&self, index: Index) -> Index {
        let Some(conflict) = self.log.position(index) else {
            return self.log.last_index() + 1;
        };
        let in_term = |&index: &Index| {
            self.log.contains(Position {
                term: conflict.term,
                index,
            })
        };
        (1..=index.0).map(Index).find(in_term).unwrap_or(index)
    }
}
