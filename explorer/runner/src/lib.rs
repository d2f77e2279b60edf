//! raftcheck as a library.
//!
//! Data flows one way: a spec ([`input`]) becomes a [`model`], the engine searches it, and every
//! output is drawn from the one [`report::Report`] of that search.

pub mod catalogue;
pub mod checkpoint;
mod error;
pub mod escape;
pub mod exit;
pub mod export;
pub mod files;
pub mod gate;
mod identity;
pub mod input;
pub mod job;
pub mod method;
pub mod model;
pub mod output;
pub mod report;
pub mod script;
pub mod shard;
pub mod text;
pub mod trace;
pub mod watch;

pub use error::BadInput;
