//! Communication-closed rounds: only runs that finish each term before they begin the next are searched.
//!
//! One term is *open* at a time. An actor outside it can only enter it, and one inside cannot leave it. Once
//! any actor has entered it, the term may close: its messages go, and each actor keeps only its *closed
//! form*, which is what a later term can see of it. With unbounded terms, those still in use are then
//! renumbered 1, 2, 3 and so on, so the graph is finite and one search covers any number of terms. Under a
//! bound nothing is renumbered, because that would let a run pass the bound. If the first state holds
//! terms above 0, all terms up to its highest are open at first, and close together. [`rounds`] has that code.
//!
//! # Conditions
//!
//! 1. A message from a lower term does nothing.
//! 2. A message from a higher term, or a timeout into one, does nothing, or else leaves the actor and all
//!    that it sends in that term.
//! 3. Such a step does exactly what it would do from the closed form.
//! 4. No other step changes an actor's term, and every message carries its sender's term.
//! 5. Closing neither raises a term nor changes what the invariant reads.
//! 6. Terms are only compared. `Term` has no arithmetic, and every other route to its number is noticed at
//!    run time. Renumbering reaches every term that hashing does.
//!
//! # Audit
//!
//! The search itself never lets an actor meet another term's message. So for 1 to 3, [`RoundsAudit`] tries
//! every state of each actor with every message ever sent to it ([`trial`]), with the message's terms placed
//! on, between, below and above the state's in every order ([`placement`]). By 6, two placements behave
//! alike unless the handler compares a pair on which they differ, so the comparisons of each trial tell which
//! placements are left to try.
//!
//! # Why that is enough
//!
//! Take a real run, drop its idle steps, and sort the rest by the term in which each ends, keeping the order
//! within a term.
//!
//! - Each actor's steps keep their order, because its term never falls (2, 4).
//! - Each delivery still follows its send, because both end in the message's term (1, 2, 4).
//!
//! So the sorted run is a real run with the same steps and the same last state. In it, no message outlives
//! its term (1), and an actor's first step in a term cannot tell its state from its closed form (3). So the
//! search, which forgets both, takes the same steps. Renumbering keeps the order of terms, which is all
//! that a handler can see (6).
//!
//! It remains that the sorted run breaks a property if the real one does. That cannot be audited, so a
//! system declares it in `TermStructure::closes_terms`. docs/reductions.md argues it for Raft's properties.
//!
//! The reduction may add runs, since a closed form may do what the actor behind it cannot. So each violation
//! is replayed on the plain handlers, and one that does not replay abandons the reduction.

mod audit;
mod placement;
mod rounds;
mod trial;

use raftcheck_system::System;

pub use audit::RoundsAudit;
pub use rounds::{Rounds, TermEnd, timer_selection};

/// Whether the system allows closing terms, and has one left to enter after the `first_terms`.
pub fn applies(system: &impl System, first_terms: u16) -> bool {
    system.closes_terms() && system.term_bound().is_none_or(|bound| bound > first_terms)
}
