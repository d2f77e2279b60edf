//! The visited set: the fingerprints of the states that a search has found.
//!
//! [`Visited`] is the part in memory, which all threads share. What does not fit there moves to the
//! [`DiskTier`].

mod disk;
mod mapping;
mod prefetch;
mod segment;
mod set;

pub use disk::{DiskTier, Duplicates};
pub use segment::FINGERPRINT_BITS;
pub use set::{Inserter, ROW_BYTES, Visited};
