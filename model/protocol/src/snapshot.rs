//! Log compaction and InstallSnapshot (§7).

use raftcheck_properties::{Index, Machine, Snapshot};
use raftcheck_system::ServerId;

use crate::{Body, Position, Raft, Server, Turn};

/// A snapshot stands for exactly the entries up to its index: the state machine with its records of
/// requests, and the configuration then in force. A newer one might yet be truncated.
pub fn snapshot_at(raft: &Raft, server: &Server, last: Position) -> Snapshot {
    let machine = if last.index == server.applied {
        server.machine.clone()
    } else {
        replay(raft, server, last.index)
    };
    Snapshot {
        index: last.index,
        term: last.term,
        config: raft.config_at(server, last.index).1,
        machine,
    }
}

/// The state machine as it was at an earlier `index`.
fn replay(raft: &Raft, server: &Server, index: Index) -> Machine {
    let mut machine = server
        .log
        .snapshot
        .as_ref()
        .map(|older| older.machine.clone())
        .unwrap_or_default();
    for entry in server.log.up_to(index) {
        (raft.rules.apply)(&mut machine, &entry.payload);
    }
    machine
}

/// A late or repeated snapshot tells nothing new. A newer one replaces the log only as far as it
/// reaches, unless the log conflicts with it: the leader may have counted the entries beyond.
pub fn install_snapshot(follower: &mut Server, snapshot: Snapshot) {
    if snapshot.index <= follower.commit {
        return;
    }
    let matches = follower.log.contains(Position::from(&snapshot));
    follower.log.entries = if matches {
        follower.log.after(snapshot.index).to_vec()
    } else {
        Vec::new()
    };
    follower.load(snapshot);
}

impl Server {
    /// Puts `snapshot` before its entries, and takes the state machine from it.
    pub fn load(&mut self, snapshot: Snapshot) {
        (self.commit, self.applied, self.machine) =
            (snapshot.index, snapshot.index, snapshot.machine.clone());
        self.log.snapshot = Some(Box::new(snapshot));
    }
}

impl Turn<'_> {
    pub(crate) fn compact(&mut self, index: Index) {
        let last = self
            .log
            .position(index)
            .expect("an applied entry is in the log");
        let snapshot = (self.rules.snapshot_at)(self.raft, self, last);
        self.log.entries = self.log.after(index).to_vec();
        self.log.snapshot = Some(Box::new(snapshot));
        self.replicate();
    }

    pub(crate) fn send_snapshot(&mut self, follower: ServerId) {
        let Some(snapshot) = self.log.snapshot.clone() else {
            return;
        };
        let snapshot = self.raft.snapshot_for(follower, *snapshot);
        match self.options.snapshot_chunks {
            1 => self.send(follower, Body::Snapshot(Box::new(snapshot))),
            _ => self.send_chunks(follower, &snapshot),
        }
    }

    pub(crate) fn on_snapshot(&mut self, leader: ServerId, snapshot: Snapshot) {
        let last = snapshot.index;
        (self.rules.install_snapshot)(self, snapshot);
        self.send(leader, Body::Accepted { last });
    }
}
