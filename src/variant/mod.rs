//! Checking a variant of Raft from another crate.
//!
//! A [`Variant`] may replace named [`Rules`], and may wrap the server with state, messages and timers
//! of its own. The properties, the engine and every command then work on it unchanged.

mod wrapped;

use raftcheck_raft::{Raft, Rules, Server};
use raftcheck_system::{InputOf, ServerId, Value};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use wrapped::{Context, Wrapped};

/// A message or a timer. A trace stores it, and a story calls it by its `Debug` text.
pub trait Storable: Value + Ord + Serialize + DeserializeOwned {}

impl<T: Value + Ord + Serialize + DeserializeOwned> Storable for T {}

/// The type that implements this holds the variant's parameters, read from a spec's `[variant]` table.
///
/// Like a handler, every method must be a pure function of its arguments.
#[expect(
    unused_variables,
    reason = "the names are for whoever overrides a method"
)]
pub trait Variant: DeserializeOwned + Clone + Send + Sync + 'static {
    const NAME: &'static str;
    /// The variant's source text, which goes into the digest that results and traces carry.
    const SOURCE: &'static str;

    /// What each server keeps beside its Raft state. Use `()` for nothing.
    type State: Value + Default;
    /// It is delivered only while its recipient is in the term in which it was sent.
    type Message: Storable;
    type Timer: Storable;

    /// Says what is wrong with the parameters for this cluster.
    fn validate(&self, raft: &Raft) -> Result<(), String> {
        Ok(())
    }

    /// Replaces rules. A spec's faults are injected afterwards.
    fn rules(&self, rules: &mut Rules) {}

    /// Servers of different kinds are never swapped. If servers of one kind turn out to differ, the
    /// audit of symmetry says so.
    fn kind(&self, id: ServerId) -> u64 {
        0
    }

    /// Handles an input of Raft's own. It may pass it on or not, and act before and after.
    fn on_raft(&self, context: &mut Context<'_, Self>, input: InputOf<Raft>) {
        context.pass(input);
    }

    fn on_message(&self, context: &mut Context<'_, Self>, from: ServerId, message: Self::Message) {}

    /// The timers of its own that may fire now.
    fn timers(&self, id: ServerId, server: &Server, own: &Self::State) -> Vec<Self::Timer> {
        Vec::new()
    }

    fn on_timer(&self, context: &mut Context<'_, Self>, timer: Self::Timer) {}

    /// What is left of its state when the server enters a higher term.
    fn in_new_term(&self, own: &Self::State) -> Self::State {
        Self::State::default()
    }

    /// What is left of its state after a crash.
    fn after_restart(&self, own: &Self::State) -> Self::State {
        Self::State::default()
    }
}
