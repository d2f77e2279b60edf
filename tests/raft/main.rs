//! The engine on Raft.

mod agreement;
mod bounds;
mod bridge;
mod closing;
mod crossing;
mod faults;
mod feature_pairs;
mod features;
mod gate_rules;
mod networks;
mod openings;
mod profiles;
mod progress;
mod properties;
mod random_specs;
mod replicas;
mod simulation;
#[path = "../../explorer/engine/tests/engine/twins.rs"]
mod twins;

use std::sync::Arc;

use raftcheck::input::{Overrides, Source, load};
use raftcheck::model::SearchEnd;
use raftcheck_cluster::Cluster;
use raftcheck_engine::trace::{Counterexample, Run};
use raftcheck_engine::{Options, SearchOutcome, Verdict};
use raftcheck_faults::{Faulty, Tamper};
use raftcheck_raft::Raft;
use raftcheck_spec::Spec;

impl twins::Searched for Cluster {
    fn check(&self, options: &Options) -> SearchOutcome<Self> {
        raftcheck_search::check_as_it_is(self, &Run::new(self), options, &Default::default())
    }

    fn check_with_stateright(self: &Arc<Self>, options: &Options) -> SearchOutcome<Self> {
        raftcheck_search::check_with_stateright(self, &Run::new(self), options, &Arc::default())
    }
}

/// Raft for these bounds, with `more` settings as `--set` takes them, apart by spaces.
fn raft(servers: u8, terms: impl std::fmt::Display, entries: u8, more: &str) -> Cluster {
    let settings =
        format!("cluster.servers={servers} bounds.terms={terms} bounds.entries={entries} {more}");
    let overrides = Overrides::new(
        &settings
            .split_whitespace()
            .map(String::from)
            .collect::<Vec<_>>(),
        &[],
    )
    .unwrap();
    let spec = load(
        &Source {
            name: settings,
            text: String::new(),
        },
        &overrides,
    )
    .unwrap();
    raftcheck::protocol().build(spec).unwrap().cluster().clone()
}

/// The same cluster, with an `edit` to what its servers run.
fn edited(cluster: Cluster, edit: impl FnOnce(&mut Faulty)) -> Cluster {
    let spec = cluster.spec;
    let mut faulty = Faulty::new(Raft::new(&spec), spec.protocol.faults.iter().copied()).unwrap();
    edit(&mut faulty);
    Cluster::new(spec, faulty)
}

fn tampered(cluster: Cluster, tamper: Tamper) -> Cluster {
    edited(cluster, |faulty| faulty.tampers.push(tamper))
}

/// The search that `raftcheck check` makes of a cluster with no script.
fn checked(cluster: &Cluster, options: &Options) -> SearchOutcome<Cluster> {
    raftcheck_search::check(cluster, &Run::new(cluster), options, &Default::default())
}

/// The run by which the cluster breaks a property, as it must.
#[track_caller]
fn counterexample(cluster: &Cluster, options: &Options) -> Counterexample<Cluster> {
    let Verdict::Violated(found) = twins::run(cluster, options).verdict else {
        panic!("it must be violated")
    };
    found
}

/// How the search after the spec's script ends.
fn search(spec: &Spec, options: &Options) -> SearchEnd {
    let model = raftcheck::protocol().build(spec.clone()).unwrap();
    model
        .search(
            &model.opening().unwrap(),
            Default::default(),
            options,
            &Default::default(),
        )
        .ending
}

/// The property that breaks after the spec's script, or `None` if all hold.
fn verdict(spec: &Spec, options: &Options) -> Option<String> {
    match search(spec, options) {
        SearchEnd::Exhausted => None,
        SearchEnd::Found(trace) => Some(trace.violation.unwrap().property),
        SearchEnd::Incomplete(why) => panic!("incomplete: {why:?}"),
        SearchEnd::Undecided(why) => panic!("undecided: {why}"),
    }
}
