//! An exhaustive model checker for Raft.
//!
//! Data flows one way: a spec ([`input`]) becomes a system, the engine searches it, and every output
//! is drawn from the one [`report::Report`] of that search.

mod args;
mod commands;
mod exit;
mod files;
pub mod input;
pub mod report;
mod terminal;
pub mod trace;
mod watch;

use std::process::ExitCode;

use clap::Parser;

use args::{Cli, Command};

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Check(args) => commands::check::run(&args),
        Command::Replay(args) => commands::replay::run(&args),
    };
    result.unwrap_or_else(|error| terminal::complain(&error)).into()
}
