//! What makes a search faster and a simulation luckier. No verdict depends on any of it.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;
use itertools::Itertools;
use raftcheck_properties::{StepKind, What};
use raftcheck_system::{Term, TimerKind};

use crate::outside::EffectMessage;
use crate::protocol::{Body, Role, Server};
use crate::{Node, Packet, Raft};

pub fn expects(raft: &Raft, node: &Node, packet: &Packet) -> bool {
    match (node, packet) {
        (Node::Server(_), Packet::Request(_))
        | (Node::Worker(_), Packet::Effect(EffectMessage::Intent(_))) => true,
        (Node::Server(server), Packet::Peer(message)) => {
            let lowest_term =
                server.writes.as_ref().map_or(server.term, |writes| writes.flushed.term);
            let is_current = message.term >= lowest_term;
            match message.body {
                _ if message.postmark.to_generation < (raft.rules.generation)(server) => false,
                // A read can be served again, and a pre-vote asked for again.
                Body::Confirmed { .. } => is_current && server.is_leader(),
                Body::AskReadIndex { .. } => is_current && server.role != Role::Follower,
                Body::RequestPreVote { term, .. } | Body::PreVote { term } => term > lowest_term,
                Body::Vote { .. }
                | Body::Accepted { .. }
                | Body::Rejected { .. }
                | Body::Promise { .. } => message.term > lowest_term,
                _ => is_current,
            }
        }
        _ => false,
    }
}

pub fn sort_priority(node: &Node) -> u8 {
    match node.server().map(|server| &server.role) {
        Some(Role::Leader(_)) => 2,
        Some(Role::Candidate { .. }) => 1,
        _ => 0,
    }
}

pub fn is_lazy(node: &Node) -> bool {
    node.server().is_some_and(|server| server.role == Role::Follower)
}

pub fn timer_kind(what: What) -> TimerKind {
    use StepKind::*;
    let kind = StepKind::from(what);
    let setbacks =
        [ElectionTimeout, StepDown, Transfer, Restart, Wipe, ForceShrink, GiveUp, LeaseEnd];
    TimerKind { number: kind as u8, is_setback: setbacks.contains(&kind) }
}

/// How the logs have forked, with and without the number of servers on each branch. Then how far the
/// membership has come, and how far the clients' work.
pub fn abstractions(nodes: &[&Node]) -> Vec<u64> {
    let servers = || nodes.iter().filter_map(|node| node.server());
    let terms = servers()
        .flat_map(|server| &server.log.entries)
        .map(|entry| entry.term)
        .sorted()
        .dedup()
        .collect_vec();
    let rank = |term: Term| terms.partition_point(|&lower| lower < term);
    let top = servers().map(|server| server.term).max();
    let branch = |server: &Server| {
        let ranks = server.log.entries.iter().map(|entry| rank(entry.term)).collect_vec();
        let office = server
            .is_leader()
            .then(|| (server.commit, rank(server.term), Some(server.term) == top));
        hash((server.log.start().index, ranks, office))
    };
    let branches = servers().map(branch).sorted_unstable().collect_vec();
    let stage = |server: &Server| {
        let config = server.log.config_at(server.log.last_index());
        let stage = config
            .map(|(index, config)| (config.changes, config.is_joint(), index <= server.commit));
        (stage, server.is_leader(), server.wipes)
    };
    let furthest =
        servers().map(|server| (server.applied, &server.machine)).max().map(|(_, machine)| machine);
    let work = furthest.map(|machine| {
        (
            machine.outbox.values().collect_vec(),
            machine.records.len().min(2),
            machine.expired.is_empty(),
        )
    });
    let effects = nodes.iter().filter(|node| matches!(node, Node::Worker(_) | Node::Service(_)));
    vec![
        hash(&branches),
        hash(branches.iter().dedup().collect_vec()),
        hash(servers().map(stage).sorted_unstable().dedup().collect_vec()),
        hash((work, effects.collect_vec())),
    ]
}

pub fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}
