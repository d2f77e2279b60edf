//! The four reductions. Each folder holds one reduction's argument, its code and its audit.
//!
//! | folder | [`Reduction`] | what it leaves out |
//! |---|---|---|
//! | [`idle_messages`] | `IdleMessages` | messages whose delivery can do nothing |
//! | [`symmetry`] | `Symmetry` | states that differ only in the names of actors |
//! | [`closed_rounds`] | `OneTermAtATime` | runs that interleave terms |
//! | [`partial_order`] | `LazyActors` | interleavings of steps that no other actor waits for |
//!
//! Each `mod.rs` gives the argument, and exports all that the rest of the engine uses: `applies`, which
//! says whether the reduction is worth trying on a system, the few functions that expansion calls, and
//! an [`Audit`]. Partial-order reduction has no audit, since it checks its conditions in each state.
//!
//! # The plain graph
//!
//! A state is each actor's state, the set of messages ever sent, and the monitor. A step gives one actor
//! one of its timers, or one message from the set. `raftcheck_system::World` defines it.
//!
//! # Why an audit of the memo is enough
//!
//! The memo holds each actor state and input that the search met, with its result. Each argument is an
//! induction on the length of a real run: as long as the reduced search has mirrored the run, the run's
//! next step is in the memo, and so was audited.

mod audit;
pub mod closed_rounds;
pub mod idle_messages;
pub mod partial_order;
pub mod symmetry;

use raftcheck_system::{System, World};

use crate::control::{Control, Stop};
use crate::memo::{Memo, Setup};
use crate::options::Reduction;
use crate::outcome::Abandoned;
use audit::{Audit, Failure};

/// Whether `reduction` can do anything for a search of `system` from `start`, whose highest term is
/// `first_terms`.
pub fn applies<S: System>(
    reduction: Reduction,
    system: &S,
    start: &World<S>,
    first_terms: u16,
) -> bool {
    match reduction {
        Reduction::IdleMessages => true,
        Reduction::Symmetry => symmetry::applies(system),
        Reduction::OneTermAtATime => closed_rounds::applies(system, first_terms),
        Reduction::LazyActors => partial_order::applies(system, start),
    }
}

/// Why the search cannot go on as it is.
pub enum Objection {
    /// A reduction has been corrected, and the search must start again.
    Repeat,
    /// More messages have turned out to cross terms, and the search must start again with a new memo.
    Learnt,
    Abandon(Abandoned),
    Stopped(Stop),
}

/// The audits of the reductions that are on, in the order in which they run.
pub struct Audits<S: System>(Vec<(Reduction, Box<dyn Audit<S>>)>);

impl<S: System> Audits<S> {
    pub fn new(setup: &Setup) -> Self {
        let mut audits: Vec<(Reduction, Box<dyn Audit<S>>)> = Vec::new();
        // Symmetry comes first, so that the others may take each renaming of a remembered step for a real
        // one.
        if setup.is_symmetric() {
            audits.push((
                Reduction::Symmetry,
                Box::new(symmetry::SymmetryAudit::default()),
            ));
        }
        if setup.close_terms {
            audits.push((
                Reduction::OneTermAtATime,
                Box::new(closed_rounds::RoundsAudit::default()),
            ));
        }
        if setup.drop_idle {
            audits.push((
                Reduction::IdleMessages,
                Box::new(idle_messages::IdleAudit::default()),
            ));
        }
        Self(audits)
    }

    /// `Ok` only if every audit has passed on the whole memo.
    pub fn run(&mut self, memo: &Memo<'_, S>, control: &Control) -> Result<(), Objection> {
        // A stopped audit has skipped work, so it has passed nothing and no other may build on it.
        let unless_stopped = || {
            control
                .stopped()
                .map_or(Ok(()), |stop| Err(Objection::Stopped(stop)))
        };
        for (reduction, audit) in &mut self.0 {
            unless_stopped()?;
            audit.run(memo, control).map_err(|failure| match failure {
                Failure::Unfit(reason) => Objection::Abandon(Abandoned {
                    reduction: *reduction,
                    reason,
                }),
                Failure::Repeat => Objection::Repeat,
                Failure::Learnt => Objection::Learnt,
            })?;
        }
        unless_stopped()
    }
}
