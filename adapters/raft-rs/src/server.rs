//! One `RawNode`, driven as the library's documentation asks, unless the options ask for a misuse.

use std::collections::{BTreeMap, BTreeSet};

use raft::eraftpb::{Entry, HardState, Message, MessageType};
use raft::{Config, Progress, ProgressState, RawNode, SnapshotStatus, StateRole};
use serde::{Deserialize, Serialize};

use crate::disk::{Disk, Members, Record, to_bytes};
use crate::letters::{Body, Context, Letter, letter};

const SNAPSHOTS_FAIL: &str = "report that its snapshots failed";

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Cue {
    Message { from: u64, body: Body },
    ElectionTimeout,
    Heartbeat,
    Propose { data: String },
    Change { to: Members },
    FinishChange,
    Compact { index: u64 },
    Read { id: u16 },
    Restart,
    Step { name: String },
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Options {
    pre_vote: bool,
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
}

pub struct Server {
    node: RawNode<Disk>,
    options: Options,
    /// What a crash would leave, if that is not what raft-rs takes to be stored.
    durable: Option<Disk>,
    /// Each read that it has passed to raft-rs. A context is never used twice, even after a crash.
    asked: BTreeSet<u16>,
    /// The index that each confirmed read waits for.
    waiting: BTreeMap<u16, u64>,
    sent: Vec<Message>,
    served: Vec<u16>,
}

#[derive(Serialize)]
struct View<'a> {
    role: &'static str,
    term: u64,
    vote: Option<u64>,
    log: &'a [Record],
    durable: Option<&'a [Record]>,
    compacted: u64,
    commit: u64,
    applied: u64,
}

#[derive(Serialize)]
struct Reply<'a, Key> {
    view: View<'a>,
    key: Key,
    sent: Vec<Letter>,
    served: Vec<u16>,
    steps: Vec<&'static str>,
    renames: bool,
}

impl Server {
    pub fn new(id: u64, first: Members, options: Options) -> Self {
        Self::boot(
            id + 1,
            Disk {
                first,
                hard: HardState::default(),
                log: Vec::new(),
                compacted: 0,
            },
            options,
        )
    }

    fn boot(id: u64, disk: Disk, options: Options) -> Self {
        let config = Config {
            applied: disk.compacted,
            pre_vote: options.pre_vote,
            max_size_per_msg: raft::NO_LIMIT,
            ..Config::new(id)
        };
        let node = RawNode::new(
            &config,
            disk,
            &slog::Logger::root(slog::Discard, slog::o!()),
        )
        .expect("a valid configuration");
        Self {
            node,
            options,
            durable: None,
            asked: BTreeSet::new(),
            waiting: BTreeMap::new(),
            sent: Vec::new(),
            served: Vec::new(),
        }
    }

    /// Whatever raft-rs refuses with an error is simply not done.
    pub fn take(&mut self, cue: Cue) {
        (self.sent, self.served) = (Vec::new(), Vec::new());
        let id = self.node.raft.id;
        match cue {
            Cue::Message { from, body } => {
                _ = self
                    .node
                    .step(body.message(from + 1, id, self.node.store()))
            }
            // A tick starts no campaign on a server that is no voter.
            Cue::ElectionTimeout if self.node.raft.promotable() => _ = self.node.campaign(),
            Cue::Propose { data } => _ = self.node.propose(Vec::new(), data.into_bytes()),
            Cue::Change { to }
                if self.options.single_server || to.voters == self.latest().voters =>
            {
                self.propose_members(&to)
            }
            Cue::Change { to } => self.propose_members(&Members {
                voters: self.latest().voters.clone(),
                incoming: to.voters,
                ..to
            }),
            Cue::FinishChange => {
                let Members {
                    incoming, learners, ..
                } = self.latest().clone();
                self.propose_members(&Members {
                    voters: incoming,
                    incoming: BTreeSet::new(),
                    learners,
                })
            }
            Cue::Compact { index } => self.node.mut_store().compacted = index,
            Cue::Read { id } if self.asked.insert(id) => self.node.read_index(to_bytes(&Context(
                id,
                format!("@{}", self.node.raft.id - 1),
            ))),
            Cue::Restart => {
                let disk = self
                    .durable
                    .take()
                    .unwrap_or_else(|| self.node.store().clone());
                *self = Self {
                    asked: std::mem::take(&mut self.asked),
                    ..Self::boot(id, disk, self.options)
                }
            }
            Cue::Step { name } if name == SNAPSHOTS_FAIL => {
                self.awaiting_snapshot().into_iter().for_each(|follower| {
                    self.node.report_snapshot(follower, SnapshotStatus::Failure)
                });
            }
            Cue::Step { .. } => self.durable = None,
            Cue::Heartbeat => self.node.ping(),
            Cue::ElectionTimeout | Cue::Read { .. } => {}
        }
        let sends_early = self.options.misuse == Some(Misuse::SendBeforePersisting);
        let stored = self
            .durable
            .take()
            .or_else(|| sends_early.then(|| self.node.store().clone()));
        self.settle();
        // Sending each heartbeat as soon as it can be sent saves the states in which it has not been.
        if !self.sent.is_empty() {
            self.node.ping();
            self.settle();
        }
        self.durable = stored.filter(|stored| stored != self.node.store());
    }

    fn latest(&self) -> &Members {
        let disk = self.node.store();
        disk.members_at(disk.log.len() as u64)
    }

    /// raft-rs would turn a change that comes too early into an empty entry.
    fn propose_members(&mut self, next: &Members) {
        if !self.node.raft.has_pending_conf() {
            _ = self
                .node
                .propose_conf_change(to_bytes(next), self.latest().change_to(next));
        }
    }

