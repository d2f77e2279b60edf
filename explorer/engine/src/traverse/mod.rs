//! The order in which states are expanded: [`bfs`] or [`dfs`]. Nothing here knows a system's types.

mod bfs;
mod dfs;
mod level;
mod search;
mod worker;

use raftcheck_system::MAX_ACTORS;

pub use search::{Halt, Search, SearchContext};

use crate::control::{Stop, interruptible};
use crate::options::Order;

/// Starts a search at the first state. It is compiled for each number of actors, so that a state is
/// a fixed array of just the size that it needs. A graph of three actors takes a third longer in
/// arrays for seven.
pub fn start(context: SearchContext<'_>, order: Order) -> Result<Box<dyn Search + '_>, Stop> {
    macro_rules! by_size {
        ($($n:literal)*) => {
            match (context.oracle.setup().actors, order) {
                $(($n, Order::Bfs) => Box::new(bfs::Bfs::<$n>::new(context)) as Box<dyn Search>,
                  ($n, Order::Dfs) => Box::new(dfs::Dfs::<$n>::new(context)),)*
                (actors, _) => panic!("a system has 1 to {MAX_ACTORS} actors, not {actors}"),
            }
        };
    }
    interruptible(|| by_size!(1 2 3 4 5 6 7 8 9 10))
}
