//! The engine on Raft.

mod agreement;
mod closing;
mod faults;
mod features;
mod openings;
mod properties;
#[path = "../../../engine/tests/engine/twins.rs"]
mod twins;

use raftcheck::input::{Overrides, Source, load};
use raftcheck_raft::Raft;

/// Raft for these bounds, with `more` settings as `--set` takes them, apart by spaces.
fn raft(servers: u8, terms: impl std::fmt::Display, entries: u8, more: &str) -> Raft {
    let settings =
        format!("cluster.servers={servers} bounds.terms={terms} bounds.entries={entries} {more}");
    let overrides =
        Overrides::new(&settings.split_whitespace().map(String::from).collect::<Vec<_>>(), &[])
            .unwrap();
    Raft::new(load(&Source { name: settings, text: String::new() }, &overrides).unwrap())
}
