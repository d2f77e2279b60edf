//! raft-rs's messages as JSON.

use protobuf::ProtobufEnum;
use raft::eraftpb::{Message, MessageType};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::disk::{Disk, Record};

#[derive(Serialize, Deserialize)]
pub struct Body {
    kind: i32,
    /// The term, log term, index, commit index, commit term and hint.
    numbers: [u64; 6],
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    reject: bool,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    context: String,
    /// Its entries, or those that its snapshot stands for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    log: Vec<Record>,
}

impl Body {
    pub fn message(self, from: u64, to: u64, disk: &Disk) -> Message {
        let ([term, log_term, index, commit, commit_term, reject_hint], reject) =
            (self.numbers, self.reject);
        let (msg_type, context) =
            (MessageType::from_i32(self.kind).expect("a known kind"), self.context.into());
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

/// A message that is only passed on has no term, so stories are given the sender's `own_term`.
pub fn letter(message: &Message, own_term: u64) -> Value {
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
        MsgHeartbeat | MsgHeartbeatResponse if !message.context.is_empty() => {
            let what = if msg_type == MsgHeartbeat { "leadership check" } else { "confirmation" };
            other(&format!("{what} of read {}", String::from_utf8_lossy(&message.context)))
        }
        MsgHeartbeat => other("heartbeat"),
        MsgHeartbeatResponse => other("heartbeat reply"),
        MsgReadIndex => other(&format!(
            "request to serve read {}",
            String::from_utf8_lossy(&message.entries[0].data)
        )),
        MsgReadIndexResp => other(&format!("read index {index}")),
        _ => other(&format!("{msg_type:?}")),
    };
    // A follower's commit index goes only into `Progress::committed_index`, which nothing here reads.
    let commit =
        if matches!(msg_type, MsgAppendResponse | MsgHeartbeatResponse) { 0 } else { commit };
    let log = match msg_type {
        MsgSnapshot => {
            serde_json::from_slice(&message.get_snapshot().data).expect("a snapshot of our own")
        }
        _ => message.entries.iter().map(Record::from).collect(),
    };
    let (numbers, context) = (
        [term, log_term, index, commit, commit_term, reject_hint],
        String::from_utf8_lossy(&message.context).into_owned(),
    );
    json!({ "to": to - 1, "term": if term == 0 { own_term } else { term }, "about": about, "body": Body { kind: msg_type.value(), numbers, reject, context, log } })
}
