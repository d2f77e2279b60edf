//! A Raft server. Section numbers are those of "In Search of an Understandable Consensus Algorithm"
//! (Ongaro and Ousterhout, 2014), and "thesis" is Ongaro's "Consensus: Bridging Theory and Practice".
//!
//! Each handler runs once for each distinct state and input, so it is written for the reader and
//! not for speed. A step sends every message that it makes possible, and the network decides which
//! of them ever arrive.
//!
//! `turn` routes each input. `election`, `replication` and `commit` are the paper's Figure 2, and
//! each other concern has a file of its own.

mod apply;
mod commit;
mod disk;
mod election;
mod identity;
mod lease;
mod log;
mod machine;
mod membership;
mod message;
mod pre_vote;
mod read;
mod replication;
mod rules;
mod server;
mod snapshot;
mod timer;
mod transfer;
mod turn;

pub use disk::{Disk, Writes};
pub use lease::Lease;
pub use log::{Log, Position};
pub(crate) use membership::first_stage;
pub use message::{Append, Body, Message, Postmark};
pub use read::{Read, Stage};
pub use rules::Rules;
pub use server::{Office, Progress, Role, Server, Tally};
pub use timer::Timer;
pub(crate) use turn::Turn;
