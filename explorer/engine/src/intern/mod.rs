//! Interning: each distinct value gets a small id, and so does each of its renamings.
//!
//! The renamings of a value under the symmetry [`Group`] are its *orbit*. The member with the least
//! digest is the orbit's *canonical representative*.
//!
//! Ids depend on which thread came first. Digests depend only on content, so fingerprints and every
//! ordering are drawn from digests.

mod append_map;
mod digest;
mod group;
mod orbit;
mod pool;

pub use append_map::{AppendMap, Id};
pub use digest::digest;
pub use group::{Group, Permutation, Places, identity, inverse};
pub use pool::{MemberId, Pool, ValueInfo};
