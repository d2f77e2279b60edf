//! What breadth-first and depth-first search have in common.

use std::io;
use std::time::Instant;

use crate::cache::Oracle;
use crate::capacity::Capacity;
use crate::checkpoint::{Reader, Writer};
use crate::control::{Control, Stop};
use crate::frontier::BlockStore;
use crate::intern::Id;
use crate::memo::NewIds;
use crate::outcome::Counts;
use crate::state::PathEdge;

/// Why [`Search::advance`] returned.
pub enum Halt {
    /// The search has reached the number of states that it was asked for.
    Paused,
    /// The search has reached the time that it was given, and can be saved.
    Due,
    /// Every state has been expanded.
    Exhausted,
    /// The path from the first state to a violation.
    Violation(Vec<PathEdge>),
    Stopped(Stop),
}

/// A search under way. It runs on the current rayon pool.
pub trait Search {
    /// Goes on until there are at least `states` states, or there is another reason to halt.
    fn advance(&mut self, states: u64, until: Option<Instant>) -> Halt;
    fn counts(&self) -> Counts;
    /// Each combination of local states that was expanded, if a census was asked for.
    fn census(&self) -> Vec<Vec<Id>>;

    /// Writes the frontier and the visited set. Only a breadth-first search can.
    fn save(&mut self, _out: &mut Writer) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Makes a new search go on from a saved one.
    fn restore(&mut self, _from: &mut Reader, _ids: &NewIds) -> io::Result<()> {
        Err(io::Error::other(
            "only a breadth-first search can be resumed",
        ))
    }
}

/// What all the threads of a search are given.
#[derive(Clone, Copy)]
pub struct SearchContext<'a> {
    pub oracle: &'a dyn Oracle,
    pub control: &'a Control,
    pub capacity: &'a Capacity,
    /// Whether to keep a census.
    pub census: bool,
}

impl<'a> SearchContext<'a> {
    /// A reduced state takes so long to make that compressing it costs little, so a reduced search
    /// compresses its frontier early.
    pub(super) fn block_store(self) -> BlockStore<'a> {
        BlockStore::new(self.capacity, self.control, self.oracle.setup().drop_idle)
    }
}
