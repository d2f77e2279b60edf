//! What survives a crash (Figure 2, "persistent state"), and the queue of writes on their way to the
//! disk (thesis §10.2.1).

use std::collections::BTreeSet;

use raftcheck_properties::Index;
use raftcheck_spec::{DiskMode, TakeEffect};
use raftcheck_system::{ServerId, Term, rename_fields};

use crate::{Body, Log, Message, Packet, Raft, Server, Turn};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Disk {
    pub term: Term,
    pub voted_for: Option<ServerId>,
    pub log: Log,
    /// The commit index, which is kept only where the configuration in force depends on it.
    pub commit: Index,
    pub wipes: u8,
    pub forced: bool,
}

rename_fields!(Disk: term, voted_for, log);

/// The writes on their way to the disk. They complete in order, so a crash keeps a prefix of them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Writes {
    pub flushed: Disk,
    /// The disk after each write, with the messages that wait for it.
    queue: Vec<(Disk, BTreeSet<(ServerId, Message)>)>,
}

rename_fields!(Writes: flushed, queue);

impl Writes {
    /// The messages that wait for a write, each with its recipient.
    pub(crate) fn held(&self) -> impl Iterator<Item = &(ServerId, Message)> {
        self.queue.iter().flat_map(|(_, messages)| messages)
    }
}

/// Whatever a server has promised must outlive it: its term, its vote, and the entries that it has
/// acknowledged.
pub fn durable(server: &Server) -> Disk {
    let Server {
        term,
        voted_for,
        wipes,
        forced,
        ..
    } = *server;
    Disk {
        term,
        voted_for,
        log: server.log.clone(),
        commit: Index::ZERO,
        wipes,
        forced,
    }
}

/// Others count on what a message says, so it leaves only once a crash can no longer unsay it.
/// A leader's entries promise nothing, and may travel while it writes them.
pub fn waits_for_disk(body: &Body) -> bool {
    !matches!(body, Body::Append(_) | Body::Snapshot(_))
}

impl Server {
    pub fn boot(
        Disk {
            term,
            voted_for,
            log,
            commit,
            wipes,
            forced,
        }: Disk,
    ) -> Self {
        let mut server = Self {
            term,
            voted_for,
            log,
            wipes,
            forced,
            ..Self::default()
        };
        if let Some(snapshot) = server.log.snapshot.take() {
            server.load(*snapshot);
        }
        server.commit = server.commit.max(commit);
        server
    }
}

impl Raft {
    /// The disk once every write is complete.
    fn image(&self, server: &Server) -> Disk {
        let commit = if self.options.take_effect == TakeEffect::OnApply {
            server.commit
        } else {
            Index::ZERO
        };
        Disk {
            commit,
            ..(self.rules.durable)(server)
        }
    }

    /// The disk as it is now, between two steps.
    pub(crate) fn disk_after_crash(&self, server: &Server) -> Disk {
        server
            .writes
            .as_ref()
            .map_or_else(|| self.image(server), |writes| writes.flushed.clone())
    }

    /// The disk as it is now, or `None` if every write completes at once.
    pub(crate) fn queued_disk(&self, server: &Server) -> Option<Disk> {
        (self.options.disk == DiskMode::Queued).then(|| self.disk_after_crash(server))
    }
}

impl Turn<'_> {
    pub(crate) fn what_survives(&self) -> Disk {
        self.on_disk
            .clone()
            .unwrap_or_else(|| self.raft.image(self))
    }

    pub(crate) fn restart(&mut self) {
        self.boot(self.what_survives());
    }

    pub(crate) fn boot(&mut self, disk: Disk) {
        let promises = (self.rules.promises_after_restart)(self);
        **self = Server {
            promises,
            ..Server::boot(disk)
        };
        self.on_disk = self.raft.queued_disk(self);
        self.commit_up_to(self.commit);
    }

    /// How far its log is on disk.
    pub(crate) fn flushed_index(&self) -> Index {
        self.on_disk.as_ref().map_or(self.log.last_index(), |disk| {
            self.log.shared_with(&disk.log)
        })
    }

    pub(crate) fn flush(&mut self) {
        self.complete_write();
        self.count_own_vote();
        if self.is_leader() {
            self.lead();
        }
    }

    /// Ends each step: queues what the step changed, and holds its messages behind that.
    pub(crate) fn queue_writes(&mut self) {
        let Some(flushed) = self.on_disk.clone() else {
            return;
        };
        let mut queue = self
            .writes
            .as_ref()
            .map(|writes| writes.queue.clone())
            .unwrap_or_default();
        let images = writes_between(
            queue.last().map_or(&flushed, |(image, _)| image),
            &self.raft.image(self),
        );
        queue.extend(images.into_iter().map(|image| (image, BTreeSet::new())));
        let held = std::mem::take(&mut self.held);
        let Some((_, waiting)) = queue.last_mut() else {
            return self.release(held);
        };
        waiting.extend(held);
        // With the queue full, the server waits for the oldest write.
        let excess = queue.len().saturating_sub(self.options.queue_length.into());
        self.writes = Some(Box::new(Writes { flushed, queue }));
        (0..excess).for_each(|_| self.complete_write());
    }

    fn complete_write(&mut self) {
        let Some(mut writes) = self.writes.take() else {
            return;
        };
        let (image, held) = writes.queue.remove(0);
        self.on_disk = Some(image.clone());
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
fn writes_between(old: &Disk, new: &Disk) -> Vec<Disk> {
    let mut images = vec![
        old.clone(),
        Disk {
            term: new.term,
            voted_for: new.voted_for,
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
