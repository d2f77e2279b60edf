//! Lets raftcheck drive a Raft implementation. Implement [`Server`], and call [`serve`] from `main`.
//!
//! The key of a state is all that the server serializes, apart from [`Server::OMITS`]. Hold each server's name
//! as an [`Id`] and each term as a [`Term`], in the state and in messages, and the search can rename both. Keep
//! sets of servers as maps, since a list has an order that renaming would not keep.

mod session;
mod wire;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use session::{Session, serve};
pub use wire::{About, Disk, Entry, Id, Input, Members, Output, Role, Setup, Term, View};

/// One server of an implementation, with its disk. It must do the same whenever it is given the same inputs.
pub trait Server: Serialize + Sized {
    /// The spec's `[adapter.options]`.
    type Options: DeserializeOwned + Clone;
    /// What one server sends another.
    type Body: Serialize + DeserializeOwned;

    /// The fields that the key leaves out, at any depth. The verdict lists them. Name here also each part of the
    /// state that the server does not serialize.
    const OMITS: &[&str] = &[];

    /// A follower that has this `disk`.
    fn boot(setup: Setup<Self::Options>, disk: Disk) -> Self;

    /// Handles an input, and all the work that follows from it.
    fn take(&mut self, input: Input<Self::Body>, output: &mut Output<Self::Body>);

    /// Raises the current term, in memory and on disk, and changes nothing else.
    fn set_term(&mut self, term: Term);

    fn view(&self) -> View;

    /// Whether a write may wait, so that a crash can take back a term. Terms then stay open. It must always give the same.
    fn has_queued_disk(&self) -> bool {
        false
    }

    /// What the server may do of its own accord. Each comes back as an [`Input::Step`].
    fn steps(&self) -> Vec<&'static str> {
        Vec::new()
    }
}
