//! Communication-closed rounds: only runs that finish each term before they begin the next are searched.
//!
//! One term is *open* at a time. An actor outside it can only enter it, and one inside cannot leave it. Once
//! any actor has entered it, the term may close: its messages go, and each actor keeps only its *closed
//! form*, which is what a later term can see of it. With unbounded terms, those still in use are then
//! renumbered 1, 2, 3 and so on, so the graph is finite and one search covers any number of terms. Under a
//! bound nothing is renumbered, because that would let a run pass the bound. If the first state holds
//! terms above 0, all terms up to its highest are open at first, and close together. [`rounds`] has that code.
//!
//! # Messages that cross terms
//!
//! Some messages act outside their term, as a pre-vote or a stale request does. The audit learns their shapes, and
//! the search then starts again with them in its `Crossing`.
//!
//! - An *ambient* message is never in the network. It counts as always there, with any terms in it.
//! - Any other message counts as always there for a recipient in a later term.
//! - Of both kinds, those that can change their recipient are *offered* to it in every state.
//!
//! # Conditions
//!
//! 1. A message that is not ambient carries the term of the step that sends it. From a higher term, it does
//!    nothing, or else takes its recipient into that term.
//! 2. A step into a higher term does what the closed form can do: with the same message if that is in the network,
//!    and else by timeouts and offered messages ([`entry`]). With a queue of writes, the two are compared once the
//!    term is on disk, and all that is left of the old term can be done before it ends ([`queue`]).
//! 3. Any other step by a message that counts as always there only sends ambient messages, or is offered. No other
//!    step changes a term, but for a crash that goes back to the term on disk.
//! 4. Until its term is on disk, an actor sends only ambient messages, and its steps leave the closed form of the
//!    monitor as it is.
//! 5. Closing raises no term, and each aspect of what the invariant reads can outlive the term.
//! 6. Terms are only compared. `Term` has no arithmetic, and every other route to its number is noticed at
//!    run time. Renumbering reaches every term that hashing does.
//!
//! # Audit
//!
//! [`RoundsAudit`] reads the steps that the search took in the memo. For the rest, it tries every state of each actor
//! with every message ever sent to it ([`trial`]), with the message's terms placed on, between, below and above the
//! state's in every order ([`placement`]). By 6, two placements behave alike unless the handler compares a pair on
//! which they differ, so the comparisons of each trial tell which placements are left to try.
//!
//! A system whose handlers run in another process hides its comparisons, and cannot afford every placement. For it
//! the audit is a test: each state, under one of its names, meets each message in one placement from a lower term
//! and one from a higher. Closed forms and ambient messages still get every placement.
//!
//! A state whose queue holds writes of two terms is followed only by its writes and its crashes. Its other steps
//! are taken to be those of the closed form that went the same way, since the queue is opaque.
//!
//! # Why that is enough
//!
//! Take a real run, and drop its idle steps. Drop each stretch in which an actor is in a term that a crash then
//! loses, since nothing comes of it (4), and move what is left of an actor's old term to before it enters the next
//! (2). Then sort the steps by the term in which each ends, keeping the order within a term.
//!
//! - Each actor's steps keep their order, because its term no longer falls (3).
//! - A delivery from the network still follows its send, because both end in the message's term (1).
//! - Every other delivery changes nothing, or is offered (3).
//!
//! In the sorted run no message in the network outlives its term, and an actor's first step in a term is one that
//! its closed form has too (2). So the search, which forgets both, takes the same steps. Renumbering keeps the
//! order of terms, which is all that a handler can see (6).
//!
//! It remains that the sorted run breaks a property if the real one does. That cannot be audited, so a
//! system declares it in `TermStructure::closes_terms`. docs/reductions.md argues it for Raft's properties.
//!
//! The reduction may add runs, since a closed form may do what the actor behind it cannot, and an offered message
//! may never have been sent. So each violation is made a run of the plain handlers, and one that leads to no real
//! violation abandons the reduction.

mod audit;
mod entry;
mod placement;
mod queue;
mod rounds;
mod trial;

use raftcheck_system::System;

pub use audit::{RoundsAudit, check_lasting_step};
pub use rounds::{Rounds, TermEnd};

/// Whether the system allows closing terms, and has one left to enter after the `first_terms`.
pub fn applies(system: &impl System, first_terms: u16) -> bool {
    system.closes_terms() && system.term_bound().is_none_or(|bound| bound > first_terms)
}
