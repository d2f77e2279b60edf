//! A Raft server. Section numbers are those of "In Search of an Understandable Consensus Algorithm"
//! (Ongaro and Ousterhout, 2014), and "thesis" is Ongaro's "Consensus: Bridging Theory and Practice".
//!
//! Each handler runs once for each distinct state and input, so it is written for the reader and
//! not for speed. A step sends every message that it makes possible, and the network decides which
//! of them ever arrive.
//!
//! Start at `turn`, which routes each input. `election`, `replication` and `commit` are the paper's
//! Figure 2, and each other concern has a file of its own. [`Rules`] names the safety rules, so that
//! one can be replaced. Five files are not Raft but its fittings: `setup` reads its options from a spec,
//! `replica` and `observe` show it to a cluster, `actor` shows it to stateright, and `hints` speeds up
//! a search.
//!
//! ```
//! use raftcheck_cluster::Replica;
//! use raftcheck_raft::{Body, Packet, Raft, Role, Tick, Timer};
//! use raftcheck_system::{Input, ServerId, numbering};
//!
//! let spec = toml::from_str("cluster.servers = 3\nbounds = { terms = 1, entries = 0 }").unwrap();
//! let raft = Raft::new(&spec);
//! let id = ServerId(0);
//! let timeout = Input::Timer(Tick::Server(Timer::Election(numbering::term(1))));
//!
//! let mut outbox = Vec::new();
//! let server = raft.step(id, &raft.start(id), timeout, &mut outbox).unwrap();
//!
//! assert!(matches!(server.role, Role::Candidate { .. }));
//! let asks = |packet: &Packet| matches!(packet, Packet::Peer(m) if matches!(m.body, Body::RequestVote { .. }));
//! assert_eq!(outbox.iter().filter(|(_, packet)| asks(packet)).count(), 2);
//! ```

mod actor;
mod apply;
mod bad_disk;
mod check_quorum;
mod chunks;
mod commit;
mod details;
mod disk;
mod election;
mod forward;
mod hints;
mod identity;
mod lease;
mod log;
mod membership;
mod message;
mod observe;
mod pipeline;
mod pre_vote;
mod queue;
mod read;
mod read_batch;
mod repair;
mod replica;
mod replication;
mod rules;
mod saved_commit;
mod server;
mod setup;
mod snapshot;
mod timer;
mod transfer;
mod turn;
mod witness;

pub use chunks::ChunkId;
pub use disk::Disk;
pub use lease::Lease;
pub use log::{Log, Position};
pub use message::{Append, Body, Incarnations, Message};
pub use pipeline::Flow;
pub use queue::Writes;
pub use read::{Read, ReadStage};
pub use repair::Repair;
pub use rules::Rules;
pub use server::{LeaderState, Progress, Role, Server, Tally};
pub use setup::{Options, Raft};
pub use timer::Timer;
pub use turn::Turn;

/// Whatever the network carries to or from a Raft server.
pub type Packet = raftcheck_cluster::Packet<Message>;

/// Whatever an actor of a Raft cluster does of its own accord.
pub type Tick = raftcheck_cluster::Tick<Timer>;

/// The source of this crate, which goes into the digest that results and traces carry.
pub static SOURCE: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/src");
