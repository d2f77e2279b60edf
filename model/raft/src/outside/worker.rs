//! The worker that carries out the intents in the outbox: claim, call, record. It may crash between
//! any two, so a later owner cannot know whether an earlier one's call got through.

use std::collections::BTreeSet;

use raftcheck_properties::{Command, Outcome, Request, RequestId};
use stateright::actor::Out;

use super::EffectMessage;
use crate::spec::OnDoubt;
use crate::{Packet, Raft};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Worker {
    pub(crate) crashes: u8,
    /// Its requests never share an id, even across a crash.
    requests: u8,
    /// The intents that it has taken up since it last started.
    taken: BTreeSet<RequestId>,
    task: Task,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Task {
    #[default]
    Idle,
    Claiming(Request),
    Calling {
        effect: RequestId,
        generation: u8,
    },
}

impl Worker {
    pub(crate) fn restart(&mut self) {
        *self = Self { crashes: self.crashes + 1, requests: self.requests, ..Self::default() };
    }

    pub(crate) fn on_packet(&mut self, raft: &Raft, packet: Packet, out: &mut Out<Raft>) {
        match (self.task, packet) {
            (Task::Idle, Packet::Effect(EffectMessage::Intent(effect)))
                if self.taken.insert(effect) =>
            {
                self.task = Task::Claiming(self.submit(raft, Command::Claim(effect), out));
            }
            (Task::Claiming(claim), Packet::Answer(request, outcome)) if request == claim => {
                match (claim.command, outcome) {
                    (Command::Claim(effect), Outcome::Claimed(generation)) => {
                        self.on_claimed(raft, effect, generation, out)
                    }
                    _ => self.task = Task::Idle,
                }
            }
            (task, Packet::Effect(EffectMessage::Reply { effect, generation, done }))
                if task == (Task::Calling { effect, generation }) =>
            {
                if done {
                    self.settle(
                        raft,
                        Command::Settle { intent: effect, generation, certain: true },
                        out,
                    );
                } else {
                    out.send(
                        raft.plan.service().into(),
                        Packet::Effect(EffectMessage::Call { effect, generation }),
                    );
                }
            }
            _ => {}
        }
    }

    /// Only the first owner knows that nothing has happened yet. A later one looks the effect up. If
    /// the service cannot say, the outcome is uncertain, and calling again could repeat it.
    fn on_claimed(&mut self, raft: &Raft, effect: RequestId, generation: u8, out: &mut Out<Raft>) {
        let message =
            match (generation, raft.spec.effects.is_idempotent(effect), raft.spec.effects.on_doubt)
            {
                (1, ..) | (_, _, OnDoubt::Retry) => EffectMessage::Call { effect, generation },
                (_, true, _) => EffectMessage::Lookup { effect, generation },
                (_, false, _) => {
                    return self.settle(
                        raft,
                        Command::Settle { intent: effect, generation, certain: false },
                        out,
                    );
                }
            };
        self.task = Task::Calling { effect, generation };
        out.send(raft.plan.service().into(), Packet::Effect(message));
    }

    fn settle(&mut self, raft: &Raft, command: Command, out: &mut Out<Raft>) {
        self.submit(raft, command, out);
        self.task = Task::Idle;
    }

    fn submit(&mut self, raft: &Raft, command: Command, out: &mut Out<Raft>) -> Request {
        self.requests += 1;
        let request = Request {
            id: RequestId { client: raft.plan.worker(), number: self.requests },
            command,
        };
        raft.tell_servers(request, out);
        request
    }
}
