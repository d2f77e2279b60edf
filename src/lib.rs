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

pub mod variant;

use std::process::ExitCode;

use include_dir::Dir;
use raftcheck_cli::Program;
pub use raftcheck_cluster as cluster;
use raftcheck_cluster::Cluster;
use raftcheck_faults::Faulty;
pub use raftcheck_properties as properties;
use raftcheck_raft::Raft;
pub use raftcheck_runner::{
    BadInput, Checker, conform, export, gate, input, model, report, script, trace,
};
pub use raftcheck_spec as spec;
use raftcheck_spec::{Invalid, Questions, Spec};
pub use raftcheck_system as system;

use input::BuiltInSpecs;
use model::Protocol;
use variant::Wrapped;
pub use variant::{Context, Variant};

/// The Raft server that a variant wraps.
pub mod raft {
    pub use raftcheck_raft::{self as protocol, Packet, Raft, Tick};
}

/// The specs under specs/, which can be named without a file.
pub static BUILT_IN_SPECS: BuiltInSpecs =
    BuiltInSpecs(&include_dir::include_dir!("$CARGO_MANIFEST_DIR/specs"));

/// Runs the command line of this process on Raft.
pub fn main() -> ExitCode {
    main_for(protocol())
}

/// Runs the command line of this process on a variant of Raft.
pub fn main_with<V: Variant>() -> ExitCode {
    main_for(protocol_with::<V>())
}

/// Runs the command line of this process with an adapter linked in, which a spec names as `["in-process"]`.
pub fn main_with_adapter(link: fn() -> model::Linked) -> ExitCode {
    let mut protocol = protocol();
    protocol.link = Some(link);
    main_for(protocol)
}

/// Raft, as the protocol to check.
pub fn protocol() -> Protocol {
    Protocol::new("raft", sources(), raft_cluster)
}

/// A variant of Raft, as the protocol to check.
pub fn protocol_with<V: Variant>() -> Protocol {
    let mut protocol = protocol_of(V::NAME, V::SOURCE, |spec| {
        Wrapped::<V>::new(&spec).and_then(|replica| Cluster::of(spec, replica))
    });
    protocol.questions = Questions {
        invariants: V::INVARIANTS,
        transitions: V::TRANSITIONS,
        milestones: V::MILESTONES,
    };
    protocol
}

/// A protocol of this `name` and `source` that owes nothing to our Raft. For a spec, `build` puts its
/// [`Replica`](cluster::Replica) in a [`Cluster::of`].
pub fn protocol_of(
    name: &str,
    source: &'static str,
    build: fn(Spec) -> Result<Cluster, Invalid>,
) -> Protocol {
    Protocol::new(name, [source].into_iter().chain(sources()), build)
}

fn raft_cluster(spec: Spec) -> Result<Cluster, Invalid> {
    if !spec.variant.is_empty() {
        let cause = "plain Raft has no parameters: run the variant's own program".to_owned();
        return Err(Invalid {
            key: "variant".to_owned(),
            cause,
        });
    }
    let faulty = Faulty::new(Raft::new(&spec), spec.protocol.faults.iter().copied())?;
    Cluster::of(spec, faulty)
}

/// The text of each source file that decides what the servers and their clients do.
fn sources() -> impl Iterator<Item = &'static str> {
    fn texts(folder: &'static Dir) -> Vec<&'static str> {
        let rust = folder
            .files()
            .filter(|file| file.path().extension().is_some_and(|end| end == "rs"));
        rust.filter_map(|file| file.contents_utf8())
            .chain(folder.dirs().flat_map(texts))
            .collect()
    }
    [
        &raftcheck_raft::SOURCE,
        &raftcheck_faults::SOURCE,
        &raftcheck_cluster::SOURCE,
    ]
    .into_iter()
    .flat_map(texts)
}

/// A [`Checker`] of Raft.
pub fn checker() -> Checker {
    Checker::new(protocol(), BUILT_IN_SPECS)
}

/// A [`Checker`] of a variant of Raft.
pub fn checker_with<V: Variant>() -> Checker {
    Checker::new(protocol_with::<V>(), BUILT_IN_SPECS)
}

/// Runs the command line of this process on any `protocol`.
pub fn main_for(protocol: Protocol) -> ExitCode {
    Program {
        protocol,
        built_in: BUILT_IN_SPECS,
        source: env!("CARGO_MANIFEST_DIR"),
        lock: include_str!("../Cargo.lock"),
    }
    .run()
}