    fn settle(&mut self) {
        while self.node.has_ready() {
            let mut ready = self.node.ready();
            self.sent.extend(ready.take_messages());
            let disk = self.node.mut_store();
            if !ready.snapshot().is_empty() {
                disk.log =
                    serde_json::from_slice(&ready.snapshot().data).expect("a snapshot of our own");
                disk.compacted = disk.log.len() as u64;
            }
            for entry in ready.entries() {
                disk.log.truncate(entry.index as usize - 1);
                disk.log.push(entry.into());
            }
            if let Some(hard) = ready.hs() {
                disk.hard = HardState {
                    vote: if self.options.misuse == Some(Misuse::VoteNotPersisted) {
                        0
                    } else {
                        hard.vote
                    },
                    ..hard.clone()
                };
            }
            self.sent.extend(ready.take_persisted_messages());
            for read in ready.take_read_states() {
                self.waiting.insert(
                    Context::parse(&read.request_ctx)
                        .expect("a read of our own")
                        .0,
                    read.index,
                );
            }
            self.apply(&ready.take_committed_entries());
            let mut rest = self.node.advance(ready);
            rest.commit_index()
                .into_iter()
                .for_each(|commit| self.node.mut_store().hard.commit = commit);
            self.sent.extend(rest.take_messages());
            self.apply(&rest.take_committed_entries());
            self.node.advance_apply();
        }
        let applied = self.node.raft.raft_log.applied;
        self.served.extend(
            self.waiting
                .extract_if(.., |_, index| *index <= applied)
                .map(|(id, _)| id),
        );
    }

    fn apply(&mut self, entries: &[Entry]) {
        for entry in entries {
            if let Some(next) = Record::from(entry).config {
                let change = self
                    .node
                    .store()
                    .members_at(entry.index - 1)
                    .change_to(&next);
                self.node
                    .apply_conf_change(&change)
                    .expect("a committed change applies");
                let raft = &mut self.node.raft;
                if self.options.retire_when_removed
                    && raft.state == StateRole::Leader
                    && !raft.promotable()
                {
                    let term = raft.term;
                    raft.become_follower(term, raft::INVALID_ID);
                }
            }
        }
    }

    fn awaiting_snapshot(&self) -> Vec<u64> {
        self.node
            .raft
            .prs()
            .iter()
            .filter(|(_, progress)| progress.state == ProgressState::Snapshot)
            .map(|(&id, _)| id)
            .collect()
    }

    pub fn reply(&self) -> impl Serialize {
        let raft = &self.node.raft;
        let disk = self.node.store();
        let role = match raft.state {
            StateRole::Follower => "follower",
            StateRole::PreCandidate => "pre-candidate",
            StateRole::Candidate => "candidate",
            StateRole::Leader => "leader",
        };
        let steps = [
            self.durable.as_ref().map(|_| "flush"),
            self.awaiting_snapshot().first().map(|_| SNAPSHOTS_FAIL),
        ];
        // A request for a read index that is passed on twice names a third server as its sender. A
        // letter cannot, so that one is lost.
        let is_passed_on = |message: &&Message| {
            message.msg_type == MessageType::MsgReadIndex && message.from != raft.id
        };
        let sent = self.sent.iter().filter(|message| !is_passed_on(message));
        Reply {
            view: View {
                role,
                term: raft.term,
                vote: raft.vote.checked_sub(1),
                log: &disk.log,
                durable: self.durable.as_ref().map(|durable| &*durable.log),
                compacted: disk.compacted,
                commit: raft.raft_log.committed,
                applied: raft.raft_log.applied,
            },
            key: self.key(),
            sent: sent.map(|message| letter(message, raft.term)).collect(),
            served: self.served.clone(),
            steps: steps.into_iter().flatten().collect(),
            renames: true,
        }
    }

    /// With no ticks and no limit on messages in flight, neither its clocks nor its windows matter.
    /// Only a leader reads the progress of others, and it resets that when it is elected.
    fn key(&self) -> impl Serialize {
        let raft = &self.node.raft;
        let hard = |disk: &Disk| {
            (
                disk.hard.term,
                name(disk.hard.vote),
                disk.hard.commit,
                disk.compacted,
            )
        };
        let leads = raft.state == StateRole::Leader;
        let progress = raft.prs().iter().filter(|_| leads).map(|(&id, known)| {
            let Progress {
                matched,
                next_idx,
                state,
                paused,
                pending_snapshot,
                recent_active,
                ..
            } = *known;
            (
                id,
                (
                    matched,
                    next_idx,
                    state as u8,
                    paused,
                    pending_snapshot,
                    recent_active,
                ),
            )
        });
        let reads = raft.read_only.read_index_queue.iter().map(|context| {
            let read = &raft.read_only.pending_read_index[context];
            let acks = by_server(read.acks.iter().map(|&id| (id, true)));
            (
                Context::parse(context),
                read.index,
                name(read.req.from),
                acks,
            )
        });
        (
            name(raft.leader_id),
            by_server(progress),
            by_server(
                raft.prs()
                    .votes()
                    .iter()
                    .map(|(&id, &granted)| (id, granted)),
            ),
            leads && raft.has_pending_conf(),
            reads.collect::<Vec<_>>(),
            (&self.asked, &self.waiting),
            [
                Some(hard(self.node.store())),
                self.durable.as_ref().map(hard),
            ],
        )
    }
}

/// raft-rs counts servers from 1, and 0 is none.
fn name(id: u64) -> Option<String> {
    id.checked_sub(1).map(|id| format!("@{id}"))
}

fn by_server<T>(items: impl Iterator<Item = (u64, T)>) -> BTreeMap<String, T> {
    items
        .filter_map(|(id, value)| Some((name(id)?, value)))
        .collect()
}
