//! The command line of raftcheck: its arguments, and what it shows in the terminal. The work itself is
//! [`raftcheck_runner`]'s. The `raftcheck` crate makes a [`Program`] for Raft or for a variant, and runs it:
//!
//! ```
//! use raftcheck_runner::exit::Exit;
//!
//! let program = raftcheck_cli::Program {
//!     protocol: raftcheck::protocol(),
//!     built_in: raftcheck::BUILT_IN_SPECS,
//!     source: ".",
//!     lock: "",
//! };
//! assert_eq!(program.run_with(["raftcheck", "faults", "--json"]), Exit::Ok);
//! ```

mod args;
mod commands;
mod terminal;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;
use raftcheck_runner::BadInput;
use raftcheck_runner::exit::Exit;
use raftcheck_runner::input::BuiltInSpecs;
use raftcheck_runner::model::{Adapters, Protocol};

use args::{Cli, Command};

/// What one program that has raftcheck's commands is built from.
pub struct Program {
    pub protocol: Protocol,
    pub built_in: BuiltInSpecs,
    /// The folder that held the `raftcheck` package at build time, for `init --variant`.
    pub source: &'static str,
    /// The text of that package's Cargo.lock, for `init --variant`.
    pub lock: &'static str,
}

impl Program {
    /// Runs the command line of this process.
    pub fn run(self) -> ExitCode {
        self.run_with(std::env::args_os()).into()
    }

    /// Runs the command that `arguments` spell, of which the first is the program's name.
    pub fn run_with(self, arguments: impl IntoIterator<Item: Into<OsString>>) -> Exit {
        let arguments: Vec<OsString> = arguments.into_iter().map(Into::into).collect();
        let result = match Cli::try_parse_from(arguments) {
            Ok(cli) => self.dispatch(cli),
            Err(error) if error.use_stderr() => {
                let _ = error.print();
                Ok(Exit::BadInput)
            }
            Err(help) => {
                terminal::note_write(help.print());
                Ok(Exit::Ok)
            }
        };
        let result = result.and_then(|exit| terminal::require_all_written().map(|()| exit));
        result.unwrap_or_else(|error| {
            terminal::complain(&error);
            Exit::BadInput
        })
    }

    fn dispatch(
        self,
        Cli {
            command,
            allow_adapter,
        }: Cli,
    ) -> Result<Exit, BadInput> {
        let Self {
            mut protocol,
            built_in,
            source,
            lock,
        } = self;
        if allow_adapter {
            protocol.adapters = Adapters::Any;
        }
        match command {
            Command::Check(args) => commands::check::run(&protocol, built_in, &args),
            Command::Simulate(args) => commands::check::simulate(&protocol, built_in, &args),
            Command::Strength(args) => commands::strength::run(&protocol, built_in, &args),
            Command::Conform(args) => commands::conform::run(&protocol, &args),
            Command::Sweep(args) => commands::sweep::run(&protocol, built_in, &args),
            Command::Merge(args) => commands::merge::run(&protocol, &args),
            Command::Replay(args) => commands::replay::run(&protocol, &args),
            Command::Explore(args) => commands::explore::run(protocol, built_in, &args),
            Command::Export(args) => commands::export::run(&protocol, &args),
            Command::Faults(args) => commands::faults::run(built_in, &args),
            Command::Init(args) => commands::init::run(source, lock, &args),
            Command::Schema { adapter, log } => Ok(commands::editors::schema(adapter, log)),
            Command::Completions { shell } => Ok(commands::editors::completions(shell)),
        }
    }
}
