//! Known mistakes, planted in a Raft server. The catalogue is [`raftcheck_spec::Fault`].
//!
//! A fault either replaces one of the protocol's named rules, or tampers with the outcome of a step.
//! Either way the protocol's own files know nothing of it. [`Faulty`] is the replica that results.
//!
//! ```
//! use raftcheck_faults::Faulty;
//! use raftcheck_raft::{Raft, Server};
//! use raftcheck_spec::Fault;
//! use raftcheck_system::ServerId;
//!
//! let spec = toml::from_str("cluster.servers = 3\nbounds = { terms = 1, entries = 0 }").unwrap();
//! let faulty = Faulty::new(Raft::new(&spec), [Fault::VoteNotDurable]).unwrap();
//!
//! let voter = Server { voted_for: Some(ServerId(1)), ..Server::default() };
//! assert_eq!((faulty.raft.rules.durable)(&voter).voted_for, None);
//! ```

mod inject;
mod replica;
mod step;
mod tampers;

pub use replica::{Faulty, FaultyServer};
pub use step::{FaultState, OpenStep, Tamper};

/// The source of this crate, which goes into the digest that results and traces carry.
pub static SOURCE: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/src");
