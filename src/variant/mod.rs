//! Checking a variant of Raft from another crate. docs/variants.md is the manual.
//!
//! A [`Variant`] may replace named [`Rules`], and may wrap the server with state, messages and timers
//! of its own. The properties, the engine and every command then work on it unchanged.

mod context;
mod current;
mod signals;
mod wrapped;

use std::rc::Rc;

use raftcheck_properties::{Roster, View};
use raftcheck_raft::{Message, Raft, Rules, Server};
use raftcheck_spec::Named;
use raftcheck_system::{InputOf, ServerId, Term, Value};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use context::Context;
pub use current::Current;
pub use wrapped::Wrapped;

/// A message or a timer. A trace stores it.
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

    /// By name, expressions that join the `[invariants]` of every spec.
    const INVARIANTS: Named = &[];
    /// By name, expressions that join the `[transitions]` of every spec.
    const TRANSITIONS: Named = &[];
    /// By name, goals that a spec may list in `expect.reachable` or `expect.unreachable`.
    const MILESTONES: Named = &[];

    /// What each server keeps beside its Raft state. Expressions know it as `own`. Use `()` for nothing.
    type State: Value + Default;
    /// A message of its own, or the fields that it adds to one of Raft's.
    type Message: Storable;
    type Timer: Storable;

    /// Says what is wrong with the parameters for this cluster.
    fn validate(&self, raft: &Raft) -> Result<(), String> {
        Ok(())
    }

    /// Replaces rules. A spec's faults are injected afterwards.
    fn rules(&self, rules: &mut Rules) {}

    /// Inside a rule: the server that the rule is asked about, with the variant's state and parameters.
    fn current() -> Rc<Current<Self>> {
        Current::get()
    }

    /// Servers of different kinds are never swapped. If servers of one kind turn out to differ, the
    /// audit of symmetry says so.
    fn kind(&self, id: ServerId) -> u64 {
        0
    }

    /// The state of a new server, and of one that has lost its disk.
    fn start(&self, id: ServerId, raft: &Raft) -> Self::State {
        Self::State::default()
    }

    /// Handles an input of Raft's own. It may pass it on or not, and act before and after.
    fn on_raft(&self, context: &mut Context<'_, Self>, input: InputOf<Raft>) {
        context.pass(input);
    }

    /// Handles a message that Raft is sending, at the end of the step. It may send it as it is, change it, add
    /// fields to it, or drop it.
    fn on_send(&self, context: &mut Context<'_, Self>, to: ServerId, message: Message) {
        context.send_raft(to, message, None);
    }

    /// Handles a message of its own that was sent in the term that the server is in.
    fn on_message(&self, context: &mut Context<'_, Self>, from: ServerId, message: Self::Message) {}

    /// Handles a message of its own that was sent in a lower or a higher `term`.
    fn on_other_term(
        &self,
        context: &mut Context<'_, Self>,
        from: ServerId,
        term: Term,
        message: Self::Message,
    ) {
    }

    /// The timers of its own that may fire now.
    fn timers(&self, id: ServerId, server: &Server, own: &Self::State) -> Vec<Self::Timer> {
        Vec::new()
    }

    fn on_timer(&self, context: &mut Context<'_, Self>, timer: Self::Timer) {}

    /// What is left of its state when the server enters a higher term.
    fn in_new_term(&self, own: &Self::State) -> Self::State {
        Self::State::default()
    }

    /// What is left of its state after a crash, or an upgrade.
    fn after_restart(&self, own: &Self::State) -> Self::State {
        Self::State::default()
    }

    /// Corrects the `view` on which the properties judge a server, such as what it holds on disk.
    fn view(&self, server: &Server, own: &Self::State, view: &mut View) {}

    /// Corrects what the properties know of the cluster, such as its quorums, or who holds no data.
    fn roster(&self, roster: &mut Roster) {}
}
