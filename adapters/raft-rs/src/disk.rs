//! What a server stores. Its state machine is simply the list of entries that it has applied.

use std::collections::BTreeSet;

use raft::eraftpb::{
    ConfChangeSingle, ConfChangeTransition, ConfChangeType, ConfChangeV2, ConfState, Entry,
    EntryType, HardState, Snapshot,
};
use raft::{GetEntriesContext, RaftState, Storage, StorageError};
use serde::{Deserialize, Serialize};

/// raftcheck numbers servers from 0, and raft-rs from 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Members {
    pub voters: BTreeSet<u64>,
    pub incoming: BTreeSet<u64>,
    pub learners: BTreeSet<u64>,
}

impl Members {
    pub fn conf_state(&self) -> ConfState {
        let ids = |set: &BTreeSet<u64>| set.iter().map(|id| id + 1).collect();
        let is_joint = !self.incoming.is_empty();
        ConfState {
            voters: ids(if is_joint {
                &self.incoming
            } else {
                &self.voters
            }),
            voters_outgoing: if is_joint {
                ids(&self.voters)
            } else {
                Vec::new()
            },
            learners: ids(&(&self.learners - &self.voters)),
            learners_next: ids(&(&self.learners & &self.voters)),
            ..ConfState::default()
        }
    }

    /// The change that leads from here to `next`. An empty one leaves the joint stage.
    pub fn change_to(&self, next: &Self) -> ConfChangeV2 {
        let mut change = ConfChangeV2::default();
        if self.incoming.is_empty() {
            let voters = if next.incoming.is_empty() {
                &next.voters
            } else {
                &next.incoming
            };
            let kinds = [
                (ConfChangeType::AddNode, voters - &self.voters),
                (
                    ConfChangeType::AddLearnerNode,
                    &next.learners - &self.learners,
                ),
                (
                    ConfChangeType::RemoveNode,
                    &(&self.voters | &self.learners) - &(voters | &next.learners),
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
}

/// An entry as raftcheck sees it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub term: u64,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub data: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config: Option<Members>,
}

/// A configuration entry has the members that it leads to as its context.
impl From<&Entry> for Record {
    fn from(entry: &Entry) -> Self {
        match entry.entry_type {
            EntryType::EntryNormal => Self {
                term: entry.term,
                data: String::from_utf8_lossy(&entry.data).into_owned(),
                config: None,
            },
            _ => Self {
                term: entry.term,
                data: String::new(),
                config: serde_json::from_slice(&entry.context).ok(),
            },
        }
    }
}

impl Record {
    /// raft-rs reads no more of a configuration entry than its type.
    pub fn entry(&self, index: u64) -> Entry {
        let entry = Entry {
            term: self.term,
            index,
            data: self.data.clone().into(),
            ..Entry::default()
        };
        match &self.config {
            Some(members) => Entry {
                entry_type: EntryType::EntryConfChangeV2,
                context: to_bytes(members).into(),
                ..entry
            },
            None => entry,
        }
    }
}

pub fn to_bytes(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("it is plain data")
}

#[derive(Clone, PartialEq)]
pub struct Disk {
    pub first: Members,
    pub hard: HardState,
    /// From index 1. raft-rs is shown none of the `compacted` ones.
    pub log: Vec<Record>,
    pub compacted: u64,
}

impl Disk {
    pub fn members_at(&self, index: u64) -> &Members {
        self.log[..index as usize]
            .iter()
            .rev()
            .find_map(|record| record.config.as_ref())
            .unwrap_or(&self.first)
    }

    /// The snapshot that stands for all of `log`.
    pub fn snapshot_of(&self, log: &[Record]) -> Snapshot {
        let mut snapshot = Snapshot {
            data: to_bytes(&log).into(),
            ..Snapshot::default()
        };
        let members = log
            .iter()
            .rev()
            .find_map(|record| record.config.as_ref())
            .unwrap_or(&self.first);
        let about = snapshot.mut_metadata();
        (about.index, about.term) = (log.len() as u64, log.last().map_or(0, |last| last.term));
        about.set_conf_state(members.conf_state());
        snapshot
    }
}

impl Storage for Disk {
    fn initial_state(&self) -> raft::Result<RaftState> {
        Ok(RaftState::new(
            self.hard.clone(),
            self.members_at(self.compacted).conf_state(),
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
            .map(|index| self.log[index as usize - 1].entry(index))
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
                .map(|record| record.term)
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
