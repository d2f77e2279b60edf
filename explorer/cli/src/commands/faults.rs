//! `raftcheck faults`: each fault, with the built-in spec that shows it.

use itertools::Itertools;
use raftcheck_raft::faults::Fault;
use serde_json::json;
use strum::{EnumMessage, VariantArray};

use crate::args::FaultsArgs;
use crate::exit::Exit;
use crate::input::{self, Overrides};
use crate::terminal;

pub fn run(args: &FaultsArgs) -> Exit {
    let sources = input::built_in("faults");
    for fault in Fault::VARIANTS {
        let source = sources
            .iter()
            .find(|source| source.name.ends_with(&format!("/{fault}.toml")))
            .expect("each fault has a spec");
        let breaks = input::load(source, &Overrides::default())
            .expect("a built-in spec is valid")
            .expect
            .violates;
        let mistake = fault.get_documentation().unwrap_or_default();
        terminal::say(&match args.json {
            true => {
                json!({ "name": fault, "breaks": breaks, "spec": source.name, "mistake": mistake })
                    .to_string()
            }
            false => format!("{fault}\n  {mistake} It breaks {}.", breaks.iter().join("")),
        });
    }
    Exit::Ok
}
