//! One `RawNode`, driven as the library's documentation asks, unless the options ask for a misuse.

use std::collections::{BTreeMap, BTreeSet};

use raft::eraftpb::{Entry, HardState, Message, MessageType};
use raft::{Config, ProgressState, RawNode, SnapshotStatus, StateRole};
use raftcheck_kit::{Disk, Id, Input, Members, Output, Role, Server, Setup, Term, View};
use serde::Deserialize;

use crate::disk::{Store, change, record, to_bytes};
use crate::key::{self, name};
use crate::messages::{Body, context, read_in};

const SNAPSHOTS_FAIL: &str = "report that its snapshots failed";

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Options {
    pre_vote: bool,
    check_quorum: bool,
    /// Whether pre-votes and their refusals lose the commit index that they carry. A message that crosses terms
    /// counts as always there, with any terms in it, so one that tells what is committed keeps terms open.
    pre_votes_tell_no_commit: bool,
    /// Whether a change of one voter does without the joint stage.
    single_server: bool,
    /// Whether a leader that has applied its own removal is made to step down. raft-rs leaves it in office.
    retire_when_removed: bool,
    misuse: Option<Misuse>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Misuse {
    SendBeforePersisting,
    VoteNotPersisted,
    /// The leader commits whatever a quorum holds, as in Figure 8 of the paper.
    CommitOldTerms,
}

pub struct Node {
    pub raw: RawNode<Store>,
    options: Options,
    /// What a crash would leave, if that is not what raft-rs takes to be stored.
    pub durable: Option<Store>,
    /// Each read that it has passed to raft-rs in this term. No context is used twice, even after a crash.
    pub asked: BTreeSet<u16>,
    /// The index that each confirmed read waits for. A new term drops them, and their clients ask again.
    pub waiting: BTreeMap<u16, u64>,
}

impl Server for Node {
    type Options = Options;
    type Body = Body;

    const OMITS: &[&str] = key::OMITS;

    fn boot(setup: Setup<Options>, disk: Disk) -> Self {
        let store = Store {
            first: setup.config,
            hard: HardState {
                term: disk.term.0,
                vote: disk.vote.map_or(0, |id| id.0 + 1),
                commit: disk.commit,
                ..HardState::default()
            },
            log: disk.log,
            compacted: disk.compacted,
        };
        Self::open(setup.id.0 + 1, store, setup.options)
    }

    /// Whatever raft-rs refuses with an error is simply not done.
    fn take(&mut self, input: Input<Body>, output: &mut Output<Body>) {
        let raw = &mut self.raw;
        let id = raw.raft.id;
        let term = raw.raft.term;
        match input {
            Input::Message { from, body } => {
                let mut message = body.message(from.0 + 1, id, raw.store());
                if message.msg_type == MessageType::MsgReadIndex
                    && std::mem::take(&mut message.term) != term
                {
                    output.bound =
                        Some("a request for a read index arrives in the term in which it was sent");
                    return;
                }
                _ = raw.step(message);
            }
            // A tick starts no campaign on a server that is no voter.
            Input::ElectionTimeout if raw.raft.promotable() => {
                raw.raft.election_elapsed = 0;
                _ = raw.campaign();
            }
            Input::Heartbeat => raw.ping(),
            Input::Propose { data } => _ = raw.propose(Vec::new(), data.into_bytes()),
            Input::Change { to } if self.options.single_server => self.propose_members(&to),
            Input::Change { to } => self.propose_members(&self.latest().joint_with(to)),
            Input::FinishChange => self.propose_members(&self.latest().finished()),
            Input::Transfer { to } => raw.transfer_leader(to.0 + 1),
            Input::Compact { index } => raw.mut_store().compacted = index,
            Input::Read { id: read } if self.asked.insert(read) => {
                raw.read_index(context(id, read))
            }
            Input::Restart => {
                let store = self.durable.take().unwrap_or_else(|| raw.store().clone());
                let asked = std::mem::take(&mut self.asked);
                *self = Self::open(id, store, self.options);
                self.asked = asked;
            }
            Input::Step { name } => self.take_step(&name),
            Input::Tick => panic!("this adapter has no clock: leave protocol.clocks out"),
            Input::ElectionTimeout | Input::Read { .. } => {}
        }
        if self.raw.raft.term != term {
            self.asked.clear();
            self.waiting.clear();
        }
        let sends_early = self.options.misuse == Some(Misuse::SendBeforePersisting);
        let stored =
            (self.durable.take()).or_else(|| sends_early.then(|| self.raw.store().clone()));
        let mut sent = self.settle();
        // Sending each heartbeat as soon as it can be sent saves the states in which it has not been.
        if !sent.is_empty() {
            self.raw.ping();
            sent.extend(self.settle());
        }
        self.durable = stored.filter(|stored| stored != self.raw.store());
        let applied = self.raw.raft.raft_log.applied;
        let served = self.waiting.extract_if(.., |_, index| *index <= applied);
        output.served.extend(served.map(|(read, _)| read));
        sent.into_iter()
            .for_each(|message| self.send(message, output));
    }

    fn set_term(&mut self, Term(term): Term) {
        self.raw.raft.term = term;
        self.settle();
    }

    fn has_queued_disk(&self) -> bool {
        self.options.misuse == Some(Misuse::SendBeforePersisting)
    }

    fn view(&self) -> View {
        let raft = &self.raw.raft;
        let store = self.raw.store();
        let followers = (raft.prs().iter())
            .filter(|(id, _)| raft.state == StateRole::Leader && **id != raft.id);
        View {
            role: match raft.state {
                StateRole::Follower => Role::Follower,
                StateRole::PreCandidate => Role::PreCandidate,
                StateRole::Candidate => Role::Candidate,
                StateRole::Leader => Role::Leader,
            },
            state: Disk {
                vote: name(raft.vote),
                term: Term(raft.term),
                log: store.log.clone(),
                compacted: store.compacted,
                commit: raft.raft_log.committed,
                applied: raft.raft_log.applied,
            },
            durable: self.durable.as_ref().map(|durable| durable.log.clone()),
            progress: followers
                .map(|(id, known)| (Id(id - 1), (known.matched, known.next_idx)))
                .collect(),
        }
    }

    fn steps(&self) -> Vec<&'static str> {
        let raft = &self.raw.raft;
        let leads = raft.state == StateRole::Leader;
        let follows = !leads && raft.leader_id != 0 && raft.election_elapsed == 0;
        let steps = [
            (self.durable.is_some(), "flush"),
            (!self.awaiting_snapshot().is_empty(), SNAPSHOTS_FAIL),
            (
                leads && (raft.check_quorum || raft.lead_transferee.is_some()),
                "check-quorum",
            ),
            (follows && raft.check_quorum, "forget-leader"),
        ];
        (steps
            .into_iter()
            .filter_map(|(is_due, step)| is_due.then_some(step)))
        .collect()
    }
}

