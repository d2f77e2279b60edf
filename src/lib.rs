//! An exhaustive model checker for Raft.
//!
//! This crate joins the protocol to the rest of raftcheck, which takes it as a value. So an edit to the
//! protocol rebuilds little.
//!
//! To check a variant of Raft from another crate, implement [`Variant`] and call [`main_with`].

use std::process::ExitCode;

use raftcheck_cli::Program;
pub use raftcheck_properties as properties;
pub use raftcheck_raft as raft;
pub use raftcheck_raft::variant::{Context, Variant};
pub use raftcheck_runner::{export, input, model, report, trace};
pub use raftcheck_system as system;

use input::BuiltInSpecs;
use model::Protocol;

/// The specs under specs/, which can be named without a file.
pub static BUILT_IN_SPECS: BuiltInSpecs =
    BuiltInSpecs(&include_dir::include_dir!("$CARGO_MANIFEST_DIR/specs"));

/// Runs the command line of this process on Raft.
pub fn main() -> ExitCode {
    run(Protocol::raft())
}

/// Runs the command line of this process on a variant of Raft.
pub fn main_with<V: Variant>() -> ExitCode {
    run(Protocol::variant::<V>())
}

fn run(protocol: Protocol) -> ExitCode {
    Program { protocol, built_in: BUILT_IN_SPECS, source: env!("CARGO_MANIFEST_DIR") }.run()
}
