//! The contract between a protocol and the search engine: stateright actors, a monitor that judges
//! their steps, and a way to rename servers and terms.
//!
//! A [`System`] is four traits: [`Semantics`] says what can happen and what must hold, [`Symmetry`] and
//! [`TermStructure`] allow reductions, and [`Hints`] only make a search faster.
//!
//! [`World`] gives a system its plain meaning, with which every faster search must agree. Here it steps
//! two actors that can each take a lock without asking the other:
//!
//! ```
//! use std::borrow::Cow;
//!
//! use raftcheck_system::*;
//! use stateright::actor::{Actor, Id, Out};
//!
//! struct Lock;
//!
//! impl Actor for Lock {
//!     /// Whether the actor holds the lock.
//!     type State = bool;
//!     type Msg = ();
//!     type Timer = ();
//!     type Storage = ();
//!     type Random = ();
//!
//!     fn on_start(&self, _: Id, _: &Option<()>, _: &mut Out<Self>) -> bool {
//!         false
//!     }
//!
//!     fn on_timeout(&self, _: Id, holds: &mut Cow<bool>, _: &(), _: &mut Out<Self>) {
//!         *holds.to_mut() = true;
//!     }
//! }
//!
//! impl Semantics for Lock {
//!     type Monitor = ();
//!     type Event = ();
//!     type Facts = bool;
//!
//!     fn actors(&self) -> usize { 2 }
//!     fn timers(&self, _: ServerId, _: &bool) -> Vec<()> { vec![()] }
//!     fn initial_monitor(&self) {}
//!     fn report(&self, _: &Step<'_, Self>) -> StepReport<()> { StepReport { event: None, coverage: 0 } }
//!     fn observe(&self, _: &(), _: &()) -> Judgement<()> { Judgement::Allowed(()) }
//!     fn facts(&self, holds: &bool) -> bool { *holds }
//!
//!     fn invariant(&self, _: &(), holds: &[&bool]) -> Result<(), Violation> {
//!         if holds != [&true, &true] {
//!             return Ok(());
//!         }
//!         Err(Violation { property: "mutex".into(), detail: "Both hold it.".into(), blame: vec![] })
//!     }
//! }
//!
//! impl Symmetry for Lock {}
//! impl TermStructure for Lock {}
//! impl Hints for Lock {}
//!
//! let start = World::initial(&Lock);
//! let actions = start.actions(&Lock);
//! let first = start.take(&Lock, &actions[0]).unwrap();
//! assert_eq!(first.status, StepStatus::Fine);
//! let second = first.world.take(&Lock, &actions[1]).unwrap();
//! assert!(matches!(second.status, StepStatus::Violated(_)));
//! ```

mod contract;
mod input;
mod judge;
pub mod numbering;
mod rename;
mod server_id;
mod shown;
mod step;
mod step_table;
mod term;
mod unwind;
mod world;

pub use contract::{
    CoverageBits, Hints, Semantics, StandIn, Step, StepReport, Symmetry, System, TermStructure,
    TimerKind, Value,
};
pub use input::{Input, InputOf, Sent};
pub use judge::{Blame, Judgement, StepStatus, Violation, judge};
pub use raftcheck_derive::Rename;
pub use rename::{Rename, Renaming};
pub use server_id::{MAX_ACTORS, ServerId};
pub use shown::Shown;
pub use step::{Attempt, Effect, PANIC, attempt, handle, passes_term_bound, sends, start, timers};
pub use step_table::{Interner, StepTable};
pub use term::Term;
pub use unwind::catch as catch_panic;
pub use world::{Action, ActionOf, Transition, World};
