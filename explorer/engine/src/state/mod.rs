//! Global states as arrays of ids: the [`State`] itself, a [`Draft`] that a step is applied to, and the
//! [`Successors`] that expanding one yields.

mod draft;
mod global;
mod successors;

pub use draft::{Draft, bits};
pub use global::{Fingerprint, State, Weight};
pub use successors::{EdgeStep, PathEdge, Successors};
