//! The command line of raftcheck: its arguments, and what it shows in the terminal.

mod args;
mod commands;
mod github;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use raftcheck_runner::input::BuiltInSpecs;
use raftcheck_runner::model::{Adapters, Protocol};

use args::{Cli, Command};

/// What one program that has raftcheck's commands is built from.
pub struct Program {
    pub protocol: Protocol,
    pub built_in: BuiltInSpecs,
    /// The folder that held the `raftcheck` package at build time, for `init --variant`.
    pub source: &'static str,
}

impl Program {
    /// Runs the command line of this process.
    pub fn run(self) -> ExitCode {
        let Self { mut protocol, built_in, source } = self;
        let Cli { command, allow_adapter } = Cli::parse();
        if allow_adapter {
            protocol.adapters = Adapters::Any;
        }
        let result = match command {
            Command::Check(args) => commands::check::run(&protocol, built_in, &args),
            Command::Simulate(args) => commands::check::simulate(&protocol, built_in, &args),
            Command::Sweep(args) => commands::sweep::run(&protocol, built_in, &args),
            Command::Merge(args) => commands::merge::run(&protocol, &args),
            Command::Replay(args) => commands::replay::run(&protocol, &args),
            Command::Explore(args) => commands::explore::run(protocol, built_in, &args),
            Command::Export(args) => commands::export::run(&protocol, &args),
            Command::Faults(args) => commands::faults::run(built_in, &args),
            Command::Init(args) => commands::init::run(source, &args),
            Command::Schema { adapter } => Ok(commands::editors::schema(adapter)),
            Command::Completions { shell } => Ok(commands::editors::completions(shell)),
        };
        result.unwrap_or_else(|error| terminal::complain(&error)).into()
    }
}
