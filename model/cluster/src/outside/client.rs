//! A client. It has one operation under way at a time.
//!
//! It sends each request to every server at once. The network then plays out every way of trying one
//! server, timing out, and retrying another under the same id.

use raftcheck_properties::{Command, Key, Request, RequestId};
use raftcheck_spec::Write;
use raftcheck_system::ServerId;

use super::{Sent, Surroundings};
use crate::packet::ClientTimer;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Client {
    writes: u8,
    reads: u8,
    waiting: Option<Request>,
    /// The last write, if the spec lets a client misuse its id.
    reusable: Option<Request>,
}

impl Client {
    pub(super) fn timers(&self, around: Surroundings<'_>, client: ServerId) -> Vec<ClientTimer> {
        let next = self.next_requests(around, client);
        match self.waiting {
            None => next.into_iter().map(ClientTimer::Invoke).collect(),
            // With nothing left to ask, giving up would only excuse an answer.
            Some(request) if around.spec.clients.give_up && !next.is_empty() => {
                vec![ClientTimer::Retry, ClientTimer::GiveUp(request)]
            }
            Some(_) => vec![ClientTimer::Retry],
        }
    }

    fn next_requests(&self, around: Surroundings<'_>, client: ServerId) -> Vec<Request> {
        let bounds = &around.spec.bounds;
        let keys = || (0..bounds.keys).map(Key);
        // Every key starts at 1, and no two puts write the same value.
        let value = 2 + (client.index() - around.plan.servers) as u8 * bounds.writes + self.writes;
        let writes = around
            .spec
            .clients
            .commands
            .iter()
            .filter(|_| self.writes < bounds.writes)
            .flat_map(|write| match write {
                Write::Put => keys().map(|key| Command::Put(key, value)).collect(),
                Write::Add => keys().map(Command::Add).collect(),
                Write::Order => vec![Command::Order],
            });
        let id = RequestId {
            client,
            number: self.writes + self.reads + 1,
        };
        let misuses = writes.clone().filter_map(|command| {
            self.reusable
                .filter(|last| last.command != command)
                .map(|last| Request { command, ..last })
        });
        let reads = keys()
            .filter(|_| self.reads < bounds.reads)
            .map(Command::Get);
        writes
            .chain(reads)
            .map(|command| Request { id, command })
            .chain(misuses)
            .collect()
    }

    /// Each sequence of requests that a client in this state can go on to send, the empty one included. `None` if
    /// there are more than `most`.
    pub(crate) fn sequences(
        &self,
        around: Surroundings<'_>,
        id: ServerId,
        most: usize,
    ) -> Option<Vec<Vec<Request>>> {
        let mut sequences = vec![Vec::new()];
        for request in self.next_requests(around, id) {
            let mut next = self.clone();
            next.on_timer(around, ClientTimer::Invoke(request), &mut Sent::new());
            let rests = next.sequences(around, id, most.checked_sub(sequences.len())?)?;
            sequences.extend(
                rests
                    .into_iter()
                    .map(|rest| [&[request], &rest[..]].concat()),
            );
        }
        Some(sequences)
    }

    pub(super) fn on_timer(
        &mut self,
        around: Surroundings<'_>,
        timer: ClientTimer,
        sent: &mut Sent,
    ) {
        match timer {
            ClientTimer::Invoke(request) => {
                self.waiting = Some(request);
                if request.command.is_read() {
                    self.reads += 1;
                } else {
                    self.writes += 1;
                    // An id is misused once: a third use could repeat the first command.
                    let is_fresh = self.reusable.is_none_or(|last| last.id != request.id);
                    self.reusable = (around.spec.clients.reuse_ids && is_fresh).then_some(request);
                }
            }
            ClientTimer::Retry => {}
            ClientTimer::GiveUp(_) => self.waiting = None,
        }
        self.waiting
            .into_iter()
            .for_each(|request| around.tell_servers(request, sent));
    }

    pub(super) fn on_answer(&mut self, request: Request) {
        self.waiting.take_if(|waiting| *waiting == request);
    }
}
