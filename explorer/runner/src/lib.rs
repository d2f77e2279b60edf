//! raftcheck as a library: it checks specs and reports on them. It knows nothing of command lines or
//! HTTP, and it takes the protocol as a value.
//!
//! [`Checker`] is the short way in. The `raftcheck` crate makes one for Raft, or for a variant:
//!
//! ```
//! use raftcheck_runner::report::Verdict;
//!
//! let spec = "cluster.servers = 3\nbounds = { terms = 1, entries = 1 }";
//! let report = raftcheck::checker().check_text(spec)?;
//! assert_eq!(report.verdict, Verdict::Holds, "{report}");
//! # Ok::<(), raftcheck_runner::BadInput>(())
//! ```
//!
//! Data flows one way, and each module uses only those above it:
//!
//! | module | its job |
//! |---|---|
//! | [`trace`], [`script`], [`model`] | one spec's system, and single runs of it |
//! | [`input`] | turns files and overrides into specs |
//! | [`review`], [`inspect`] | judge one run, and explain it |
//! | [`report`] | the result of checking one spec, from which every output is drawn |
//! | [`conform`] | judges recorded logs, and finds the step of a run that broke one of Raft's rules |
//! | [`job`] | searches one spec, within limits of time and memory |
//! | [`gate`] | holds reports against a baseline |
//! | [`export`], [`text`], [`output`] | traces and reports as diagrams, as words and as files |
//! | [`suite`] | checks many specs, with checkpoints and shards |

pub mod catalogue;
mod checker;
pub mod conform;
mod error;
pub mod escape;
pub mod exit;
pub mod export;
pub mod files;
pub mod gate;
mod identity;
pub mod input;
pub mod inspect;
pub mod job;
mod memory;
pub mod method;
pub mod model;
pub mod output;
pub mod report;
pub mod review;
pub mod script;
pub mod shard;
pub mod signals;
pub mod strength;
pub mod suite;
pub mod text;
pub mod trace;

pub use checker::Checker;
pub use error::BadInput;
