//! The worker that carries out the intents in the outbox: claim, call, record. It may crash between
//! any two, so a later owner cannot know whether an earlier one's call got through.

use std::collections::BTreeSet;

use raftcheck_properties::{Command, Outcome, Request, RequestId};
use raftcheck_spec::OnDoubt;

use super::{Sent, Surroundings};
use crate::packet::{EffectMessage, Packet};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Worker {
    pub(super) crashes: u8,
    /// How many requests the worker has sent. It survives a crash, so no two share an id.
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
    pub(super) fn restart(&mut self) {
        *self = Self {
            crashes: self.crashes + 1,
            requests: self.requests,
            ..Self::default()
        };
    }

    pub(super) fn on_packet(
        &mut self,
        around: Surroundings<'_>,
        packet: Packet<()>,
        sent: &mut Sent,
    ) {
        match (self.task, packet) {
            (Task::Idle, Packet::Effect(EffectMessage::Intent(effect)))
                if self.taken.insert(effect) =>
            {
                self.task = Task::Claiming(self.submit(around, Command::Claim(effect), sent));
            }
            (Task::Claiming(claim), Packet::Answer(request, outcome)) if request == claim => {
                match (claim.command, outcome) {
                    (Command::Claim(effect), Outcome::Claimed(generation)) => {
                        self.on_claimed(around, effect, generation, sent)
                    }
                    _ => self.task = Task::Idle,
                }
            }
            (
                task,
                Packet::Effect(EffectMessage::Reply {
                    effect,
                    generation,
                    done,
                }),
            ) if task == (Task::Calling { effect, generation }) => {
                if done {
                    self.settle(
                        around,
                        Command::Settle {
                            intent: effect,
                            generation,
                            certain: true,
                        },
                        sent,
                    );
                } else {
                    sent.push((
                        around.plan.service(),
                        Packet::Effect(EffectMessage::Call { effect, generation }),
                    ));
                }
            }
            _ => {}
        }
    }

    /// Only the first owner knows that nothing has happened yet. A later one looks the effect up. If
    /// the service cannot say, the outcome is uncertain, and calling again could repeat it.
    fn on_claimed(
        &mut self,
        around: Surroundings<'_>,
        effect: RequestId,
        generation: u8,
        sent: &mut Sent,
    ) {
        let message = match (
            generation,
            around.spec.effects.is_idempotent(effect),
            around.spec.effects.on_doubt,
        ) {
            (1, ..) | (_, _, OnDoubt::Retry) => EffectMessage::Call { effect, generation },
            (_, true, _) => EffectMessage::Lookup { effect, generation },
            (_, false, _) => {
                return self.settle(
                    around,
                    Command::Settle {
                        intent: effect,
                        generation,
                        certain: false,
                    },
                    sent,
                );
            }
        };
        self.task = Task::Calling { effect, generation };
        sent.push((around.plan.service(), Packet::Effect(message)));
    }

    fn settle(&mut self, around: Surroundings<'_>, command: Command, sent: &mut Sent) {
        self.submit(around, command, sent);
        self.task = Task::Idle;
    }

    fn submit(&mut self, around: Surroundings<'_>, command: Command, sent: &mut Sent) -> Request {
        self.requests += 1;
        let request = Request {
            id: RequestId {
                client: around.plan.worker(),
                number: self.requests,
            },
            command,
        };
        around.tell_servers(request, sent);
        request
    }
}
