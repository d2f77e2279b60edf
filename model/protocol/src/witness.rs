//! Witnesses (thesis §11.7.2): servers that vote and acknowledge, but keep only the index and term of each entry,
//! and the configurations.

use raftcheck_properties::{Entry, Machine, Snapshot};
use raftcheck_system::ServerId;

use crate::Raft;

/// A witness has no data to replicate or to apply.
pub fn may_lead(raft: &Raft, id: ServerId) -> bool {
    !raft.is_witness(id)
}

/// A witness's state machine has seen no write.
pub fn may_serve_reads(raft: &Raft, id: ServerId) -> bool {
    !raft.is_witness(id)
}

impl Raft {
    pub fn is_witness(&self, id: ServerId) -> bool {
        self.plan.witnesses.contains(id)
    }

    /// As much of an `entry` as the `follower` keeps.
    pub(crate) fn entry_for(&self, follower: ServerId, entry: Entry) -> Entry {
        match self.is_witness(follower) {
            true => entry.without_data(),
            false => entry,
        }
    }

    /// As much of a `snapshot` as the `follower` keeps.
    pub(crate) fn snapshot_for(&self, follower: ServerId, mut snapshot: Snapshot) -> Snapshot {
        if self.is_witness(follower) {
            snapshot.machine = Machine::default();
        }
        snapshot
    }
}
