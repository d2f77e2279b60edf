//! raft-rs's messages as JSON.

use protobuf::ProtobufEnum;
use raft::eraftpb::{Entry, Message, MessageType};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::disk::{Disk, Record, to_bytes};

/// The context of a read: its id, and the server that asked, since no two may share a context.
#[derive(Serialize, Deserialize)]
pub struct Context(pub u16, pub String);

impl Context {
    /// `None` if there is no read.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice(bytes).ok()
    }
}

#[derive(Serialize, Deserialize)]
pub struct Body {
    kind: i32,
    /// The term, log term, index, commit index, commit term and hint.
    numbers: [u64; 6],
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    reject: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    read: Option<Context>,
    /// Its entries, or those that its snapshot stands for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    log: Vec<Record>,
}

impl Body {
    pub fn message(self, from: u64, to: u64, disk: &Disk) -> Message {
        let [term, log_term, index, commit, commit_term, reject_hint] = self.numbers;
        let reject = self.reject;
        let msg_type = MessageType::from_i32(self.kind).expect("a known kind");
        let context = self.read.as_ref().map(to_bytes).unwrap_or_default().into();
        let mut message = Message {
            msg_type,
            from,
            to,
            term,
            log_term,
            index,
            commit,
            commit_term,
            reject,
            reject_hint,
            context,
            ..Message::default()
        };
        match msg_type {
            MessageType::MsgSnapshot => message.set_snapshot(disk.snapshot_of(&self.log)),
            MessageType::MsgReadIndex | MessageType::MsgReadIndexResp => {
                message.entries.push(Entry {
                    data: std::mem::take(&mut message.context),
                    ..Entry::default()
                });
            }
            _ => {
                message.entries = (index + 1..)
                    .zip(&self.log)
                    .map(|(index, record)| record.entry(index))
                    .collect()
            }
        }
        message
    }
}

#[derive(Serialize)]
pub struct Letter {
    to: u64,
    term: u64,
    about: Value,
    body: Body,
}

/// A message that is only passed on has no term, so stories are given the sender's `own_term`.
pub fn letter(message: &Message, own_term: u64) -> Letter {
    use MessageType::*;
    let &Message {
        msg_type,
        to,
        term,
        log_term,
        index,
        commit,
        commit_term,
        reject,
        reject_hint,
        ..
    } = message;
    let other = |name: &str| json!({ "kind": "other", "name": name });
    let is_read = matches!(msg_type, MsgReadIndex | MsgReadIndexResp);
    let read = Context::parse(if is_read {
        &message.entries[0].data
    } else {
        &message.context
    });
    let of_read = |what: &str| {
        other(&format!(
            "{what} of read {}",
            read.as_ref().map_or(0, |read| read.0)
        ))
    };
    let about = match msg_type {
        MsgRequestVote => json!({ "kind": "vote-request" }),
        MsgRequestVoteResponse => json!({ "kind": "vote-reply", "granted": !reject }),
        MsgAppend => {
            json!({ "kind": "append", "after": index, "last": index + message.entries.len() as u64, "commit": commit })
        }
        MsgAppendResponse if reject => json!({ "kind": "append-rejected", "after": index }),
        MsgAppendResponse => json!({ "kind": "append-accepted", "last": index }),
        MsgSnapshot => {
            json!({ "kind": "install-snapshot", "last": message.get_snapshot().get_metadata().index })
        }
        MsgHeartbeat if read.is_some() => of_read("leadership check"),
        MsgHeartbeatResponse if read.is_some() => of_read("confirmation"),
        MsgHeartbeat => other("heartbeat"),
        MsgHeartbeatResponse => other("heartbeat reply"),
        MsgReadIndex => of_read("request for the index"),
        MsgReadIndexResp => other(&format!("read index {index}")),
        _ => other(&format!("{msg_type:?}")),
    };
    // A follower's commit index goes only into `Progress::committed_index`, which nothing here reads.
    let commit = if matches!(msg_type, MsgAppendResponse | MsgHeartbeatResponse) {
        0
    } else {
        commit
    };
    let log = match msg_type {
        MsgSnapshot => {
            serde_json::from_slice(&message.get_snapshot().data).expect("a snapshot of our own")
        }
        _ if is_read => Vec::new(),
        _ => message.entries.iter().map(Record::from).collect(),
    };
    let numbers = [term, log_term, index, commit, commit_term, reject_hint];
    let body = Body {
        kind: msg_type.value(),
        numbers,
        reject,
        read,
        log,
    };
    Letter {
        to: to - 1,
        term: if term == 0 { own_term } else { term },
        about,
        body,
    }
}
