//! The actors around the servers: clients, and the worker and the service behind outside effects.

mod client;
mod service;
mod worker;

use raftcheck_properties::{Request, RequestId};
use raftcheck_spec::{Plan, Spec};
use raftcheck_system::{Input, ServerId};

use crate::packet::{Packet, Tick};
pub(crate) use client::Client;
use service::Service;
use worker::Worker;

/// The state of an actor that is no server.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Outsider {
    Client(Client),
    Worker(Worker),
    Service(Service),
}

/// All that an outsider knows of the cluster.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    pub spec: &'a Spec,
    pub plan: &'a Plan,
}

/// What an outsider sends, each packet with its recipient. None is a server's message.
type Sent = Vec<(ServerId, Packet<()>)>;

impl Surroundings<'_> {
    fn tell_servers(self, request: Request, sent: &mut Sent) {
        sent.extend(ServerId::all(self.plan.servers).map(|id| (id, Packet::Request(request))));
    }
}

impl Outsider {
    pub(crate) fn new(plan: &Plan, id: ServerId) -> Self {
        match id {
            id if id == plan.worker() => Self::Worker(Worker::default()),
            id if id == plan.service() => Self::Service(Service::default()),
            _ => Self::Client(Client::default()),
        }
    }

    pub(crate) fn timers<T>(&self, around: Surroundings<'_>, id: ServerId) -> Vec<Tick<T>> {
        let Spec {
            bounds, failures, ..
        } = around.spec;
        match self {
            Self::Client(client) => client
                .timers(around, id)
                .into_iter()
                .map(Tick::Client)
                .collect(),
            Self::Worker(worker) if failures.crashes && worker.crashes < bounds.worker_crashes => {
                vec![Tick::WorkerCrash]
            }
            Self::Worker(_) | Self::Service(_) => Vec::new(),
        }
    }

    /// Handles one input, and gives what it sends.
    pub(crate) fn step<M, T>(
        &mut self,
        around: Surroundings<'_>,
        input: Input<Packet<M>, Tick<T>>,
    ) -> Vec<(ServerId, Packet<M>)> {
        let mut sent = Sent::new();
        match (self, input) {
            (
                Self::Client(client),
                Input::Deliver {
                    message: Packet::Answer(request, _),
                    ..
                },
            ) => client.on_answer(request),
            (Self::Client(client), Input::Timer(Tick::Client(timer))) => {
                client.on_timer(around, timer, &mut sent)
            }
            (Self::Worker(worker), Input::Deliver { message, .. }) => {
                worker.on_packet(around, message.map(|_| ()), &mut sent)
            }
            (Self::Worker(worker), Input::Timer(Tick::WorkerCrash)) => worker.restart(),
            (
                Self::Service(service),
                Input::Deliver {
                    from,
                    message: Packet::Effect(message),
                },
            ) => service.on_message(around, from, message, &mut sent),
            _ => {}
        }
        let retyped = |(to, packet): (_, Packet<()>)| Some((to, packet.and_then(|()| None)?));
        sent.into_iter().filter_map(retyped).collect()
    }

    /// The calls that the outside service has carried out, if this is that service.
    pub(crate) fn calls(&self) -> Vec<(RequestId, u8)> {
        match self {
            Self::Service(service) => service.carried_out.iter().copied().collect(),
            Self::Client(_) | Self::Worker(_) => Vec::new(),
        }
    }
}
