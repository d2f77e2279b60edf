//! What a protocol gives the engine, as four traits.
//!
//! Every method and handler must be a pure function of its arguments: the engine calls each once and
//! remembers the answer.

mod hints;
mod semantics;
mod stand_in;
mod symmetry;
mod terms;

pub use hints::{Hints, TimerKind};
pub use semantics::{CoverageBits, Semantics, Step, StepReport, Value};
pub use stand_in::StandIn;
pub use symmetry::Symmetry;
pub use terms::TermStructure;

/// A protocol that the engine can search. Implement the four traits, and this one follows.
///
/// Only [`Semantics`] has required methods. An empty `impl` of the others says that the system has no
/// symmetry, no terms and no hints.
pub trait System: Semantics + Symmetry + TermStructure + Hints {}

impl<S: Semantics + Symmetry + TermStructure + Hints> System for S {}
