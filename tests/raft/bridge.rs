//! Under stateright's own `ActorModel`, a server reaches the states that it does in our cluster.

use std::collections::HashSet;

use raftcheck_cluster::Replica;
use raftcheck_properties::Observed;
use raftcheck_raft::Raft;
use raftcheck_system::numbering;
use stateright::actor::ActorModel;
use stateright::{Checker, Expectation, Model, StateRecorder};

use crate::raft;
use crate::twins::{broken, options, run};

/// Gives the number of distinct combinations of servers.
#[track_caller]
fn assert_same_states(terms: u16, entries: u8, more: &str) -> usize {
    let cluster = raft(2, terms, entries, more);
    let outcome = run(&cluster, &options(&[]));
    assert_eq!(broken(&outcome), None);
    let views = |nodes: &Vec<_>| {
        format!(
            "{:?}",
            nodes
                .iter()
                .map(|node| cluster.view(node))
                .collect::<Vec<_>>()
        )
    };
    let ours: HashSet<String> = outcome.census.iter().map(views).collect();

    let actor = Raft::new(&cluster.spec);
    let model = ActorModel::new((terms, usize::from(entries)), ())
        .actors([actor.clone(), actor.clone()])
        .max_crashes(cluster.spec.failures.crashes.into())
        .within_boundary(|&(terms, entries), state| {
            let mut servers = state.actor_states.iter();
            servers.all(|server| {
                numbering::number(server.term) <= terms && server.log.entries.len() <= entries
            })
        })
        // Without a property that is never discovered, stateright stops at once.
        .property(Expectation::Always, "it goes on", |_, _| true);
    let (recorder, recorded) = StateRecorder::new_with_accessor();
    model.checker().visitor(recorder).spawn_dfs().join();
    let theirs = recorded().into_iter().map(|state| {
        format!(
            "{:?}",
            state
                .actor_states
                .iter()
                .map(|server| actor.view(server))
                .collect::<Vec<_>>()
        )
    });

    assert!(theirs.collect::<HashSet<_>>() == ours);
    ours.len()
}

#[test]
fn with_two_terms_and_crashes() {
    assert!(assert_same_states(2, 0, "") > 30);
}

#[test]
fn with_an_entry_and_crashes() {
    assert!(assert_same_states(1, 1, "") > 30);
}

#[test]
fn with_a_queued_disk_that_a_crash_cuts_short() {
    assert!(assert_same_states(1, 0, "protocol.disk=queued") > assert_same_states(1, 0, ""));
}
