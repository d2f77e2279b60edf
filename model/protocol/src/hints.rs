//! What makes a search faster and a simulation luckier. No verdict depends on any of it.

use itertools::Itertools;
use raftcheck_cluster::{Outsider, stable_hash};
use raftcheck_system::Term;

use crate::{Body, Message, Raft, Role, Server};

/// Whether a message that does nothing to the `server` now is likely to do something later.
pub fn expects(raft: &Raft, server: &Server, message: &Message) -> bool {
    let lowest_term = server.term_on_disk();
    let is_current = message.term >= lowest_term;
    match message.body {
        _ if message.incarnations.to_generation < (raft.rules.generation)(server) => false,
        // A read can be served again, and a pre-vote asked for again.
        Body::Confirmed { .. } => is_current && server.is_leader(),
        Body::AskReadIndex { .. } | Body::Forward { .. } => {
            is_current && server.role != Role::Follower
        }
        Body::HeartbeatReply | Body::AskRepair { .. } => is_current && server.is_leader(),
        Body::RequestPreVote { term, .. } | Body::PreVote { term } => term > lowest_term,
        Body::Vote { .. }
        | Body::Accepted { .. }
        | Body::Rejected { .. }
        | Body::Promise { .. } => message.term > lowest_term,
        _ => is_current,
    }
}

/// How the logs have forked, with and without the number of servers on each branch. Then how far the
/// membership has come, and how far the clients' work.
pub fn abstractions(servers: &[&Server], outsiders: &[&Outsider]) -> Vec<u64> {
    let servers = || servers.iter().copied();
    let terms = servers()
        .flat_map(|server| &server.log.entries)
        .map(|entry| entry.term)
        .sorted()
        .dedup()
        .collect_vec();
    let rank = |term: Term| terms.partition_point(|&lower| lower < term);
    let top = servers().map(|server| server.term).max();
    let branch = |server: &Server| {
        let ranks = server
            .log
            .entries
            .iter()
            .map(|entry| rank(entry.term))
            .collect_vec();
        let leader = server
            .is_leader()
            .then(|| (server.commit, rank(server.term), Some(server.term) == top));
        stable_hash((server.log.start().index, ranks, leader))
    };
    let branches = servers().map(branch).sorted_unstable().collect_vec();
    let stage = |server: &Server| {
        let config = server.log.config_at(server.log.last_index());
        let stage = config
            .map(|(index, config)| (config.changes, config.is_joint(), index <= server.commit));
        (stage, server.is_leader(), server.wipes)
    };
    let furthest = servers()
        .map(|server| (server.applied, &server.machine))
        .max()
        .map(|(_, machine)| machine);
    let work = furthest.map(|machine| {
        (
            machine.outbox.values().collect_vec(),
            machine.records.len().min(2),
            machine.expired.is_empty(),
        )
    });
    let effects = outsiders
        .iter()
        .filter(|outsider| !matches!(outsider, Outsider::Client(_)));
    vec![
        stable_hash(&branches),
        stable_hash(branches.iter().dedup().collect_vec()),
        stable_hash(servers().map(stage).sorted_unstable().dedup().collect_vec()),
        stable_hash((work, effects.collect_vec())),
    ]
}
