//! Checking the conditions of each reduction against everything that the search has met.
//!
//! docs/reductions.md gives the argument that these conditions are enough. An audit goes on from
//! where it stopped, so running it early and often costs little more than running it once.

mod idle;
mod invariant;
mod placement;
mod symmetry;
mod terms;
mod trial;

use std::ops::Range;

use raftcheck_system::System;

use crate::store::{Id, Store};
use crate::{Abandoned, Control, Reduction, Stop};

/// Why the search cannot go on as it is.
pub enum Objection {
    /// A dropped message matters. It is now marked to be kept, and the search must start again.
    Repeat,
    Abandon(Abandoned),
    Stopped(Stop),
}

impl Objection {
    fn abandon(reduction: Reduction) -> impl Fn(String) -> Self {
        move |reason| Self::Abandon(Abandoned { reduction, reason })
    }
}

pub struct Audits<'a, S: System> {
    store: &'a Store<'a, S>,
    control: &'a Control,
    symmetry: symmetry::Audit,
    terms: terms::Audit<S>,
    idle: idle::Audit,
}

impl<'a, S: System> Audits<'a, S> {
    pub fn new(store: &'a Store<'a, S>, control: &'a Control) -> Self {
        Self {
            store,
            control,
            symmetry: Default::default(),
            terms: Default::default(),
            idle: Default::default(),
        }
    }

    /// Symmetry comes first, so that the others may take each renaming of a remembered step for a real one.
    pub fn run(&mut self) -> Result<(), Objection> {
        let (store, control) = (self.store, self.control);
        self.symmetry.run(store, control).map_err(Objection::abandon(Reduction::Symmetry))?;
        if store.rules.close_terms {
            self.terms
                .run(store, control)
                .map_err(Objection::abandon(Reduction::OneTermAtATime))?;
        }
        let repeat = store.rules.drop_idle && self.idle.run(store, control);
        // A stopped audit has skipped work, so it has passed nothing.
        match control.stopped() {
            _ if repeat => Err(Objection::Repeat),
            Some(stop) => Err(Objection::Stopped(stop)),
            None => Ok(()),
        }
    }
}

/// The places from `done` to `end`, which are then done too.
fn since(done: &mut Id, end: Id) -> Range<Id> {
    std::mem::replace(done, end)..end
}

/// Of several failures, the one to report: the simplest, and the same on every run.
fn simplest(failures: impl rayon::iter::ParallelIterator<Item = String>) -> Result<(), String> {
    failures.min_by(|a, b| (a.len(), a).cmp(&(b.len(), b))).map_or(Ok(()), Err)
}