impl Node {
    fn open(id: u64, store: Store, options: Options) -> Self {
        let config = Config {
            applied: store.compacted,
            pre_vote: options.pre_vote,
            check_quorum: options.check_quorum,
            max_size_per_msg: match options.misuse {
                // Figure 8 needs the old entry to travel without the new leader's no-op.
                Some(Misuse::CommitOldTerms) => 0,
                _ => raft::NO_LIMIT,
            },
            ..Config::new(id)
        };
        let logger = slog::Logger::root(slog::Discard, slog::o!());
        let mut node = Self {
            raw: RawNode::new(&config, store, &logger).expect("a valid configuration"),
            options,
            durable: None,
            asked: BTreeSet::new(),
            waiting: BTreeMap::new(),
        };
        node.settle();
        node
    }

    fn take_step(&mut self, name: &str) {
        let timeout = self.raw.raft.election_timeout();
        match name {
            "flush" => self.durable = None,
            "forget-leader" => self.raw.raft.election_elapsed = timeout,
            "check-quorum" => {
                self.raw.raft.election_elapsed = timeout;
                self.raw.tick();
                // The tick may or may not have sent heartbeats, by a count that the key omits.
                self.raw.ping();
            }
            _ => (self.awaiting_snapshot().into_iter())
                .for_each(|follower| self.raw.report_snapshot(follower, SnapshotStatus::Failure)),
        }
    }

