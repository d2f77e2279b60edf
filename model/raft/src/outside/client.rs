//! A client. It has one operation under way at a time.
//!
//! It sends each request to every server at once. The network then plays out every way of trying one
//! server, timing out, and retrying another under the same id.

use raftcheck_properties::{Command, Key, Request, RequestId};
use raftcheck_system::ServerId;
use serde::{Deserialize, Serialize};
use stateright::actor::Out;

use crate::Raft;
use crate::spec::Write;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Client {
    writes: u8,
    reads: u8,
    waiting: Option<Request>,
    /// The last write, if the spec lets a client misuse its id.
    reusable: Option<Request>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ClientTimer {
    Invoke(Request),
    Retry,
    /// It stops waiting and moves on. The operation may still take effect.
    GiveUp(Request),
}

impl Client {
    pub(crate) fn timers(&self, raft: &Raft, client: ServerId) -> Vec<ClientTimer> {
        let next = self.next_requests(raft, client);
        match self.waiting {
            None => next.into_iter().map(ClientTimer::Invoke).collect(),
            Some(request) if raft.spec.clients.give_up && !next.is_empty() => {
                vec![ClientTimer::Retry, ClientTimer::GiveUp(request)]
            }
            Some(_) => vec![ClientTimer::Retry],
        }
    }

    fn next_requests(&self, raft: &Raft, client: ServerId) -> Vec<Request> {
        let bounds = &raft.spec.bounds;
        let keys = || (0..bounds.keys).map(Key);
        // Every key starts at 1, and no two puts write the same value.
        let value = 2 + (client.index() - raft.plan.servers) as u8 * bounds.writes + self.writes;
        let writes =
            raft.spec.clients.commands.iter().filter(|_| self.writes < bounds.writes).flat_map(
                |write| match write {
                    Write::Put => keys().map(|key| Command::Put(key, value)).collect(),
                    Write::Add => keys().map(Command::Add).collect(),
                    Write::Order => vec![Command::Order],
                },
            );
        let id = RequestId { client, number: self.writes + self.reads + 1 };
        let misuses = writes.clone().filter_map(|command| {
            self.reusable
                .filter(|last| last.command != command)
                .map(|last| Request { command, ..last })
        });
        let reads = keys().filter(|_| self.reads < bounds.reads).map(Command::Get);
        writes.chain(reads).map(|command| Request { id, command }).chain(misuses).collect()
    }

    pub(crate) fn on_timer(&mut self, raft: &Raft, timer: ClientTimer, out: &mut Out<Raft>) {
        match timer {
            ClientTimer::Invoke(request) => {
                self.waiting = Some(request);
                if request.command.is_read() {
                    self.reads += 1;
                } else {
                    self.writes += 1;
                    // An id is misused once: a third use could repeat the first command.
                    let is_fresh = self.reusable.is_none_or(|last| last.id != request.id);
                    self.reusable =
                        Some(request).filter(|_| raft.spec.clients.reuse_ids && is_fresh);
                }
            }
            ClientTimer::Retry => {}
            ClientTimer::GiveUp(_) => self.waiting = None,
        }
        self.waiting.into_iter().for_each(|request| raft.tell_servers(request, out));
    }

    pub(crate) fn on_answer(&mut self, request: Request) {
        self.waiting.take_if(|waiting| *waiting == request);
    }
}
