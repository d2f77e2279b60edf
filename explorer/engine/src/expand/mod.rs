//! The successors of a state. This is the inner loop.
//!
//! [`expander`] chooses how to expand each state and keeps the caches in bounds. [`plain`] takes its steps
//! one by one, and calls each reduction at the point where it applies. [`oracle`] answers the caches from
//! the memo, and [`path`] names the steps on the way to a violation.

mod expander;
mod oracle;
mod path;
mod plain;

pub use expander::Expander;
pub use oracle::MemoOracle;
