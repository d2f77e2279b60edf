//! One thread's copies of the [`Oracle`]'s answers, laid out for the inner loop.
//!
//! A [`Cache`] decides nothing: each method gives what the oracle would. So what it holds, and when it
//! forgets, can change only the time that a search takes.

mod answers;
mod oracle;
mod steps;
mod table;

pub use answers::{Cache, JointKey, Summary};
pub use oracle::{Oracle, PoolKind};
pub use steps::{LocalStep, Replies};
pub use table::{Ids, Table};
