//! What must hold of any Raft.
//!
//! Everything here is judged on a [`View`] of each server and on the [`Cause`] of each step. It
//! shares no code with a protocol's own rules, so a mistake there cannot excuse itself here.

mod cause;
mod cluster;
mod coverage;
mod event;
mod monitor;
mod property;
mod safety;
mod story;
mod view;

pub use cause::{Cause, StepKind};
pub use cluster::{Cluster, and_list};
pub use coverage::{Coverage, Milestone};
pub use event::{Change, Event};
pub use monitor::{Facts, Judge, Monitor};
pub use property::Property;
pub use view::{Entry, Index, Payload, Role, View, common_prefix, indexed};
