//! What a server stores. Its state machine is simply the list of entries that it has applied.

use std::collections::BTreeSet;

use raft::eraftpb::{
    ConfChangeSingle, ConfChangeTransition, ConfChangeType, ConfChangeV2, ConfState, Entry,
    EntryType, HardState, Snapshot,
};
use raft::{GetEntriesContext, RaftState, Storage, StorageError};
use raftcheck_kit::{Entry as Record, Members, Term};
use serde::Serialize;

/// raftcheck numbers servers from 0, and raft-rs from 1.
pub fn conf_state(members: &Members) -> ConfState {
    let ids = |set: &BTreeSet<u64>| set.iter().map(|id| id + 1).collect();
    let is_joint = !members.incoming.is_empty();
    ConfState {
        voters: ids(if is_joint {
            &members.incoming
        } else {
            &members.voters
        }),
        voters_outgoing: if is_joint {
            ids(&members.voters)
        } else {
            Vec::new()
        },
        learners: ids(&(&members.learners - &members.voters)),
        learners_next: ids(&(&members.learners & &members.voters)),
        ..ConfState::default()
    }
}

/// The change that leads from the `members` to `next`. An empty one leaves the joint stage.
pub fn change(members: &Members, next: &Members) -> ConfChangeV2 {
    let mut change = ConfChangeV2::default();
    if members.incoming.is_empty() {
        let voters = if next.incoming.is_empty() {
            &next.voters
        } else {
            &next.incoming
        };
        let kinds = [
            (ConfChangeType::AddNode, voters - &members.voters),
            (
                ConfChangeType::AddLearnerNode,
                &next.learners - &members.learners,
            ),
            (
                ConfChangeType::RemoveNode,
                &(&members.voters | &members.learners) - &(voters | &next.learners),
            ),
        ];
        for (change_type, id) in kinds
            .into_iter()
            .flat_map(|(kind, ids)| ids.into_iter().map(move |id| (kind, id)))
        {
            change.changes.push(ConfChangeSingle {
                change_type,
                node_id: id + 1,
                ..ConfChangeSingle::default()
            });
        }
        if !next.incoming.is_empty() {
            change.transition = ConfChangeTransition::Explicit;
        }
    }
    change
}

/// A configuration entry has the members that it leads to as its context.
pub fn record(entry: &Entry) -> Record {
    let is_change = entry.entry_type != EntryType::EntryNormal;
    Record {
        term: Term(entry.term),
        data: String::from_utf8_lossy(if is_change { &[] } else { &entry.data }).into_owned(),
        config: serde_json::from_slice(&entry.context).ok(),
    }
}

/// raft-rs reads no more of a configuration entry than its type.
pub fn entry(index: u64, record: &Record) -> Entry {
    let mut entry = Entry {
        term: record.term.0,
        index,
        data: record.data.clone().into(),
        ..Entry::default()
    };
    if let Some(members) = &record.config {
        entry.entry_type = EntryType::EntryConfChangeV2;
        entry.context = to_bytes(members).into();
    }
    entry
}

pub fn to_bytes(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("it is plain data")
}

#[derive(Clone, PartialEq)]
pub struct Store {
    pub first: Members,
    pub hard: HardState,
    /// From index 1. raft-rs is shown none of the `compacted` ones.
    pub log: Vec<Record>,
    pub compacted: u64,
}

impl Store {
    pub fn members_at(&self, index: u64) -> &Members {
        self.first.after(&self.log[..index as usize])
    }

    /// The snapshot that stands for all of `log`.
    pub fn snapshot_of(&self, log: &[Record]) -> Snapshot {
        let mut snapshot = Snapshot {
            data: to_bytes(&log).into(),
            ..Snapshot::default()
        };
        let about = snapshot.mut_metadata();
        about.index = log.len() as u64;
        about.term = log.last().map_or(0, |last| last.term.0);
        about.set_conf_state(conf_state(self.first.after(log)));
        snapshot
    }
}

impl Storage for Store {
    fn initial_state(&self) -> raft::Result<RaftState> {
        Ok(RaftState::new(
            self.hard.clone(),
            conf_state(self.members_at(self.compacted)),
        ))
    }

    fn entries(
        &self,
        low: u64,
        high: u64,
        max_size: impl Into<Option<u64>>,
        _: GetEntriesContext,
    ) -> raft::Result<Vec<Entry>> {
        if low <= self.compacted {
            return Err(StorageError::Compacted.into());
        }
        let mut entries = (low..high)
            .map(|index| entry(index, &self.log[index as usize - 1]))
            .collect();
        raft::util::limit_size(&mut entries, max_size.into());
        Ok(entries)
    }

    fn term(&self, index: u64) -> raft::Result<u64> {
        match index {
            _ if index < self.compacted => Err(StorageError::Compacted.into()),
            0 => Ok(0),
            _ => self
                .log
                .get(index as usize - 1)
                .map(|record| record.term.0)
                .ok_or(StorageError::Unavailable.into()),
        }
    }

    fn first_index(&self) -> raft::Result<u64> {
        Ok(self.compacted + 1)
    }

    fn last_index(&self) -> raft::Result<u64> {
        Ok(self.log.len() as u64)
    }

    fn snapshot(&self, _: u64, _: u64) -> raft::Result<Snapshot> {
        Ok(self.snapshot_of(&self.log[..self.compacted as usize]))
    }
}