    fn send(&self, mut message: Message, output: &mut Output<Body>) {
        use MessageType::*;
        match message.msg_type {
            MsgReadIndex if message.from != self.raw.raft.id => {
                output.bound = Some("a request for a read index is passed on only once");
            }
            // It has no term of its own.
            MsgReadIndex => message.term = self.raw.raft.term,
            MsgRequestPreVote | MsgRequestPreVoteResponse
                if self.options.pre_votes_tell_no_commit =>
            {
                message.commit = 0;
                message.commit_term = 0;
            }
            _ => {}
        }
        let body = Body::of(&message);
        output.sent.push((Id(message.to - 1), body.about(), body));
    }

    fn latest(&self) -> &Members {
        let store = self.raw.store();
        store.first.after(&store.log)
    }

    /// raft-rs would turn a change that comes too early into an empty entry.
    fn propose_members(&mut self, next: &Members) {
        if !self.raw.raft.has_pending_conf() {
            _ = (self.raw).propose_conf_change(to_bytes(next), change(self.latest(), next));
        }
    }

    /// Does all that raft-rs has ready, and gives the messages.
    fn settle(&mut self) -> Vec<Message> {
        let raft = &mut self.raw.raft;
        if self.options.misuse == Some(Misuse::CommitOldTerms) && raft.state == StateRole::Leader {
            let (held, _) = raft.mut_prs().maximal_committed_index();
            raft.raft_log.commit_to(held);
        }
        let mut sent = Vec::new();
        while self.raw.has_ready() {
            let mut ready = self.raw.ready();
            sent.extend(ready.take_messages());
            let store = self.raw.mut_store();
            if !ready.snapshot().is_empty() {
                store.log =
                    serde_json::from_slice(&ready.snapshot().data).expect("a snapshot of our own");
                store.compacted = store.log.len() as u64;
            }
            for entry in ready.entries() {
                store.log.truncate(entry.index as usize - 1);
                store.log.push(record(entry));
            }
            if let Some(hard) = ready.hs() {
                store.hard = hard.clone();
                if self.options.misuse == Some(Misuse::VoteNotPersisted) {
                    store.hard.vote = 0;
                }
            }
            sent.extend(ready.take_persisted_messages());
            for read in ready.take_read_states() {
                let id = read_in(&read.request_ctx).expect("a read of our own");
                self.waiting.insert(id, read.index);
            }
            self.apply(&ready.take_committed_entries());
            let mut rest = self.raw.advance(ready);
            if let Some(commit) = rest.commit_index() {
                self.raw.mut_store().hard.commit = commit;
            }
            sent.extend(rest.take_messages());
            self.apply(&rest.take_committed_entries());
            self.raw.advance_apply();
        }
        sent
    }

    fn apply(&mut self, entries: &[Entry]) {
        for entry in entries {
            let Some(next) = record(entry).config else {
                continue;
            };
            let change = change(self.raw.store().members_at(entry.index - 1), &next);
            (self.raw.apply_conf_change(&change)).expect("a committed change applies");
            let raft = &mut self.raw.raft;
            if self.options.retire_when_removed
                && raft.state == StateRole::Leader
                && !raft.promotable()
            {
                let term = raft.term;
                raft.become_follower(term, raft::INVALID_ID);
            }
        }
    }

    fn awaiting_snapshot(&self) -> Vec<u64> {
        let progress = self.raw.raft.prs().iter();
        let waiting = progress.filter(|(_, progress)| progress.state == ProgressState::Snapshot);
        waiting.map(|(&id, _)| id).collect()
    }
}
