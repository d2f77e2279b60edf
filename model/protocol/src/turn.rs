//! One step of one server: which handler gets which input.

use std::borrow::Cow;
use std::ops::{Deref, DerefMut};

use raftcheck_cluster::Outbox;
use raftcheck_properties::Config;
use raftcheck_spec::StaleRequests;
use raftcheck_system::ServerId;

use crate::queue::OpenQueue;
use crate::{Body, Message, Options, Packet, Raft, Role, Rules, Server, Timer};

/// One step of one server, while it is being taken. It dereferences to the server's state.
pub struct Turn<'t> {
    pub(crate) raft: &'t Raft,
    pub(crate) rules: &'t Rules,
    pub(crate) options: &'t Options,
    pub(crate) id: ServerId,
    server: Cow<'t, Server>,
    pub(crate) outbox: &'t mut Outbox<Message>,
    /// The sender of the message in hand, and its generation.
    pub(crate) sender: Option<(ServerId, u8)>,
    /// `None` if every write completes at once.
    pub(crate) queue: Option<OpenQueue>,
    pub(crate) has_restarted: bool,
}

impl Turn<'_> {
    /// The state that `step` leaves, or `None` if it has not touched it.
    pub fn take(
        raft: &Raft,
        id: ServerId,
        server: &Server,
        outbox: &mut Outbox<Message>,
        step: impl FnOnce(&mut Turn),
    ) -> Option<Server> {
        let earlier = outbox.len();
        let mut turn = Turn {
            raft,
            rules: &raft.rules,
            options: &raft.options,
            id,
            server: Cow::Borrowed(server),
            outbox,
            sender: None,
            queue: raft.open_queue(server),
            has_restarted: false,
        };
        step(&mut turn);
        turn.note_unsaved_commit(server);
        if !turn.queue_writes() {
            turn.outbox.truncate(earlier);
            return None;
        }
        match turn.server {
            Cow::Borrowed(_) => None,
            Cow::Owned(changed) => Some(changed),
        }
    }

    pub fn on_packet(&mut self, from: ServerId, packet: Packet) {
        match packet {
            Packet::Peer(message) => self.on_message(from, message),
            Packet::Request(request) if request.command.is_read() => self.on_read(request),
            Packet::Request(request) => self.on_command(request),
            Packet::Answer(..) | Packet::Effect(_) => {}
        }
    }

    fn on_message(&mut self, from: ServerId, message: Message) {
        if self.is_for_another(from, message.incarnations) || self.stands_by_leader(&message) {
            return;
        }
        self.sender = Some((from, message.incarnations.from_generation));
        if (self.rules.is_stale)(self, &message) {
            return self.on_stale_message(from, &message.body);
        }
        if message.term > self.term && !matches!(message.body, Body::RequestPreVote { .. }) {
            self.enter_term(message.term);
        }
        match message.body {
            Body::RequestVote { last, .. } => self.on_request_vote(from, last),
            Body::Vote { granted } => self.on_vote(from, granted),
            Body::RequestPreVote { term, last } => self.on_request_pre_vote(from, term, last),
            Body::PreVote { term } => self.on_pre_vote(from, term),
            Body::Accepted { last } => self.on_accepted(from, last),
            Body::Rejected { prev, hint } => self.on_rejected(from, prev, hint),
            Body::Confirmed { read } => self.on_confirmed(from, read),
            Body::AskReadIndex { read } => self.open_read(read, from),
            Body::ReadIndex { read, index } => self.on_read_index(read, index),
            Body::Promise { round } => self.on_promise(from, round),
            Body::HeartbeatReply => self.on_heartbeat_reply(from),
            Body::Forward { request } => self.append_request(request),
            Body::AskRepair { loss, held } => self.on_ask_repair(from, loss, held),
            Body::RepairUpTo { loss, target } => self.on_repair_target(loss, target),
            // Only a leader sends these, so another leader of the term has no use for them.
            Body::Append(_)
            | Body::Snapshot(_)
            | Body::Chunk { .. }
            | Body::Heartbeat { .. }
            | Body::Confirm { .. }
            | Body::AskPromise { .. }
            | Body::TimeoutNow
                if self.is_leader() => {}
            Body::Append(append) => self.following().on_append(from, &append),
            Body::Snapshot(snapshot) => self.following().on_snapshot(from, *snapshot),
            Body::Chunk {
                snapshot,
                number,
                done,
            } => self.on_chunk(from, *snapshot, number, done),
            Body::Heartbeat { commit } => self.following().on_heartbeat(from, commit),
            Body::Confirm { read } => self.following().send(from, Body::Confirmed { read }),
            Body::AskPromise { round } => self.following().on_ask_promise(from, round),
            Body::TimeoutNow => self.following().on_timeout_now(),
        }
    }

    /// §5.1: rejecting a stale request tells its sender the newer term. Ignoring it is a lost reply.
    fn on_stale_message(&mut self, from: ServerId, body: &Body) {
        if self.options.stale_requests == StaleRequests::Reject {
            match body {
                Body::RequestVote { .. } | Body::RequestPreVote { .. } => {
                    self.send(from, Body::Vote { granted: false })
                }
                Body::Append(append) => self.reject(from, append.prev.index),
                Body::Snapshot(snapshot) | Body::Chunk { snapshot, .. } => {
                    self.reject(from, snapshot.index)
                }
                Body::Heartbeat { .. } => self.send(from, Body::HeartbeatReply),
                _ => {}
            }
        }
    }

    pub fn on_timer(&mut self, timer: Timer) {
        match timer {
            Timer::Election(term) => self.on_election_timeout(term),
            Timer::ForgetLeader => self.heard_leader = false,
            Timer::StepDown | Timer::CheckQuorum(_) | Timer::DiskTimeout => self.become_follower(),
            Timer::Transfer(target) => self.transfer(target),
            Timer::GiveUpTransfer => self.give_up_transfer(),
            Timer::Propose(payload) => self.append(payload),
            Timer::Heartbeat => self.beat(),
            Timer::SnapshotSent(follower) => self.on_snapshot_report(follower, false),
            Timer::SnapshotFailed(follower) => self.on_snapshot_report(follower, true),
            Timer::Apply => self.apply_up_to(self.applied + 1),
            Timer::BeginChange(change) => self.begin_change(change),
            Timer::FinishChange => self.finish_change(),
            Timer::Compact(index) => self.compact(index),
            Timer::ServeRead(read) => self.serve_read(read),
            Timer::AskLease => self.ask_lease(),
            Timer::LeaseEnd => self.end_lease(),
            Timer::PromiseEnd => self.promises.clear(),
            Timer::Flush => self.flush(),
            Timer::SaveCommit => self.unsaved = 0,
            Timer::Stall => self.is_stalled = true,
            Timer::Crash => self.restart(),
            Timer::TornWrite => {
                self.tear_write();
                self.restart();
            }
            Timer::LoseTail(kept) => self.lose_tail(kept),
            Timer::Wipe => self.wipe(),
            Timer::ForceShrink => self.force_shrink(),
        }
    }

    /// §5.2: whoever hears from the leader of its term follows it.
    pub(crate) fn following(&mut self) -> &mut Self {
        self.role = Role::Follower;
        self.heard_leader = self.options.pre_voters_stand_by_leader();
        if let Some((leader, _)) = self.sender {
            self.ask_for_repair(leader);
        }
        self
    }

    /// Whether the step has so far left the server as it was.
    pub(crate) fn is_untouched(&self) -> bool {
        matches!(self.server, Cow::Borrowed(_))
    }

    pub fn config(&self) -> Config {
        self.raft.config(self)
    }

    pub fn send(&mut self, to: ServerId, body: Body) {
        let message = Message {
            term: self.term,
            incarnations: self.incarnations(to),
            body,
        };
        match &mut self.queue {
            Some(queue) if (self.rules.waits_for_disk)(&message.body) => queue.hold(to, message),
            _ => self.outbox.push((to, Packet::Peer(message))),
        }
    }

    /// Sends to every voter but itself.
    pub(crate) fn ask_voters(&mut self, body: &Body) {
        for voter in self.config().all_voters().iter() {
            if voter != self.id {
                self.send(voter, body.clone());
            }
        }
    }
}

impl Deref for Turn<'_> {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

impl DerefMut for Turn<'_> {
    fn deref_mut(&mut self) -> &mut Server {
        self.server.to_mut()
    }
}
