//! raft-rs's messages, with their terms marked.

use protobuf::ProtobufEnum;
use raft::eraftpb::{Entry, Message, MessageType};
use raftcheck_kit::{About, Entry as Record, Term};
use serde::{Deserialize, Serialize};

use crate::disk::{Store, entry, record};

/// The context of a read names the server that asked, since no two may share one.
pub fn context(server: u64, read: u16) -> Vec<u8> {
    format!("@{} {read}", server - 1).into_bytes()
}

pub fn read_in(context: &[u8]) -> Option<u16> {
    str::from_utf8(context)
        .ok()?
        .split_once(' ')?
        .1
        .parse()
        .ok()
}

#[derive(Serialize, Deserialize)]
pub struct Body {
    kind: i32,
    /// The term, log term and commit term.
    terms: [Term; 3],
    /// The index, commit index and hint.
    indexes: [u64; 3],
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    reject: bool,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    context: String,
    /// Its entries, or those that its snapshot stands for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    log: Vec<Record>,
}

fn is_read(kind: MessageType) -> bool {
    matches!(
        kind,
        MessageType::MsgReadIndex | MessageType::MsgReadIndexResp
    )
}

impl Body {
    pub fn of(message: &Message) -> Self {
        use MessageType::*;
        let kind = message.msg_type;
        let (context, log) = match kind {
            _ if is_read(kind) => (&message.entries[0].data, Vec::new()),
            MsgSnapshot => {
                let log = serde_json::from_slice(&message.get_snapshot().data);
                (&message.context, log.expect("a snapshot of our own"))
            }
            _ => (
                &message.context,
                message.entries.iter().map(record).collect(),
            ),
        };
        // A follower's commit index goes only into `Progress::committed_index`, which the key omits.
        let is_report = matches!(kind, MsgAppendResponse | MsgHeartbeatResponse);
        let commit = if is_report { 0 } else { message.commit };
        Self {
            kind: kind.value(),
            terms: [message.term, message.log_term, message.commit_term].map(Term),
            indexes: [message.index, commit, message.reject_hint],
            reject: message.reject,
            context: String::from_utf8_lossy(context).into_owned(),
            log,
        }
    }

    pub fn message(self, from: u64, to: u64, store: &Store) -> Message {
        let [Term(term), Term(log_term), Term(commit_term)] = self.terms;
        let [index, commit, reject_hint] = self.indexes;
        let mut message = Message {
            msg_type: MessageType::from_i32(self.kind).expect("a known kind"),
            from,
            to,
            term,
            log_term,
            index,
            commit,
            commit_term,
            reject: self.reject,
            reject_hint,
            context: self.context.into(),
            ..Message::default()
        };
        match message.msg_type {
            MessageType::MsgSnapshot => message.set_snapshot(store.snapshot_of(&self.log)),
            kind if is_read(kind) => message.entries.push(Entry {
                data: std::mem::take(&mut message.context),
                ..Entry::default()
            }),
            _ => {
                let places = (index + 1..).zip(&self.log);
                message.entries = places.map(|(index, record)| entry(index, record)).collect();
            }
        }
        message
    }

    pub fn about(&self) -> About {
        use MessageType::*;
        let [index, commit, _] = self.indexes;
        let granted = !self.reject;
        let read = read_in(self.context.as_bytes());
        let other = |what: &str| About::Other {
            name: read.map_or(what.to_owned(), |read| format!("{what} of read {read}")),
        };
        match MessageType::from_i32(self.kind).expect("a known kind") {
            MsgRequestVote => About::VoteRequest,
            MsgRequestVoteResponse => About::VoteReply { granted },
            MsgRequestPreVote => About::PreVoteRequest,
            MsgRequestPreVoteResponse => About::PreVoteReply { granted },
            MsgTimeoutNow => About::TimeoutNow,
            MsgAppend => About::Append {
                after: index,
                last: index + self.log.len() as u64,
                commit,
            },
            MsgAppendResponse if self.reject => About::AppendRejected { after: index },
            MsgAppendResponse => About::AppendAccepted { last: index },
            MsgSnapshot => About::InstallSnapshot {
                last: self.log.len() as u64,
            },
            MsgHeartbeat if read.is_some() => other("leadership check"),
            MsgHeartbeatResponse if read.is_some() => other("confirmation"),
            MsgHeartbeat => other("heartbeat"),
            MsgHeartbeatResponse => other("heartbeat reply"),
            MsgReadIndex => other("request for the index"),
            MsgReadIndexResp => other(&format!("index {index}")),
            kind => other(&format!("{kind:?}")),
        }
    }
}
