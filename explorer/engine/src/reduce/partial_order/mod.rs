//! Partial-order reduction: a lazy actor's state stands for all that the actor can do on its own.
//!
//! In Raft, most states differ only in how far each follower has come with the messages that wait for it. So
//! the system calls such an actor *lazy*. A step is *quiet* if it leaves the monitor as it is. A lazy actor's
//! *local closure* is all the states that it can reach by its timers and those messages, in quiet steps and
//! while it stays lazy ([`survey`], [`closure`]). An actor that is not lazy has a closure too if a silent
//! timer makes it so, as when a leader steps down. A closure that is too large to work out is not used.
//!
//! From each state, the search ([`expand`])
//!
//! - judges the invariant, and closes the term, for every combination of states from the actors' closures;
//! - takes each step of the other actors, and each step that leads out of a closure;
//! - for each message that can be sent inside a closure, moves its sender to the first places where it has
//!   been sent ([`walks`]), and delivers it. If the recipient would take it inside its own closure, it only
//!   joins the network.
//!
//! With terms closed, a step that only sends or holds a message comes before all others of its actor, since the state
//! after it can do all that the state before it can.
//!
//! # Conditions
//!
//! They are checked in each state, so there is no audit. Where one fails, that one state has no closures, and
//! all its steps are taken one by one.
//!
//! 1. If a step changes the monitor, every event in the other actors' closures is still quiet after it.
//! 2. If a step passes a budget, the invariant holds of every combination beside it.
//!
//! # Why that is enough
//!
//! Say that a searched state *covers* a real one if its actors can reach the real one's states, each on its
//! own and inside its closure, and send at least the real one's messages. More messages never disable a step,
//! and no property reads the network, so a covered state is judged.
//!
//! - Whatever the actors can reach from a searched state by quiet steps, each on its own, is covered. Either
//!   all those steps lie inside closures, or the search takes some actor's first step that does not, and
//!   fewer are left.
//! - Take a covered state and its next step. If the step's message was sent inside a closure, the search
//!   moves the sender to a place from which it can still reach its real state. Then the search takes the
//!   step, unless that is quiet and inside a closure. No other actor's steps read the two that moved, and by
//!   condition 1 they are still quiet, so they can come afterwards. By the point above, the next state is
//!   covered.
//!
//! Which actors are lazy is only a hint: the argument holds for any choice. Every combination is really
//! reachable, so nothing is invented either.

mod closure;
mod expand;
mod id_sets;
mod plain_steps;
mod survey;
mod walks;

use raftcheck_system::{System, World};

pub use expand::LazyExpander;
pub use plain_steps::{Judged, Parts, PlainSteps};

/// Whether any actor is lazy in the first state.
pub fn applies<S: System>(system: &S, start: &World<S>) -> bool {
    start.actors.iter().any(|state| system.is_lazy(state))
}
