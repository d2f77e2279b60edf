//! Raft as stateright actors.
//!
//! - [`protocol`] is correct Raft, as in the paper. Start there.
//! - [`outside`] has its clients, and the worker and service behind outside effects.
//! - [`faults`] are known mistakes, each of which replaces one of its rules.
//! - [`spec`] says which cluster, bounds and options to check.
//! - [`variant`] lets another crate change a rule or wrap the server.
//! - [`Raft`] ties them to the properties and hands them to the engine.

mod actor;
pub mod faults;
pub mod hints;
mod observe;
pub mod outside;
pub mod progress;
pub mod protocol;
mod questions;
pub mod spec;
mod system;
pub mod variant;

pub use actor::{Node, Packet, Tick};
pub use faults::Tamper;
pub use observe::Observed;
pub use questions::Goal;
pub use system::Raft;

/// A digest of this crate's source.
pub const SOURCE_DIGEST: &str = env!("SOURCE_DIGEST");
