//! What the audits of the reductions share.

use std::ops::Range;

use raftcheck_system::System;
use rayon::iter::ParallelIterator;

use crate::control::Control;
use crate::intern::Id;
use crate::memo::Memo;

/// A check of a reduction's conditions against the memo.
///
/// An audit goes on from where it last stopped, so running it early and often costs little more than
/// running it once.
pub trait Audit<S: System>: Send {
    /// Checks all that the memo has gained since the last run. Once `control` is stopped it skips the
    /// rest, so its `Ok` then means nothing.
    fn run(&mut self, memo: &Memo<'_, S>, control: &Control) -> Result<(), Failure>;
}

pub enum Failure {
    /// A condition does not hold, for this reason. The search must do without the reduction.
    Unfit(String),
    /// The reduction left something out. The memo now keeps it from doing so, and the search must
    /// start again.
    Repeat,
    /// The memo's `lessons` name more messages that cross terms. The search must start again with a new memo.
    Learnt,
}

impl From<String> for Failure {
    fn from(reason: String) -> Self {
        Self::Unfit(reason)
    }
}

/// The most inputs that one call of `Hints::prefetch` announces, so that a stop never waits for many.
pub const PREFETCHED: usize = 64;

/// The places from `done` to `end`, which are then done too.
pub fn since(done: &mut Id, end: Id) -> Range<Id> {
    std::mem::replace(done, end)..end
}

/// Of several failures, the one to report: the simplest, and the same on every run.
pub fn simplest(failures: impl ParallelIterator<Item = String>) -> Result<(), String> {
    failures
        .min_by(|a, b| (a.len(), a).cmp(&(b.len(), b)))
        .map_or(Ok(()), Err)
}
