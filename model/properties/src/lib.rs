//! What must hold of any Raft.
//!
//! Everything here is judged on a [`View`] of each server and on the [`Cause`] of each step. It
//! shares data types with a protocol and none of its rules, so a mistake there cannot excuse itself
//! here. It does run the protocol's state machine, to know what a log should lead to.
//!
//! A step is a [`Change`] of one view. The [`Judge`] sums it up as [`Event`]s, holds those against the
//! history in a [`Monitor`], and judges each state by its [`Facts`]. `safety/` and `liveness/` have a
//! file for each property, and [`progress`] has a search of its own. The same views are what a spec's own expressions and the stories read.
//!
//! ```
//! use raftcheck_properties::{Expression, Role, Scope, View};
//!
//! let names = ["A", "B"].map(String::from);
//! let source = "servers.filter(s, s.role == 'leader').size() <= 1";
//! let one_leader = Expression::compile("one-leader", source, &Scope::of(&names)).unwrap();
//!
//! let leader = View { role: Role::Leader, ..View::default() };
//! let follower = View { role: Role::Follower, ..View::default() };
//! assert_eq!(one_leader.on_views([&leader, &follower]), Ok(true));
//! assert_eq!(one_leader.on_views([&leader, &leader]), Ok(false));
//! ```

mod assumptions;
mod budgets;
mod cause;
mod change;
mod commits;
mod coverage;
mod data;
mod event;
mod expression;
mod judge;
mod liveness;
mod milestone;
mod monitor;
mod observed;
pub mod progress;
mod property;
mod recoveries;
mod roster;
mod safety;
pub mod state_machine;
mod story;
mod summary;
mod view;
mod witnesses;

pub use budgets::Budgets;
pub use cause::{Cause, StepKind, What};
pub use change::Change;
pub use commits::Commits;
pub use coverage::Coverage;
pub use data::*;
pub use event::{Event, EventKind};
pub use expression::{Expression, Field, Scope, Subject};
pub use judge::Judge;
pub use milestone::Milestone;
pub use monitor::{Facts, History, Monitor, Versions};
pub use observed::Observed;
pub use progress::WithState;
pub use property::{GOAL, Property, UNDECIDED, undecided};
pub use recoveries::Recoveries;
pub use roster::{Roster, Shrink};
pub use state_machine::StateMachine;
pub use story::and_list;
pub use view::{LeaseId, ReadView, Role, View};
