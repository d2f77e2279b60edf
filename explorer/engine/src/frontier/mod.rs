//! The frontier of a breadth-first search: the states that wait to be expanded.
//!
//! A [`Packer`] turns states into blocks, a [`BlockStore`] keeps those in memory or on disk, and
//! [`Shares`] hands them out to threads.

mod blocks;
mod pack;
mod shares;

pub use blocks::{Block, BlockStore};
pub use pack::{Packer, unpack};
pub use shares::Shares;
