//! An exhaustive, parallel search of any [`System`](raftcheck_system::System).
//!
//! - [`store`] interns every value and calls each handler once, so that a state is an array of ids.
//! - [`search`] explores those arrays.
//! - [`audit`] checks the conditions of each reduction against what the search met.
//! - [`trace`] turns a path of the reduced graph into a short run of the plain handlers.
//! - [`check`] drives them, and [`check_with_stateright`] is the unreduced reference.
//! - [`simulate()`] walks at random where a search could never end.

mod audit;
pub mod checkpoint;
mod control;
mod driver;
mod options;
mod outcome;
mod reference;
mod search;
mod simulate;
mod store;
mod sync;
pub mod trace;

pub use control::{Control, Progress, Stop};
pub use driver::{check, check_from};
pub use options::{Options, Order};
pub use outcome::{Abandoned, Counts, Incomplete, Reduction, SearchOutcome, Verdict};
pub use reference::check_with_stateright;
pub use search::Capacity;
pub use simulate::simulate;
