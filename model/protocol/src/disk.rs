//! What survives a crash (Figure 2, "persistent state").

use raftcheck_properties::Index;
use raftcheck_system::{ServerId, Term, rename_fields};

use crate::{Body, Log, Raft, Repair, Server, Turn};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Disk {
    pub term: Term,
    pub voted_for: Option<ServerId>,
    pub log: Log,
    /// The commit index, which is kept only where the configuration in force depends on it.
    pub commit: Index,
    pub repair: Repair,
    pub wipes: u8,
    pub forced: bool,
}

rename_fields!(Disk: term, voted_for, log);

/// Whatever a server has promised must outlive it: its term, its vote, and the entries that it has
/// acknowledged.
pub fn durable(server: &Server) -> Disk {
    let Server {
        term,
        voted_for,
        repair,
        wipes,
        forced,
        ..
    } = *server;
    Disk {
        term,
        voted_for,
        log: server.log.clone(),
        commit: Index::ZERO,
        repair,
        wipes,
        forced,
    }
}

/// Others count on what a message says, so it leaves only once a crash can no longer unsay it.
/// A leader's entries promise nothing, and may travel while it writes them.
pub fn waits_for_disk(body: &Body) -> bool {
    !matches!(
        body,
        Body::Append(_) | Body::Snapshot(_) | Body::Chunk { .. } | Body::Heartbeat { .. }
    )
}

impl Server {
    pub fn boot(
        Disk {
            term,
            voted_for,
            log,
            commit,
            repair,
            wipes,
            forced,
        }: Disk,
    ) -> Self {
        let mut server = Self {
            term,
            voted_for,
            log,
            repair,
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
    pub(crate) fn image(&self, server: &Server) -> Disk {
        Disk {
            commit: self.saved_commit(server),
            ..(self.rules.durable)(server)
        }
    }
}

impl Turn<'_> {
    pub(crate) fn restart(&mut self) {
        self.boot_with(|disk| disk);
    }

    /// Starts the server again from its disk, after an `edit` to that.
    pub(crate) fn boot_with(&mut self, edit: impl FnOnce(Disk) -> Disk) {
        let promises = (self.rules.promises_after_restart)(self);
        let is_stalled = self.is_stalled;
        self.has_restarted = true;
        self.crash(|disk| Server {
            promises,
            is_stalled,
            ..Server::boot(edit(disk))
        });
        self.commit_up_to(self.commit);
    }

    pub(crate) fn flush(&mut self) {
        self.complete_write();
        self.count_own_vote();
        if self.is_leader() {
            self.lead();
        }
    }
}
