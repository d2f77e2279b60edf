//! Runs of the plain handlers: making one from a path of the reduced graph, shrinking it, and
//! replaying it.

mod catch_up;
mod lasso;
mod run;
mod shrink;
mod unfold;

pub use run::{Counterexample, Run};
pub(crate) use shrink::{confirm, shrink};
pub(crate) use unfold::{Lead, unfold};
