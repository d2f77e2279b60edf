//! Known mistakes. Each replaces a rule of the protocol or tampers with a server's steps. The
//! protocol only carries what they remember, and never reads it.

mod catalogue;
mod inject;
mod meddling;
mod needs;
mod tampers;

pub use catalogue::Fault;
pub use meddling::{Meddling, Stray, Tamper};
