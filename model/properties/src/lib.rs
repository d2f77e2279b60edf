//! What must hold of any Raft.
//!
//! Everything here is judged on a [`View`] of each server and on the [`Cause`] of each step. It
//! shares data types with a protocol and none of its rules, so a mistake there cannot excuse itself
//! here. It does run the protocol's state machine, to know what a log should lead to.

mod assumptions;
mod budgets;
mod cause;
mod change;
mod cluster;
mod commits;
mod coverage;
mod data;
mod event;
mod expression;
mod judge;
mod liveness;
mod milestone;
mod monitor;
mod property;
mod safety;
mod story;
mod view;

pub use budgets::Budgets;
pub use cause::{Cause, StepKind, What};
pub use change::Change;
pub use cluster::{Cluster, Shrink};
pub use commits::Commits;
pub use coverage::Coverage;
pub use data::*;
pub use event::{Deed, Event};
pub use expression::Expression;
pub use judge::{GOAL, Judge, UNDECIDED, undecided};
pub use milestone::Milestone;
pub use monitor::{Facts, Monitor};
pub use property::Property;
pub use safety::linearizability::History;
pub use story::and_list;
pub use view::{LeaseId, ReadView, Role, View};
