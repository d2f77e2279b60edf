//! A real Raft implementation, in another process, as a replica that a cluster can run.
//!
//! [`wire`] is what the two say to each other, through a `process`. A server's `state` is what the
//! adapter showed, and the inputs that lead there. The `host` remembers each step, and tests that the
//! adapter's keys leave nothing out. So that terms can close, the host keeps them in a `spacing` of its own, and a
//! `server` says which term each number stands for. docs/adapters.md is the manual.
//!
//! ```
//! use raftcheck_adapter::wire::{Input, Request};
//!
//! let line = serde_json::to_string(&Request::Input(&Input::Compact { index: 2 })).unwrap();
//! assert_eq!(line, r#"{"input":{"kind":"compact","index":2}}"#);
//! ```

mod child;
mod difference;
mod host;
mod opaque;
mod process;
mod replica;
mod server;
mod signals;
mod spacing;
mod state;
mod stderr;
mod view;
pub mod wire;

pub use process::Linked;
pub use replica::Adapted;
