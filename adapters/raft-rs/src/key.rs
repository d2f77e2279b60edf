//! The state of a `RawNode` that its view leaves out. raft-rs does not serialize its own.

use std::collections::BTreeMap;

use raft::StateRole;
use raftcheck_kit::{Id, Term};
use serde::{Serialize, Serializer};
use serde_json::json;

use crate::disk::Store;
use crate::server::Node;

/// No tick is given but at the end of a timeout, no window of 256 messages fills, and nothing reads what followers
/// have committed. Only a leader reads the progress of others, and it resets that when it is elected.
pub const OMITS: &[&str] = &[
    "heartbeat_elapsed",
    "randomized_election_timeout",
    "Progress::ins",
    "Progress::committed_index",
    "uncommitted_state",
    "a follower's Progress",
];

/// raft-rs counts servers from 1, and 0 is none.
pub fn name(id: u64) -> Option<Id> {
    id.checked_sub(1).map(Id)
}

fn by_server<T>(items: impl Iterator<Item = (u64, T)>) -> BTreeMap<Id, T> {
    items.map(|(id, value)| (Id(id - 1), value)).collect()
}

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let raft = &self.raw.raft;
        let leads = raft.state == StateRole::Leader;
        let stored = |store: &Store| {
            let hard = &store.hard;
            (
                Term(hard.term),
                name(hard.vote),
                hard.commit,
                store.compacted,
            )
        };
        let progress = raft.prs().iter().filter(|_| leads).map(|(&id, known)| {
            let flags = (known.paused, known.recent_active);
            let indexes = (known.matched, known.next_idx, known.pending_snapshot);
            (id, (known.state as u8, indexes, flags))
        });
        let reads = raft.read_only.read_index_queue.iter().map(|context| {
            let read = &raft.read_only.pending_read_index[context];
            let acks = by_server(read.acks.iter().map(|&id| (id, true)));
            (
                String::from_utf8_lossy(context),
                read.index,
                name(read.req.from),
                acks,
            )
        });
        let votes = raft.prs().votes().iter();
        let key = json!({
            "leader": name(raft.leader_id),
            "progress": by_server(progress),
            "votes": by_server(votes.map(|(&id, &granted)| (id, granted))),
            "changing": leads && raft.has_pending_conf(),
            "transferee": raft.lead_transferee.and_then(name),
            "elapsed": raft.election_elapsed,
            "reads": reads.collect::<Vec<_>>(),
            "asked": self.asked,
            "waiting": self.waiting,
            "stored": stored(self.raw.store()),
            "durable": self.durable.as_ref().map(stored),
        });
        key.serialize(to)
    }
}
