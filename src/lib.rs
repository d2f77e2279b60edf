//! An exhaustive model checker for Raft.
//!
//! A test can check a spec with [`checker`]:
//!
//! ```
//! let spec = "cluster.servers = 3\nbounds = { terms = 1, entries = 1 }";
//! let report = raftcheck::checker().set("bounds.terms", 2).check_text(spec)?;
//! assert!(report.ok, "{report}");
//!
//! let report = raftcheck::checker().fault("vote-not-durable").check_text(spec)?;
//! assert_eq!(report.violation.unwrap().property, "election-safety");
//! # Ok::<(), raftcheck::BadInput>(())
//! ```
//!
//! To check a variant of Raft from another crate, implement [`Variant`]. Then call [`main_with`] for a
//! program with every command, or [`checker_with`] in a test.
//!
//! This crate only joins the protocol to the rest of raftcheck, which takes it as a value.

use std::process::ExitCode;

use raftcheck_cli::Program;
pub use raftcheck_properties as properties;
pub use raftcheck_raft as raft;
pub use raftcheck_raft::variant::{Context, Variant};
pub use raftcheck_runner::{BadInput, Checker, export, gate, input, model, report, trace};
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

/// A [`Checker`] of Raft.
pub fn checker() -> Checker {
    Checker::new(Protocol::raft(), BUILT_IN_SPECS)
}

/// A [`Checker`] of a variant of Raft.
pub fn checker_with<V: Variant>() -> Checker {
    Checker::new(Protocol::variant::<V>(), BUILT_IN_SPECS)
}

fn run(protocol: Protocol) -> ExitCode {
    Program { protocol, built_in: BUILT_IN_SPECS, source: env!("CARGO_MANIFEST_DIR") }.run()
}
