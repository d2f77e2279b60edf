//! The locks, atomics and concurrent collections of the visited set, the pools and the memos.
//!
//! In this crate's unit tests they are the wrappers in `scheduled`, which let shuttle switch threads
//! at each operation. So those tests explore the interleavings of the very code that a search runs.

#[cfg(test)]
mod scheduled;

#[cfg(test)]
pub use scheduled::*;
#[cfg(not(test))]
pub use {
    append_only_vec::AppendOnlyVec,
    dashmap::DashMap,
    parking_lot::{Mutex, RwLock},
    std::sync::OnceLock,
    std::sync::atomic::{AtomicU32, AtomicU64},
};
