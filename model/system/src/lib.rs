//! The contract between a protocol and the search engine: stateright actors, a monitor that judges
//! their steps, and a way to rename servers and terms.
//!
//! [`World`] gives a [`System`] its plain meaning. Every faster search must agree with it.

mod contract;
pub mod numbering;
mod rename;
mod server_id;
mod step;
mod term;
mod unwind;
mod world;

pub use contract::{Blame, Judgement, Marks, Report, Step, System, TimerKind, Value, Violation};
pub use rename::{Rename, Renaming};
pub use server_id::{MAX_ACTORS, ServerId};
pub use step::{
    Effect, Input, InputOf, PANIC, Sent, handle, passes_term_bound, sends, start, timers,
};
pub use term::Term;
pub use world::{Action, ActionOf, Status, Transition, World};
