//! Giving each actor its inputs, across the partition and within the bounds.

use std::borrow::Cow;

use raftcheck_system::{Input, ServerId, Term, catch_panic};
use stateright::actor::{Actor, Id, Out};

use crate::bounds::LocalBound;
use crate::cluster::Cluster;
use crate::erased::{AnyInput, AnySignal};
use crate::node::{Node, ServerNode};
use crate::outside::{Outsider, Surroundings};
use crate::packet::{Packet, Tick};
use crate::replica::{Outbox, Prompt};

impl Actor for Cluster {
    type State = Node;
    type Msg = Packet<AnySignal>;
    type Timer = Tick<AnySignal>;
    type Storage = ();
    type Random = ();

    fn on_start(&self, id: Id, _: &Option<()>, _: &mut Out<Self>) -> Node {
        let id = ServerId::from(id);
        match self.assignment.get(id.index()) {
            Some(&replica) => {
                let state = self.replicas[usize::from(replica)].0.start(id);
                Node::Server(ServerNode {
                    replica,
                    is_cut: false,
                    state,
                })
            }
            None => Node::Outsider(Box::new(Outsider::new(&self.plan, id))),
        }
    }

    fn on_msg(
        &self,
        id: Id,
        node: &mut Cow<Node>,
        from: Id,
        message: Self::Msg,
        out: &mut Out<Self>,
    ) {
        self.step(
            id.into(),
            node,
            Input::Deliver {
                from: from.into(),
                message,
            },
            out,
        );
    }

    fn on_timeout(&self, id: Id, node: &mut Cow<Node>, tick: &Self::Timer, out: &mut Out<Self>) {
        self.step(id.into(), node, Input::Timer(tick.clone()), out);
    }
}

impl Cluster {
    fn step(&self, id: ServerId, node: &mut Cow<Node>, input: AnyInput, out: &mut Out<Self>) {
        let Some(server) = node.server() else {
            if let Node::Outsider(outsider) = node.to_mut() {
                let sent = outsider.step(self.surroundings(), input);
                sent.into_iter()
                    .for_each(|(to, packet)| out.send(to.into(), packet));
            }
            return;
        };
        let next = match input {
            Input::Timer(Tick::Partition) => Some(ServerNode {
                is_cut: true,
                ..server.clone()
            }),
            Input::Timer(Tick::Upgrade | Tick::RollBack) => {
                let (next, sent) = self.change_release(id, server);
                self.send(id, server, sent, out);
                Some(next)
            }
            Input::Timer(Tick::ListTimers) => {
                self.server_timers(id, server);
                self.election_timeout(id, server, self.replica_of(server).term(&server.state));
                panic!("listing the server's election timeouts has panicked")
            }
            Input::Deliver { from, .. } if !self.is_linked(id, server, from) => None,
            input => self.replica_step(id, server, input, out),
        };
        if let Some(next) = next {
            *node = Cow::Owned(Node::Server(next));
        }
    }

    /// A step that passes a bound does nothing. One that panics does not show whether it would have.
    pub(crate) fn replica_step(
        &self,
        id: ServerId,
        server: &ServerNode,
        input: AnyInput,
        out: &mut Out<Self>,
    ) -> Option<ServerNode> {
        let bound = LocalBound::at_stake(&input);
        let step = || self.replica_of(server).step(id, &server.state, input);
        let (state, sent) = match bound {
            None => step(),
            Some(bound) => catch_panic(step).unwrap_or_else(|mut words| {
                if self.is_at(bound, server) {
                    words += &format!(" This step may have been going past bounds.{bound}.");
                }
                std::panic::resume_unwind(Box::new(words))
            }),
        };
        let next = state.map(|state| server.with(state));
        if bound
            .zip(next.as_ref())
            .is_some_and(|(bound, next)| self.passes(bound, server, next))
        {
            return None;
        }
        self.send(id, server, sent, out);
        next
    }

    fn send(
        &self,
        id: ServerId,
        server: &ServerNode,
        sent: Outbox<AnySignal>,
        out: &mut Out<Self>,
    ) {
        for (to, packet) in sent {
            if self.is_linked(id, server, to) {
                out.send(to.into(), packet);
            }
        }
    }

    /// Whether the partition lets the server `id` talk to `other`. Clients reach all but lost servers,
    /// and a lost server does not even reach itself.
    pub(crate) fn is_linked(&self, id: ServerId, server: &ServerNode, other: ServerId) -> bool {
        let other = if other.index() < self.plan.servers {
            other
        } else {
            id
        };
        !server.is_cut || self.judge.roster.reach(id).contains(other)
    }

    pub(crate) fn surroundings(&self) -> Surroundings<'_> {
        Surroundings {
            spec: &self.spec,
            plan: &self.plan,
        }
    }

    /// What an actor may do of its own accord, other than time out.
    pub(crate) fn ticks(&self, id: ServerId, node: &Node) -> Vec<Tick<AnySignal>> {
        match node {
            Node::Outsider(outsider) => outsider.timers(self.surroundings(), id),
            Node::Server(server) => {
                let partition = self.judge.roster.partition.is_some() && !server.is_cut;
                let mut ticks = self.listed(id, server, || self.server_timers(id, server));
                ticks.extend(partition.then_some(Tick::Partition));
                ticks.extend(self.upgrade_tick(id, server));
                ticks
            }
        }
    }

    /// The ticks by which an actor may time out, when the next term is `new`.
    pub(crate) fn timeouts(&self, id: ServerId, node: &Node, new: Term) -> Vec<Tick<AnySignal>> {
        let Some(server) = node.server() else {
            return Vec::new();
        };
        self.listed(id, server, || self.election_timeout(id, server, new))
    }

    /// A lost server has no timers. A panic in the `list` becomes a step that panics.
    fn listed<T: IntoIterator<Item = AnySignal>>(
        &self,
        id: ServerId,
        server: &ServerNode,
        list: impl FnOnce() -> T,
    ) -> Vec<Tick<AnySignal>> {
        if !self.is_linked(id, server, id) {
            return Vec::new();
        }
        match catch_panic(list) {
            Ok(timers) => timers.into_iter().map(Tick::Server).collect(),
            Err(_) => vec![Tick::ListTimers],
        }
    }

    fn server_timers(&self, id: ServerId, server: &ServerNode) -> Vec<AnySignal> {
        let replica = self.replica_of(server);
        let prompts = self
            .prompts(id, server, &replica.view(&server.state))
            .into_iter();
        let mut timers = replica.timers(id, &server.state);
        timers.extend(prompts.filter_map(|prompt| replica.timer_for(id, &server.state, prompt)));
        timers
    }

    fn election_timeout(&self, id: ServerId, server: &ServerNode, new: Term) -> Option<AnySignal> {
        self.replica_of(server)
            .timer_for(id, &server.state, Prompt::ElectionTimeout(new))
    }
}
