//! Servers, clients, the worker and the service as one stateright actor, since a model has one type
//! of actor.

use std::borrow::Cow;

use raftcheck_properties::{Outcome, Request};
use raftcheck_system::{Input, InputOf, Rename, Renaming, ServerId};
use serde::{Deserialize, Serialize};
use stateright::actor::{Actor, Id, Out};

use crate::Raft;
use crate::faults::Meddling;
use crate::outside::{Client, ClientTimer, EffectMessage, Service, Worker};
use crate::protocol::{Disk, Message, Server, Timer, Turn};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(clippy::large_enum_variant, reason = "nearly every node is a server")]
pub enum Node {
    Server(Server),
    Client(Client),
    Worker(Worker),
    Service(Service),
}

/// Whatever the network carries.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Packet {
    Peer(Message),
    Request(Request),
    Answer(Request, Outcome),
    Effect(EffectMessage),
}

/// Whatever an actor does of its own accord.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tick {
    Server(Timer),
    Client(ClientTimer),
    WorkerCrash,
    /// The spec's partition reaches a server.
    Partition,
}

impl Node {
    pub fn server(&self) -> Option<&Server> {
        match self {
            Self::Server(server) => Some(server),
            _ => None,
        }
    }
}

impl Actor for Raft {
    type State = Node;
    type Msg = Packet;
    type Timer = Tick;
    type Storage = Disk;
    type Random = ();

    fn on_start(&self, id: Id, disk: &Option<Disk>, _: &mut Out<Self>) -> Node {
        match ServerId::from(id) {
            id if id.index() < self.plan.servers => {
                Node::Server(Server::boot(disk.clone().unwrap_or_default()))
            }
            id if id == self.plan.worker() => Node::Worker(Worker::default()),
            id if id == self.plan.service() => Node::Service(Service::default()),
            _ => Node::Client(Client::default()),
        }
    }

    fn on_msg(&self, id: Id, node: &mut Cow<Node>, from: Id, packet: Packet, out: &mut Out<Self>) {
        let (id, from) = (id.into(), from.into());
        if node.server().is_some() {
            return self.server_step(id, node, Input::Deliver { from, message: packet }, out);
        }
        match (node.to_mut(), packet) {
            (Node::Client(client), Packet::Answer(request, _)) => client.on_answer(request),
            (Node::Worker(worker), packet) => worker.on_packet(self, packet, out),
            (Node::Service(service), Packet::Effect(message)) => {
                service.on_message(self, from, message, out)
            }
            _ => {}
        }
    }

    fn on_timeout(&self, id: Id, node: &mut Cow<Node>, tick: &Tick, out: &mut Out<Self>) {
        if let Tick::Server(_) = tick {
            return self.server_step(id.into(), node, Input::Timer(*tick), out);
        }
        match (node.to_mut(), *tick) {
            (Node::Server(server), Tick::Partition) => server.cut = true,
            (Node::Client(client), Tick::Client(timer)) => client.on_timer(self, timer, out),
            (Node::Worker(worker), Tick::WorkerCrash) => worker.restart(),
            _ => {}
        }
    }
}

impl Raft {
    fn server_step(
        &self,
        id: ServerId,
        node: &mut Cow<Node>,
        input: InputOf<Self>,
        out: &mut Out<Self>,
    ) {
        let Some(before) = node.server() else { return };
        if matches!(input, Input::Deliver { from, .. } if !self.is_linked(id, before, from)) {
            return;
        }
        let after = if self.tampers.is_empty() && !before.cut {
            self.turn(id, before, input, out)
        } else {
            let mut step = Meddling::with(self, id, before, &input);
            self.tampers.iter().for_each(|tamper| tamper(&mut step));
            let sent = step.sent.into_iter().filter(|(to, _)| self.is_linked(id, before, *to));
            sent.for_each(|(to, packet)| out.send(to.into(), packet));
            Cow::Owned(step.after)
        };
        if let Cow::Owned(server) = after {
            *node = Cow::Owned(Node::Server(server));
        }
    }

    /// The protocol's own step, with no fault's tampering and no partition.
    pub(crate) fn turn<'s>(
        &self,
        id: ServerId,
        server: &'s Server,
        input: InputOf<Self>,
        out: &mut Out<Self>,
    ) -> Cow<'s, Server> {
        Turn::take(self, id, server, out, |turn| match input {
            Input::Deliver { from, message } => turn.on_packet(from, message),
            Input::Timer(Tick::Server(timer)) => turn.on_timer(timer),
            Input::Timer(_) => {}
        })
    }

    /// Whether the partition lets the server `id` talk to `other`. Clients reach all but lost servers.
    pub(crate) fn is_linked(&self, id: ServerId, server: &Server, other: ServerId) -> bool {
        let other = if other.index() < self.plan.servers { other } else { id };
        !server.cut || self.judge.cluster.reach(id).contains(other)
    }

    pub(crate) fn tell_servers(&self, request: Request, out: &mut Out<Self>) {
        ServerId::all(self.plan.servers)
            .for_each(|server| out.send(server.into(), Packet::Request(request)));
    }
}

// Only servers are alike, and only they have terms.

impl Rename for Node {
    fn rename(&mut self, to: Renaming<'_>) {
        if let Self::Server(server) = self {
            server.rename(to);
        }
    }
}

impl Rename for Packet {
    fn rename(&mut self, to: Renaming<'_>) {
        if let Self::Peer(message) = self {
            message.rename(to);
        }
    }
}

impl Rename for Tick {
    fn rename(&mut self, to: Renaming<'_>) {
        if let Self::Server(timer) = self {
            timer.rename(to);
        }
    }
}
