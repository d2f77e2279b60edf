//! The engine on Raft.

mod agreement;
mod closing;
mod faults;
mod features;
mod openings;
mod progress;
mod properties;
mod simulation;
#[path = "../../explorer/engine/tests/engine/twins.rs"]
mod twins;

use raftcheck::input::{Overrides, Source, load};
use raftcheck::model::{Protocol, SearchEnd};
use raftcheck_engine::Options;
use raftcheck_raft::Raft;
use raftcheck_raft::spec::Spec;

/// Raft for these bounds, with `more` settings as `--set` takes them, apart by spaces.
fn raft(servers: u8, terms: impl std::fmt::Display, entries: u8, more: &str) -> Raft {
    let settings =
        format!("cluster.servers={servers} bounds.terms={terms} bounds.entries={entries} {more}");
    let overrides =
        Overrides::new(&settings.split_whitespace().map(String::from).collect::<Vec<_>>(), &[])
            .unwrap();
    Raft::new(load(&Source { name: settings, text: String::new() }, &overrides).unwrap())
}

/// The property that breaks after the spec's script, or `None` if all hold.
fn verdict(spec: &Spec, options: &Options) -> Option<String> {
    let model = Protocol::raft().build(spec.clone()).unwrap();
    match model
        .search(&model.opening().unwrap(), Default::default(), options, &Default::default())
        .ending
    {
        SearchEnd::Exhausted => None,
        SearchEnd::Found(trace) => Some(trace.violation.unwrap().property),
        SearchEnd::Incomplete(why) => panic!("incomplete: {why:?}"),
        SearchEnd::Undecided(why) => panic!("undecided: {why}"),
    }
}
