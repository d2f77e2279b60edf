//! Which actors are interchangeable.

use crate::ServerId;

/// The actors that a system treats alike. The engine audits this claim, and searches without it if it
/// is false.
pub trait Symmetry {
    /// Disjoint sets of actors, within each of which names may be permuted.
    fn symmetry(&self) -> Vec<Vec<ServerId>> {
        Vec::new()
    }
}
