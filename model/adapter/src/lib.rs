//! A real Raft implementation, in another process, as a system that the engine can search.
//!
//! [`wire`] is what the two say to each other, through a [`process`]. A server's state is a
//! [`replica`]: what the adapter showed, and the inputs that lead there. The [`host`] remembers each
//! step and tests the adapter's keys. [`Adapted`] adds the clients, the bounds and the properties.

mod cues;
mod host;
mod opaque;
mod process;
mod replica;
mod system;
mod view;
pub mod wire;

pub use system::Adapted;
