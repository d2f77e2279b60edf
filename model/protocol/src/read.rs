//! Serving reads without writing them to the log (§8, thesis §6.4).
//!
//! A read gets an index that covers every write answered before it began. Then it waits until that
//! index is applied.

use raftcheck_properties::{Command, Config, Index, Outcome, Request, RequestId, ServerSet};
use raftcheck_spec::{LoneVoterReads, Reads};
use raftcheck_system::{Rename, Renaming, ServerId, rename_fields};

use crate::{Body, Raft, Server, Timer, Turn};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Read {
    pub request: Request,
    /// The server that will answer the client.
    pub served_by: ServerId,
}

rename_fields!(Read: served_by);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReadStage {
    /// A follower waits for its leader's read index.
    Asking,
    /// The leader has noted its commit index, and these servers have confirmed that it leads.
    Confirming {
        index: Index,
        by: ServerSet,
    },
    Confirmed {
        index: Index,
    },
}

impl Rename for ReadStage {
    fn rename(&mut self, to: Renaming<'_>) {
        if let Self::Confirming { by, .. } = self {
            by.rename(to);
        }
    }
}

/// Before it has committed in its own term, a leader's commit index may trail its predecessor's.
pub fn may_give_read_index(leader: &Server) -> bool {
    leader.has_committed_in_own_term()
}

/// A leader may have been replaced without knowing. If a quorum is still in its term after the read
/// has arrived, or has promised to stay in it, no later leader had committed anything by then.
pub fn confirms(raft: &Raft, config: &Config, by: ServerSet) -> bool {
    crate::commit::commits(raft, config, by)
}

/// The state machine, not the log, is what a read sees.
pub fn has_reached(server: &Server, read_index: Index) -> bool {
    server.applied >= read_index
}

impl Raft {
    pub(crate) fn read_timers(&self, server: &Server) -> Vec<Timer> {
        let is_ready = |stage: &ReadStage| matches!(*stage, ReadStage::Confirmed { index } if (self.rules.has_reached)(server, index));
        server
            .reads
            .iter()
            .filter(|(_, stage)| is_ready(stage))
            .map(|(read, _)| Timer::ServeRead(read.request))
            .collect()
    }
}

impl Turn<'_> {
    pub(crate) fn on_read(&mut self, request: Request) {
        let read = self.own(request);
        match self.options.reads {
            Reads::Log => self.on_command(request),
            _ if !(self.rules.may_serve_reads)(self.raft, self.id) => {}
            Reads::Stale => self.serve_read(request),
            _ if self.reads.contains_key(&read) => {}
            Reads::Lease if self.holds_lease() && (self.rules.may_give_read_index)(self) => {
                let index = self.commit;
                self.reads.insert(read, ReadStage::Confirmed { index });
            }
            Reads::Lease => {}
            Reads::Follower if !self.is_leader() => {
                self.reads.insert(read, ReadStage::Asking);
                self.ask_voters(&Body::AskReadIndex { read: request });
            }
            Reads::ReadIndex | Reads::Follower => self.open_read(request, self.id),
        }
    }

    /// The round carries the read's id, so no confirmation from before the read can count for it.
    pub(crate) fn open_read(&mut self, request: Request, served_by: ServerId) {
        let read = Read { request, served_by };
        let voters = self.config().all_voters();
        let shortcut = match voters.len() {
            1 => self.options.lone_voter_reads,
            _ => LoneVoterReads::Usual,
        };
        let is_ready = shortcut == LoneVoterReads::AtOnce || (self.rules.may_give_read_index)(self);
        if !self.is_leader() || !is_ready || self.reads.contains_key(&read) {
            return;
        }
        // The shortcut takes the lone voter to be the leader itself, which a removed leader is not.
        let by = match shortcut {
            LoneVoterReads::Usual => ServerSet::of(self.id),
            _ => voters,
        };
        self.count_confirmations(read, self.commit, by);
        if matches!(self.reads.get(&read), Some(ReadStage::Confirming { .. })) {
            match self.options.batch_reads {
                true => self.join_batch(request.id),
                false => self.ask_voters(&Body::Confirm { read: request.id }),
            }
        }
    }

    pub(crate) fn on_confirmed(&mut self, voter: ServerId, id: RequestId) {
        for (read, stage) in self.reads.clone() {
            if let (ReadStage::Confirming { index, by }, true) =
                (stage, self.is_in_round(id, read.request.id))
            {
                self.count_confirmations(read, index, by | ServerSet::of(voter));
            }
        }
    }

    fn count_confirmations(&mut self, read: Read, index: Index, by: ServerSet) {
        if !(self.rules.confirms)(self.raft, &self.config(), by) {
            self.reads.insert(read, ReadStage::Confirming { index, by });
        } else if read.served_by == self.id {
            self.reads.insert(read, ReadStage::Confirmed { index });
        } else {
            self.reads.remove(&read);
            self.send(
                read.served_by,
                Body::ReadIndex {
                    read: read.request,
                    index,
                },
            );
        }
    }

    /// An index that was given for another read may be too old for this one, so it is refused.
    pub(crate) fn on_read_index(&mut self, request: Request, index: Index) {
        let read = self.own(request);
        if self.reads.get(&read) == Some(&ReadStage::Asking) {
            self.reads.insert(read, ReadStage::Confirmed { index });
        }
    }

    pub(crate) fn serve_read(&mut self, request: Request) {
        let (read, Command::Get(key)) = (self.own(request), request.command) else {
            return;
        };
        self.reads.remove(&read);
        self.answer(request, Outcome::Value(self.machine.values[key]));
    }

    fn own(&self, request: Request) -> Read {
        Read {
            request,
            served_by: self.id,
        }
    }
}
