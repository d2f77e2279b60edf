//! An exhaustive, parallel model checker for any [`System`](raftcheck_system::System) of actors. It cannot
//! name Raft.
//!
//! [`check`] explores every state within a system's bounds, under reductions whose conditions it audits.
//! [`check_with_stateright`] is the unreduced reference, and [`simulate()`] walks at random where a search
//! could never end.
//!
//! # Example
//!
//! Three actors pass a token round a ring, and at most one may hold it. The network may deliver a message
//! twice, and the checker finds the run in which that makes a second token.
//!
//! ```
//! use std::borrow::Cow;
//!
//! use raftcheck_engine::{Control, Options, Verdict, check};
//! use raftcheck_system::*;
//! use stateright::actor::{Actor, Id, Out};
//!
//! struct Ring;
//!
//! impl Actor for Ring {
//!     /// Whether the actor holds the token.
//!     type State = bool;
//!     type Msg = ();
//!     type Timer = ();
//!     type Storage = ();
//!     type Random = ();
//!
//!     fn on_start(&self, id: Id, _: &Option<()>, _: &mut Out<Self>) -> bool {
//!         usize::from(id) == 0
//!     }
//!
//!     fn on_timeout(&self, id: Id, holds: &mut Cow<bool>, _: &(), out: &mut Out<Self>) {
//!         *holds.to_mut() = false;
//!         out.send(Id::from((usize::from(id) + 1) % 3), ());
//!     }
//!
//!     fn on_msg(&self, _: Id, holds: &mut Cow<bool>, _: Id, _: (), _: &mut Out<Self>) {
//!         *holds.to_mut() = true;
//!     }
//! }
//!
//! impl Semantics for Ring {
//!     type Monitor = ();
//!     type Event = ();
//!     type Facts = bool;
//!
//!     fn actors(&self) -> usize { 3 }
//!     fn timers(&self, _: ServerId, &holds: &bool) -> Vec<()> { if holds { vec![()] } else { vec![] } }
//!     fn initial_monitor(&self) {}
//!     fn report(&self, _: &Step<'_, Self>) -> StepReport<()> { StepReport { event: None, coverage: 0 } }
//!     fn observe(&self, _: &(), _: &()) -> Judgement<()> { Judgement::Allowed(()) }
//!     fn facts(&self, &holds: &bool) -> bool { holds }
//!
//!     fn invariant(&self, _: &(), holds: &[&bool]) -> Result<(), Violation> {
//!         if holds.iter().filter(|&&&holds| holds).count() <= 1 {
//!             return Ok(());
//!         }
//!         Err(Violation { property: "one-token".into(), detail: "Two hold it.".into(), blame: vec![] })
//!     }
//! }
//!
//! impl Symmetry for Ring {}
//! impl TermStructure for Ring {}
//! impl Hints for Ring {}
//!
//! let outcome = check(&Ring, &Options::default(), &Control::default());
//! let Verdict::Violated(found) = outcome.verdict else { panic!("the token can double") };
//! assert_eq!(found.violation.property, "one-token");
//! // 0 sends it, 1 takes it and sends it on, and then 2 takes it and 1 takes it again.
//! assert_eq!(found.run.steps.len(), 5);
//! ```
//!
//! # Layout
//!
//! Each module uses only those above it, and the small ones that hold options, results and files.
//!
//! | module | what it does |
//! |---|---|
//! | `intern` | gives each value, and each of its renamings, an id |
//! | `memo` | calls the system once for each query, and keeps the answer for all threads |
//! | `cache` | keeps one thread's copies of those answers, and knows none of the system's types |
//! | `state` | makes a global state of ids, with its fingerprint |
//! | [`trace`] | turns a path of the reduced graph into a short run of the plain handlers |
//! | `reduce` | has a folder for each reduction, with its argument, its code and its audit |
//! | `expand` | makes the successors of a state, and calls the reductions |
//! | `visited` | tells which successors are new, in memory and on disk |
//! | `frontier` | holds the states that wait for their turn |
//! | `traverse` | searches breadth first or depth first |
//! | `driver` | searches and audits in turns, and falls back when an audit fails |

mod cache;
mod capacity;
pub mod checkpoint;
mod control;
mod driver;
mod expand;
mod frontier;
mod intern;
mod memo;
mod options;
mod outcome;
mod reduce;
mod reference;
mod simulate;
mod state;
mod sync;
pub mod trace;
mod traverse;
mod visited;

pub use capacity::Capacity;
pub use control::{Control, Progress, Stop};
pub use driver::{check, check_from, check_through};
pub use options::{Options, Order, Reduction};
pub use outcome::{Abandoned, Counts, Incomplete, SearchOutcome, Verdict};
pub use reference::check_with_stateright;
pub use simulate::simulate;
