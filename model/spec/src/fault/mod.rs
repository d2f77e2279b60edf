//! The faults that a spec can switch on: what each is, and what it needs in order to show. The crate
//! `raftcheck-faults` plants them.

mod catalogue;
mod needs;

pub use catalogue::Fault;
