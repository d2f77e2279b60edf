//! Servers, clients, the worker and the service as one stateright actor, since a model has one type
//! of actor.

use std::borrow::Cow;

use raftcheck_properties::{Outcome, Request};
use raftcheck_system::{Rename, Renaming, ServerId};
use serde::{Deserialize, Serialize};
use stateright::actor::{Actor, Id, Out};

use crate::Raft;
use crate::outside::{Client, ClientTimer, EffectMessage, Service, Worker};
use crate::protocol::{Disk, Message, Server, Timer, Turn};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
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
}

/// Runs after each step of a server, with its state before, and may change its state and its output.
pub type Tamper = fn(before: &Server, after: &mut Server, out: &mut Out<Raft>);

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
            return self.server_step(id, node, out, |turn| turn.on_packet(from, packet));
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
        if let Tick::Server(timer) = *tick {
            return self.server_step(id.into(), node, out, |turn| turn.on_timer(timer));
        }
        match (node.to_mut(), *tick) {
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
        out: &mut Out<Self>,
        step: impl FnOnce(&mut Turn),
    ) {
        let Some(before) = node.server() else { return };
        let mut after = Turn::take(self, id, before, out, step);
        for tamper in &self.tampers {
            tamper(before, after.to_mut(), out);
        }
        if let Cow::Owned(server) = after {
            *node = Cow::Owned(Node::Server(server));
        }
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
