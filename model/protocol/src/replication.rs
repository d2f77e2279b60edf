//! Log replication (§5.3).

use raftcheck_properties::{Entry, Index, Payload};
use raftcheck_spec::{Appends, BackOff, LeaderSends};
use raftcheck_system::ServerId;

use crate::{Append, Body, Flow, Log, Position, Progress, Server, Turn};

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
        let told = self.commit_to_tell();
        self.advance_commit();
        let has_news = self.commit_to_tell() > told;
        for follower in self.config().members().iter() {
            match self.options.pipelining {
                true => self.pump(follower, has_news),
                false => self.replicate_to(follower),
            }
        }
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
        Progress::probing(hoped + 1)
    }

    pub(crate) fn beat(&mut self) {
        match self.options.pipelining {
            true => self.send_heartbeats(),
            false => self.replicate(),
        }
        self.confirm_batch();
    }

    pub fn replicate(&mut self) {
        for follower in self.config().members().iter() {
            self.replicate_to(follower);
        }
    }

    /// Sends each append that the mode allows. A heartbeat is among them even while entries wait.
    pub(crate) fn replicate_to(&mut self, follower: ServerId) {
        if self.options.pipelining {
            return self.pump(follower, false);
        }
        let Some(Progress { next, .. }) = self.progress(follower) else {
            return;
        };
        if next <= self.log.start().index {
            self.send_snapshot(follower);
        }
        let prev = match self.options.appends {
            Appends::WholeLog => self.log.start().index,
            _ => next - 1,
        };
        let waiting = self.sendable_after(prev);
        let lengths = match self.options.appends {
            Appends::One => 0..=waiting.min(1),
            Appends::Any => 0..=waiting,
            Appends::WholeLog => waiting..=waiting,
        };
        lengths.for_each(|length| self.send_append(follower, prev, length));
    }

    /// How many of its entries after `prev` it may send.
    pub(crate) fn sendable_after(&self, prev: Index) -> usize {
        let last = match self.options.leader_sends {
            LeaderSends::WhileWriting => self.log.last_index(),
            LeaderSends::OnceWritten => self.flushed_index(),
        };
        last.count().saturating_sub(prev.count())
    }

    /// Sends the `length` entries after `prev`, unless that is compacted.
    pub(crate) fn send_append(&mut self, follower: ServerId, prev: Index, length: usize) {
        let Some(prev) = self.log.position(prev) else {
            return;
        };
        let entries = self.log.after(prev.index)[..length].iter();
        let append = Append {
            prev,
            entries: entries
                .map(|&entry| self.raft.entry_for(follower, entry))
                .collect(),
            commit: self.commit_to_tell(),
        };
        self.send(follower, Body::Append(append));
    }

    pub fn on_accepted(&mut self, follower: ServerId, last: Index) {
        let raised = self
            .progress(follower)
            .and_then(|known| match self.options.pipelining {
                true => self.piped_on(known, last),
                false => (last > known.matched).then_some(Progress {
                    next: last + 1,
                    matched: last,
                    ..known
                }),
            });
        if let Some(raised) = raised {
            self.set_progress(follower, raised);
            self.lead();
        }
    }

    /// Only a rejection of the entry now being tried counts, so a repeated one cannot back off twice. A leader
    /// that sends ahead is trying every entry past the match.
    pub(crate) fn on_rejected(&mut self, follower: ServerId, prev: Index, hint: Option<Index>) {
        let Some(known) = self.progress(follower).filter(|known| prev > known.matched) else {
            return;
        };
        let next = match known.flow {
            Flow::Replicate { .. } => known.matched + 1,
            Flow::Probe | Flow::Paused if prev + 1 == known.next => {
                hint.unwrap_or(prev).clamp(known.matched + 1, prev)
            }
            _ => return,
        };
        self.set_progress(
            follower,
            Progress {
                next,
                flow: Flow::Probe,
                ..known
            },
        );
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
