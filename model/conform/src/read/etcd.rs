//! The trace that go.etcd.io/raft writes when it is built with `-tags=with_tla`.
//!
//! Each of its events has the server's term, role, commit index, voters and the length of its log. What
//! the server did is the difference from its event before, in the light of the message that it last
//! received. A reply is traced when it is queued, before the write that it waits for.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde::Deserialize;

use crate::{Accept, Append, Event, Index, Members, Name, Record, Role, Snapshot, Start, Term};

#[derive(Deserialize)]
pub(super) struct Traced {
    name: Kind,
    nid: Name,
    state: HardState,
    role: TracedRole,
    log: Index,
    /// The voters, and in a joint configuration those that they replace.
    conf: [Option<BTreeSet<Name>>; 2],
    msg: Option<Message>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
enum Kind {
    InitState,
    BecomeCandidate,
    BecomeFollower,
    BecomeLeader,
    Commit,
    Replicate,
    ChangeConf,
    ApplyConfChange,
    Ready,
    SendAppendEntriesRequest,
    ReceiveAppendEntriesRequest,
    SendAppendEntriesResponse,
    ReceiveAppendEntriesResponse,
    SendRequestVoteRequest,
    ReceiveRequestVoteRequest,
    SendRequestVoteResponse,
    ReceiveRequestVoteResponse,
    SendSnapshot,
    ReceiveSnapshot,
}

#[derive(Deserialize)]
struct HardState {
    term: Term,
    /// "0" for nobody.
    vote: Name,
    commit: Index,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
enum TracedRole {
    #[serde(rename = "StateFollower", alias = "StatePreCandidate")]
    Follower,
    #[serde(rename = "StateCandidate")]
    Candidate,
    #[serde(rename = "StateLeader")]
    Leader,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message {
    #[serde(rename = "type")]
    kind: MessageKind,
    term: Term,
    from: Name,
    to: Name,
    /// How many entries it has. For a snapshot, that is its index.
    entries: u64,
    log_term: Term,
    index: Index,
    commit: Index,
    reject: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
enum MessageKind {
    #[serde(rename = "MsgApp")]
    Append,
    #[serde(rename = "MsgAppResp")]
    AppendReply,
    #[serde(rename = "MsgHeartbeat")]
    Heartbeat,
    #[serde(rename = "MsgSnap")]
    Snapshot,
    #[serde(rename = "MsgVote")]
    VoteRequest,
    #[serde(rename = "MsgVoteResp")]
    VoteReply,
    #[serde(other)]
    Other,
}

/// What each server's events so far have shown.
#[derive(Default)]
pub(super) struct Servers(BTreeMap<Name, Server>);

#[derive(Default)]
struct Server {
    /// `None` before its first event, and while it starts.
    previous: Option<Traced>,
    /// Between `InitState` and `BecomeFollower`, it has not yet read its term and vote.
    is_starting: bool,
    members: Members,
    /// The request that it is handling.
    request: Option<Message>,
    /// Whether the next entry that it appends holds a configuration.
    has_proposed_change: bool,
}

impl Servers {
    pub fn read(&mut self, traced: Traced, records: &mut Vec<Record>) {
        let name = traced.nid.clone();
        let server = self.0.entry(name.clone()).or_default();
        server.read(traced, &mut |event| {
            records.push(Record {
                server: name.clone(),
                event,
            });
        });
    }
}

impl Server {
    fn read(&mut self, now: Traced, emit: &mut impl FnMut(Event)) {
        if now.name == Kind::InitState {
            *self = Self {
                is_starting: true,
                ..Self::default()
            };
            return;
        }
        // A file may begin in the middle of a start, whose events show no term.
        if now.name == Kind::ApplyConfChange && self.previous.is_none() && now.state.term == 0 {
            self.is_starting = true;
            return;
        }
        match self.previous.take() {
            Some(before) if !now.ends_bootstrap(&before, self) => self.compare(&before, &now, emit),
            _ => self.begin(&now, emit),
        }
        self.read_message(&now, emit);
        self.has_proposed_change = match now.name {
            Kind::ChangeConf => true,
            Kind::Replicate => self.has_proposed_change,
            _ => false,
        };
        self.previous = Some(now);
    }

    fn begin(&mut self, now: &Traced, emit: &mut impl FnMut(Event)) {
        let role = match now.role {
            TracedRole::Follower => Role::Follower,
            TracedRole::Candidate => Role::Candidate,
            TracedRole::Leader => Role::Leader,
        };
        // A leader appends an entry at once, and no entry has a term below 1.
        let has_own_entry =
            role == Role::Leader && !matches!(now.name, Kind::BecomeLeader | Kind::Replicate);
        let ends_in_own_term = has_own_entry || now.state.term == 1 && now.log > 0;
        emit(Event::Start(Start {
            term: now.state.term,
            vote: now.vote().cloned(),
            last_index: now.log,
            last_term: ends_in_own_term.then_some(now.state.term),
            commit: now.state.commit,
            running: (!std::mem::take(&mut self.is_starting)).then_some(role),
            wiped: false,
            receipts: true,
        }));
        emit(Event::Flush { index: now.log });
        self.compare_members(now, emit);
    }

    fn compare(&mut self, before: &Traced, now: &Traced, emit: &mut impl FnMut(Event)) {
        let term = now.state.term;
        if (before.role, before.state.term) != (now.role, term) {
            emit(match now.role {
                TracedRole::Follower => Event::Follow { term },
                TracedRole::Candidate => Event::Stand { term },
                TracedRole::Leader => Event::Lead { term },
            });
        }
        if let Some(candidate) = now.vote().filter(|&vote| Some(vote) != before.vote()) {
            emit(vote(term, candidate, None));
        }
        self.compare_members(now, emit);
        let request = self.request.as_ref().filter(|request| request.term == term);
        self.compare_logs(before, now, request, emit);
        if now.state.commit != before.state.commit {
            let leader_commit = request.and_then(|request| match request.kind {
                MessageKind::Append => Some(request.commit.min(request.last())),
                MessageKind::Heartbeat => Some(request.commit),
                _ => None,
            });
            emit(Event::Commit {
                index: now.state.commit,
                leader_commit,
            });
        }
    }

    fn compare_members(&mut self, now: &Traced, emit: &mut impl FnMut(Event)) {
        let none = BTreeSet::new();
        let [new, old] = now.conf.each_ref().map(|set| set.as_ref().unwrap_or(&none));
        let (voters, incoming) = if old.is_empty() {
            (new, old)
        } else {
            (old, new)
        };
        if (voters, incoming) != (&self.members.voters, &self.members.incoming) {
            self.members.voters = voters.clone();
            self.members.incoming = incoming.clone();
            emit(Event::Config(Rc::new(self.members.clone())));
        }
    }

    fn compare_logs(
        &self,
        before: &Traced,
        now: &Traced,
        request: Option<&Message>,
        emit: &mut impl FnMut(Event),
    ) {
        let accepts = now.name == Kind::SendAppendEntriesResponse
            && now.msg.as_ref().is_some_and(|reply| !reply.reject);
        match request.map(|request| (request.kind, request)) {
            _ if now.role == TracedRole::Leader && now.log > before.log => {
                emit(Event::Append(Append {
                    index: before.log + 1,
                    term: now.state.term,
                    count: Some(now.log - before.log),
                    data: None,
                    config: None,
                    hides_config: self.has_proposed_change,
                }));
            }
            // An append that begins below the commit index is answered, and not stored.
            Some((MessageKind::Append, append))
                if accepts && append.index >= before.state.commit =>
            {
                emit(Event::Accept(Accept {
                    previous: append.index,
                    previous_term: append.log_term,
                    last: append.last(),
                    length: now.log,
                }));
            }
            Some((MessageKind::Snapshot, snapshot)) if now.state.commit > before.state.commit => {
                emit(Event::Snapshot(Snapshot {
                    index: snapshot.entries,
                    ..Snapshot::default()
                }));
                emit(Event::Resize { last: now.log });
            }
            _ if now.log != before.log => emit(Event::Resize { last: now.log }),
            _ => {}
        }
    }

    fn read_message(&mut self, now: &Traced, emit: &mut impl FnMut(Event)) {
        // These come between a request and its reply.
        if matches!(now.name, Kind::BecomeFollower | Kind::ApplyConfChange) {
            return;
        }
        let request = self.request.take();
        let Some(message) = now.msg.as_ref().filter(|message| !message.reject) else {
            return;
        };
        let &Message { term, index, .. } = message;
        let is_own = message.from == message.to;
        let is_ack = message.kind == MessageKind::AppendReply && index > 0;
        match now.name {
            Kind::ReceiveAppendEntriesRequest
            | Kind::ReceiveRequestVoteRequest
            | Kind::ReceiveSnapshot => self.request = Some(message.clone()),
            Kind::SendRequestVoteResponse if !is_own => {
                let request = request.filter(|request| request.kind == MessageKind::VoteRequest);
                emit(vote(term, &message.to, request.as_ref()));
            }
            Kind::ReceiveRequestVoteResponse => emit(Event::GotVote {
                term,
                from: message.from.clone(),
            }),
            Kind::SendAppendEntriesResponse if is_ack && !is_own => emit(Event::Ack {
                term,
                index,
                queued: true,
            }),
            Kind::ReceiveAppendEntriesResponse if is_ack && !is_own => emit(Event::GotAck {
                term,
                index,
                from: message.from.clone(),
            }),
            // A leader acknowledges its own entries to itself once they are on disk.
            Kind::ReceiveAppendEntriesResponse if is_ack && term == now.state.term => {
                emit(Event::Flush { index });
            }
            _ => {}
        }
    }
}

impl Traced {
    fn vote(&self) -> Option<&Name> {
        Some(&self.state.vote).filter(|vote| vote.as_ref() != "0")
    }

    /// A new cluster's first entries are written into each log in term 1, with no leader.
    fn ends_bootstrap(&self, before: &Self, server: &Server) -> bool {
        let is_filled = before.log == 0 && self.log > 0 && self.state.term == 1;
        is_filled && self.name == Kind::ApplyConfChange && server.request.is_none()
    }
}

impl Message {
    fn last(&self) -> Index {
        self.index.saturating_add(self.entries)
    }
}

fn vote(term: Term, candidate: &Name, request: Option<&Message>) -> Event {
    Event::Vote {
        term,
        candidate: candidate.clone(),
        last_index: request.map(|request| request.index),
        last_term: request.map(|request| request.log_term),
        queued: true,
    }
}
