//! What makes a search faster and a simulation luckier. No verdict depends on any of it.

use itertools::Itertools;
use raftcheck_properties::{Role, StepKind};
use raftcheck_system::{Hints, InputOf, TimerKind};

use crate::cluster::Cluster;
use crate::node::Node;
use crate::observe::tick_cause;
use crate::packet::{EffectMessage, Packet};

impl Cluster {
    fn role(&self, node: &Node) -> Role {
        node.server().map_or(Role::Outsider, |server| {
            self.replica_of(server).role(&server.state)
        })
    }
}

impl Hints for Cluster {
    fn expects(&self, node: &Node, packet: &Self::Msg) -> bool {
        match (node.server(), packet) {
            (Some(server), Packet::Peer(message)) => {
                self.replica_of(server).expects(&server.state, message)
            }
            (Some(_), Packet::Request(_)) | (None, Packet::Effect(EffectMessage::Intent(_))) => {
                true
            }
            _ => false,
        }
    }

    fn prefetch(
        &self,
        node: &Node,
        inputs: &mut dyn Iterator<Item = &InputOf<Self>>,
        will_change: bool,
    ) {
        if let Some(server) = node.server() {
            self.replica_of(server)
                .prefetch(&server.state, inputs, will_change);
        }
    }

    fn sort_priority(&self, node: &Node) -> u8 {
        match self.role(node) {
            Role::Leader => 2,
            Role::Candidate => 1,
            Role::PreCandidate | Role::Follower | Role::Outsider => 0,
        }
    }

    /// A follower only answers, and a pre-candidate troubles nobody until it stands.
    fn is_lazy(&self, node: &Node) -> bool {
        matches!(self.role(node), Role::Follower | Role::PreCandidate)
    }

    fn timer_kind(&self, tick: &Self::Timer) -> TimerKind {
        use StepKind::*;
        let kind = StepKind::from(tick_cause(tick).what);
        let setbacks = [
            ElectionTimeout,
            StepDown,
            Transfer,
            Restart,
            Upgrade,
            RollBack,
            QuorumCheck,
            TornWrite,
            LoseTail,
            Wipe,
            ForceShrink,
            GiveUp,
            LeaseEnd,
        ];
        TimerKind {
            number: kind as u8,
            is_setback: setbacks.contains(&kind),
        }
    }

    fn abstractions(&self, nodes: &[&Node]) -> Vec<u64> {
        let servers = nodes
            .iter()
            .filter_map(|node| Some(&node.server()?.state))
            .collect_vec();
        let outsiders = nodes
            .iter()
            .filter_map(|node| node.outsider())
            .collect_vec();
        self.replicas[0].0.abstractions(&servers, &outsiders)
    }
}
