//! Symmetry: of the states that differ only in the names of interchangeable actors, one is searched.
//!
//! Names are ignored in three places:
//!
//! - [`canonical`] sorts the actors of each successor by a signature that ignores names. Ties may leave two
//!   renamings of one state, which costs time and loses nothing.
//! - The memo keeps each answer about a value for its canonical representative alone, and renames it for
//!   the other members of the orbit.
//! - [`keys`] lets the renamings of a query about all actors share one answer: whether the invariant holds,
//!   and, if the query names nobody, which state follows the end of a term.
//!
//! # Condition
//!
//! Renaming commutes with every answer that the system gives. A handler that breaks a tie by the lower id,
//! for example, does not meet it.
//!
//! # Audit
//!
//! [`SymmetryAudit`] asks for every remembered answer again under every permutation: steps, lists of
//! timers, the monitor, what the invariant reads, closing and renumbering in [`audit`], and the invariant
//! itself in [`audit_invariant`]. The answer must be the renamed answer.
//!
//! # Why that is enough
//!
//! If a real state is a renaming of a searched one, each of its steps is the renaming of a searched step,
//! and is judged alike. So its successor is a renaming of a searched state. The first state is searched, so
//! by induction every real state is. Which renaming the search keeps does not matter, so signatures need
//! no audit.

mod audit;
mod audit_invariant;
mod canonical;
mod keys;

use raftcheck_system::System;

pub use audit::SymmetryAudit;
pub use canonical::Canonicalizer;
pub use keys::invariant_query;

pub fn applies(system: &impl System) -> bool {
    system.symmetry().iter().any(|class| class.len() > 1)
}
