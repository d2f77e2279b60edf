//! Exploring a graph of id arrays. Nothing here knows a system's types.
//!
//! [`expand`] makes successors, [`visited`] tells the new ones, and [`bfs`] and [`dfs`] decide the
//! order. With [`lazy`] actors, a state stands for many. What does not fit in the [`room`] goes to disk:
//! the queue by [`spool`], and the visited set by [`cold`].

mod bfs;
mod cache;
mod canonical;
mod choices;
mod closing;
mod cold;
mod dfs;
mod draft;
mod expand;
mod frontier;
mod lazy;
mod leeway;
mod mapping;
mod moves;
mod path;
mod prefetch;
mod questions;
mod room;
mod segment;
mod settled;
mod shares;
mod spool;
mod state;
mod survey;
mod table;
mod visited;
mod walks;
mod wave;
mod worker;

use std::io;
use std::time::Instant;

use raftcheck_system::MAX_ACTORS;

pub use path::{Hop, Via};
pub use room::Capacity;
pub use visited::FINGERPRINT_BITS;

use crate::checkpoint::{Reader, Writer};
use crate::store::{Id, NewIds, Oracle};
use crate::{Control, Counts, Order, Stop};

/// Why [`Search::advance`] returned.
pub enum Halt {
    /// It has reached the number of states that it was asked for.
    Paused,
    /// It has reached the time that it was given, in a state that can be saved.
    Due,
    Exhausted,
    /// The way from the first state to a violation.
    Violation(Vec<Hop>),
    Stopped(Stop),
}

/// A search under way. It runs on the current rayon pool.
pub trait Search {
    /// Goes on until there are at least `states` states, or there is another reason to halt.
    fn advance(&mut self, states: u64, until: Option<Instant>) -> Halt;
    fn counts(&self) -> Counts;
    /// Each combination of local states that was expanded, if a census was asked for.
    fn census(&self) -> Vec<Vec<Id>>;

    /// Only breadth first.
    fn save(&mut self, _out: &mut Writer) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Makes a new search go on from a saved one.
    fn restore(&mut self, _from: &mut Reader, _ids: &NewIds) -> io::Result<()> {
        Err(io::Error::other("only a breadth-first search can be resumed"))
    }
}

/// What all the threads of a search share.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub oracle: &'a dyn Oracle,
    pub control: &'a Control,
    pub capacity: &'a Capacity,
    pub census: bool,
}

impl<'a> Context<'a> {
    /// A reduced state takes so long to make that saving memory on it costs little.
    fn is_thrifty(self) -> bool {
        self.oracle.rules().drop_idle
    }

    fn visited(self) -> visited::Visited {
        visited::Visited::new().settling(self.is_thrifty())
    }

    fn spool(self) -> spool::Spool<'a> {
        spool::Spool::new(self.capacity, self.control, self.is_thrifty())
    }
}

/// Starts a search, compiled for its number of actors so that a state is a fixed array.
pub fn start(context: Context<'_>, order: Order) -> Box<dyn Search + '_> {
    macro_rules! by_size {
        ($($n:literal)*) => {
            match (context.oracle.rules().actors, order) {
                $(($n, Order::Bfs) => Box::new(bfs::Bfs::<$n>::new(context)),
                  ($n, Order::Dfs) => Box::new(dfs::Dfs::<$n>::new(context)),)*
                (actors, _) => panic!("a system has 1 to {MAX_ACTORS} actors, not {actors}"),
            }
        };
    }
    by_size!(1 2 3 4 5 6 7 8 9 10)
}
