//! An exhaustive model checker for Raft.
//!
//! Data flows one way: a spec ([`input`]) becomes a [`model`], the engine searches it, and every
//! output is drawn from the one [`report::Report`] of that search.
//!
//! To check a variant of Raft from another crate, implement [`Variant`] and call [`main_with`].

mod args;
mod catalogue;
mod checkpoint;
mod commands;
mod exit;
mod explore;
pub mod export;
mod files;
mod gate;
pub mod input;
mod job;
pub mod model;
mod output;
pub mod report;
mod script;
mod shard;
mod terminal;
pub mod trace;
mod watch;

use std::process::ExitCode;

use clap::Parser;
pub use raftcheck_properties as properties;
pub use raftcheck_raft as raft;
pub use raftcheck_raft::variant::{Context, Variant};
pub use raftcheck_system as system;

use args::{Cli, Command};
use model::{Adapters, Protocol};

/// Runs the command line of this process on Raft.
pub fn main() -> ExitCode {
    run(Protocol::raft())
}

/// Runs the command line of this process on a variant of Raft.
pub fn main_with<V: Variant>() -> ExitCode {
    run(Protocol::variant::<V>())
}

fn run(mut protocol: Protocol) -> ExitCode {
    let Cli { command, allow_adapter } = Cli::parse();
    if allow_adapter {
        protocol.adapters = Adapters::Any;
    }
    let result = match command {
        Command::Check(args) => commands::check::run(&protocol, &args),
        Command::Simulate(args) => commands::check::simulate(&protocol, &args),
        Command::Sweep(args) => commands::sweep::run(&protocol, &args),
        Command::Merge(args) => commands::merge::run(&protocol, &args),
        Command::Replay(args) => commands::replay::run(&protocol, &args),
        Command::Explore(args) => explore::run(protocol, &args),
        Command::Export(args) => commands::export::run(&protocol, &args),
        Command::Faults(args) => commands::faults::run(&args),
        Command::Init(args) => commands::init::run(&args),
        Command::Schema { adapter } => Ok(commands::editors::schema(adapter)),
        Command::Completions { shell } => Ok(commands::editors::completions(shell)),
    };
    result.unwrap_or_else(|error| terminal::complain(&error)).into()
}
