//! Pipelining (thesis §10.2.2), with the flow control of etcd's Raft.
//!
//! A leader moves a follower's next index when it sends, and so sends each entry once. If an append is lost, the
//! next one is rejected, and the leader falls back to probing. Heartbeats are messages of their own, and it is
//! their replies that set a paused flow going again.

use raftcheck_properties::Index;
use raftcheck_spec::Appends;
use raftcheck_system::ServerId;

use crate::{Body, Progress, Raft, Server, Timer, Turn};

/// How a leader sends to one follower. Without pipelining it never changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Flow {
    /// The leader does not know where the follower's log matches, and may try one append.
    #[default]
    Probe,
    /// It has tried one, and waits for a reply.
    Paused,
    /// It sends ahead. Each set bit is the last index of an append that has had no reply.
    Replicate { in_flight: u64 },
    /// It has sent a snapshot, and sends nothing else until it knows how that went.
    Snapshot,
}

/// A heartbeat checks no entry, so it may commit only what the follower is known to share.
pub fn heartbeat_commit(commit: Index, known: Progress) -> Index {
    commit.min(known.matched)
}

/// Every append in flight may be lost, and then no reply will ever make room. An empty append takes none, and
/// draws an acknowledgement or a rejection.
pub fn probes_when_full() -> bool {
    true
}

impl Raft {
    /// The transport reports how the sending of each snapshot has ended.
    pub(crate) fn snapshot_reports(&self, server: &Server) -> Vec<Timer> {
        let followers = server
            .leader_state()
            .into_iter()
            .flat_map(|leader| &leader.followers);
        followers
            .filter(|(_, known)| known.flow == Flow::Snapshot)
            .flat_map(|(&follower, _)| {
                [
                    Timer::SnapshotSent(follower),
                    Timer::SnapshotFailed(follower),
                ]
            })
            .collect()
    }

    fn is_full(&self, flow: Flow) -> bool {
        matches!(flow, Flow::Replicate { in_flight } if in_flight.count_ones() >= self.options.max_in_flight.into())
    }
}

// The leader's side.
impl Turn<'_> {
    /// Sends as many of the waiting entries as the flow allows. If that is none, it sends an empty append where
    /// that is a probe, or where it `must_speak`.
    pub(crate) fn pump(&mut self, follower: ServerId, mut must_speak: bool) {
        while let Some(known @ Progress { next, flow, .. }) = self.progress(follower)
            && matches!(flow, Flow::Probe | Flow::Replicate { .. })
        {
            let length = match self.options.appends {
                _ if self.raft.is_full(flow) => 0,
                Appends::One => self.sendable_after(next - 1).min(1),
                _ => self.sendable_after(next - 1),
            };
            if length == 0 && !must_speak && flow != Flow::Probe {
                return;
            }
            if next <= self.log.start().index {
                self.send_snapshot(follower);
                let next = self.log.start().index + 1;
                return self.set_progress(
                    follower,
                    Progress {
                        next,
                        flow: Flow::Snapshot,
                        ..known
                    },
                );
            }
            self.send_append(follower, next - 1, length);
            let (next, flow) = match flow {
                _ if length == 0 => return,
                Flow::Replicate { in_flight } => {
                    let last = next - 1 + length;
                    (
                        last + 1,
                        Flow::Replicate {
                            in_flight: in_flight | 1 << last.0,
                        },
                    )
                }
                _ => (next, Flow::Paused),
            };
            self.set_progress(
                follower,
                Progress {
                    next,
                    flow,
                    ..known
                },
            );
            must_speak = false;
        }
    }

    pub(crate) fn send_heartbeats(&mut self) {
        for follower in self.config().members().iter() {
            if let Some(known) = self.progress(follower) {
                let commit = (self.rules.heartbeat_commit)(self.commit_to_tell(), known);
                self.send(follower, Body::Heartbeat { commit });
            }
        }
    }

    /// The follower is there, so whatever it has not acknowledged may have been lost.
    pub(crate) fn on_heartbeat_reply(&mut self, follower: ServerId) {
        let Some(known) = self.progress(follower) else {
            return;
        };
        if known.flow == Flow::Paused {
            self.set_progress(
                follower,
                Progress {
                    flow: Flow::Probe,
                    ..known
                },
            );
        }
        let may_speak = !self.raft.is_full(known.flow) || (self.rules.probes_when_full)();
        self.pump(follower, may_speak && !self.has_caught_up(follower));
    }

    /// The record of a follower after its acknowledgement of `last`, or `None` if that tells nothing new.
    pub(crate) fn piped_on(&self, known: Progress, last: Index) -> Option<Progress> {
        let is_probing = matches!(known.flow, Flow::Probe | Flow::Paused);
        if last < known.matched || last == known.matched && !is_probing {
            return None;
        }
        let (next, flow) = match known.flow {
            Flow::Replicate { in_flight } => {
                let in_flight = in_flight & (u64::MAX << (last.0 + 1));
                (known.next.max(last + 1), Flow::Replicate { in_flight })
            }
            Flow::Snapshot if last < self.log.start().index => {
                (known.next.max(last + 1), Flow::Snapshot)
            }
            _ => (last + 1, Flow::Replicate { in_flight: 0 }),
        };
        Some(Progress {
            next,
            matched: last,
            flow,
        })
    }

    /// A snapshot that was sent may still be lost or refused, so the leader probes in either case.
    pub(crate) fn on_snapshot_report(&mut self, follower: ServerId, has_failed: bool) {
        if let Some(known) = self.progress(follower) {
            let next = if has_failed {
                known.matched + 1
            } else {
                known.next
            };
            self.set_progress(
                follower,
                Progress {
                    next,
                    flow: Flow::Paused,
                    ..known
                },
            );
        }
    }
}

// The follower's side.
impl Turn<'_> {
    /// Only a log that has lost its tail ends before `commit`.
    pub(crate) fn on_heartbeat(&mut self, leader: ServerId, commit: Index) {
        self.commit_up_to(self.commit.max(commit.min(self.log.last_index())));
        self.send(leader, Body::HeartbeatReply);
    }
}
