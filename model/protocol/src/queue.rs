//! The queue of writes on their way to the disk (thesis §10.2.1).
//!
//! A search that closes terms relies on this file for three things, so no other can see inside the queue:
//!
//! - Writes complete in order, and a crash keeps those that have.
//! - A message that waits here is sent once the writes before it are complete, and does nothing else.
//! - Until a server's term is on its disk, nothing but a crash reads that disk.

use std::collections::BTreeSet;

use raftcheck_properties::Index;
use raftcheck_spec::DiskMode;
use raftcheck_system::{ServerId, Term, rename_fields};

use crate::{Disk, Log, Message, Packet, Raft, Rules, Server, Turn};

/// The writes that wait, between two steps.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Writes {
    flushed: Disk,
    /// The disk after each write, with the messages that wait for it.
    queue: Vec<(Disk, BTreeSet<(ServerId, Message)>)>,
}

rename_fields!(Writes: flushed, queue);

impl Writes {
    /// The log that a crash would leave. It is for the view: no rule may read it.
    pub(crate) fn flushed_log(&self) -> &Log {
        &self.flushed.log
    }

    /// The messages that wait for a write, each with its recipient. They are for showing: no rule may read them.
    pub(crate) fn held(&self) -> impl Iterator<Item = &(ServerId, Message)> {
        self.queue.iter().flat_map(|(_, messages)| messages)
    }

    /// The same writes without each message that `leaves`, or `None` if none does.
    pub(crate) fn without_held(&self, leaves: &dyn Fn(ServerId, &Message) -> bool) -> Option<Self> {
        let mut rest = None;
        for (place, (_, held)) in self.queue.iter().enumerate() {
            for waiting in held.iter().filter(|(to, message)| leaves(*to, message)) {
                let writes: &mut Self = rest.get_or_insert_with(|| self.clone());
                writes.queue[place].1.remove(waiting);
            }
        }
        rest
    }
}

impl Server {
    /// The term to which a crash would take it back. It is for the search: no rule may read it.
    pub(crate) fn term_on_disk(&self) -> Term {
        self.writes
            .as_ref()
            .map_or(self.term, |writes| writes.flushed.term)
    }
}

/// The queue during a step.
pub struct OpenQueue {
    /// What a crash would now leave.
    on_disk: Disk,
    /// The messages that wait for this step's writes.
    held: Vec<(ServerId, Message)>,
}

impl OpenQueue {
    pub fn hold(&mut self, to: ServerId, message: Message) {
        self.held.push((to, message));
    }
}

impl Raft {
    /// The disk as it is now, between two steps.
    pub(crate) fn disk_after_crash(&self, server: &Server) -> Disk {
        match &server.writes {
            Some(writes) => writes.flushed.clone(),
            None => self.image(server),
        }
    }

    /// `None` if every write completes at once.
    pub(crate) fn open_queue(&self, server: &Server) -> Option<OpenQueue> {
        (self.options.disk == DiskMode::Queued).then(|| OpenQueue {
            on_disk: self.disk_after_crash(server),
            held: Vec::new(),
        })
    }
}

impl Turn<'_> {
    /// Replaces the server by the one that `boot` makes of what is on its disk.
    pub(crate) fn crash(&mut self, boot: impl FnOnce(Disk) -> Server) {
        let disk = match self.queue.take() {
            Some(queue) => queue.on_disk,
            None => self.raft.image(self),
        };
        **self = boot(disk);
        self.queue = self.raft.open_queue(self);
    }

    /// Leaves the oldest write half done, for the crash that follows.
    pub(crate) fn tear_write(&mut self) {
        let torn = (self.writes.as_ref())
            .map(|writes| (self.rules.after_torn_write)(&writes.flushed, &writes.queue[0].0));
        if let Some((open, torn)) = self.queue.as_mut().zip(torn) {
            open.on_disk = torn;
        }
    }

    pub(crate) fn term_is_on_disk(&self) -> bool {
        (self.queue.as_ref()).is_none_or(|queue| queue.on_disk.term == self.term)
    }

    /// How far its log is on disk, once its term is.
    pub(crate) fn flushed_index(&self) -> Index {
        match &self.queue {
            None => self.log.last_index(),
            Some(queue) if self.term_is_on_disk() => self.log.shared_with(&queue.on_disk.log),
            Some(_) => Index::ZERO,
        }
    }

    /// Ends each step: queues what the step changed, and holds its messages behind that. Tells whether the step
    /// can be taken, which it cannot if it would have to wait for a disk that has stalled.
    pub(crate) fn queue_writes(&mut self) -> bool {
        let is_untouched = self.is_untouched();
        let Some(open) = &mut self.queue else {
            return true;
        };
        if is_untouched && open.held.is_empty() {
            return true;
        }
        let held = std::mem::take(&mut open.held);
        let flushed = open.on_disk.clone();
        let mut queue = self
            .writes
            .as_ref()
            .map(|writes| writes.queue.clone())
            .unwrap_or_default();
        let last = queue.last().map_or(&flushed, |(image, _)| image);
        let images = writes_between(self.rules, last, &self.raft.image(self));
        queue.extend(images.into_iter().map(|image| (image, BTreeSet::new())));
        let Some((_, waiting)) = queue.last_mut() else {
            self.release(held);
            return true;
        };
        waiting.extend(held);
        // With the queue full, the server waits for the oldest write.
        let excess = queue.len().saturating_sub(self.options.queue_length.into());
        self.writes = Some(Box::new(Writes { flushed, queue }));
        (0..excess).for_each(|_| self.complete_write());
        excess == 0 || !self.is_stalled
    }

    pub(crate) fn complete_write(&mut self) {
        let Some(mut writes) = self.writes.take() else {
            return;
        };
        let (image, held) = writes.queue.remove(0);
        if let Some(open) = &mut self.queue {
            open.on_disk = image.clone();
        }
        writes.flushed = image;
        self.writes = Some(writes).filter(|writes| !writes.queue.is_empty());
        self.release(held);
    }

    fn release(&mut self, held: impl IntoIterator<Item = (ServerId, Message)>) {
        self.outbox.extend(
            held.into_iter()
                .map(|(to, message)| (to, Packet::Peer(message))),
        );
    }
}

/// The disk after each write that leads from `old` to `new`: the term and vote, then a truncation or a
/// snapshot, then each entry.
fn writes_between(rules: &Rules, old: &Disk, new: &Disk) -> Vec<Disk> {
    if old == new {
        return Vec::new();
    }
    let mut images = vec![
        old.clone(),
        Disk {
            term: new.term,
            voted_for: new.voted_for,
            commit: (rules.commit_before_entries)(old.commit, new.commit),
            ..old.clone()
        },
    ];
    let kept = if old.log.snapshot == new.log.snapshot {
        new.log.shared_with(&old.log)
    } else {
        new.log.last_index()
    };
    for last in (kept.0..=new.log.last_index().0).map(Index) {
        let mut image = Disk {
            commit: new.commit.min(last),
            ..new.clone()
        };
        image.log.truncate(last);
        images.push(image);
    }
    images.dedup();
    images.split_off(1)
}
