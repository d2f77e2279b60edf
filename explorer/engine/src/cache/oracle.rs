//! All that a search may ask of a system, in ids alone.
//!
//! Each thread caches the answers, so these calls are rare. Making them through a trait object lets the
//! inner loop be compiled once for all systems.

use raftcheck_system::ServerId;

use crate::intern::{Id, MemberId, ValueInfo};
use crate::memo::{ChannelInfo, Observed, Response, Setup, StartIds, TermSet};

/// Which pool an id belongs to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum PoolKind {
    Local,
    Monitor,
    Facts,
    Channel,
}

/// Once the search is stopped, each method that may run a handler, the monitor or the invariant unwinds to
/// the nearest [`interruptible`](crate::control::interruptible) instead.
pub trait Oracle: Sync {
    fn setup(&self) -> &Setup;
    fn start(&self) -> StartIds;
    /// For a long loop that may need no other answer.
    fn interrupt_if_stopped(&self);

    /// What is known of a local state, its sort priority, and its actor.
    fn local(&self, local: Id) -> (ValueInfo, u8, ServerId);
    fn local_id(&self, member: MemberId) -> Id;
    fn is_lazy(&self, local: Id) -> bool;
    fn monitor(&self, monitor: Id) -> ValueInfo;
    fn channel(&self, channel: Id) -> ChannelInfo;
    fn input_digest(&self, input: Id) -> u128;

    /// The inputs that a local state can take with no message from the network, while this term is `open`.
    fn timers(&self, local: Id, open: u32) -> Vec<Id>;
    /// The input that delivers a message.
    fn input_for(&self, from: u8, message: Id) -> Id;
    fn respond(&self, local: Id, input: Id) -> Response;
    /// Whether the message of an idle delivery leaves the network. `is_expected` is from its [`Response`].
    fn drops(&self, local: Id, input: Id, is_expected: bool) -> bool;

    fn messages(&self, channel: Id) -> &[Id];
    fn channel_with(&self, messages: &[Id]) -> Id;
    fn union(&self, a: Id, b: Id) -> Id;

    fn observe(&self, monitor: Id, event: Id) -> Observed;
    /// What the invariant reads of a local state.
    fn facts(&self, local: Id) -> Id;
    /// What the invariant reads of a monitor.
    fn history(&self, monitor: Id) -> Id;
    /// Whether the invariant holds of a history and each actor's facts.
    fn holds(&self, history: Id, facts: &[Id]) -> bool;

    /// The value with each actor moved to its place.
    fn rename(&self, kind: PoolKind, id: Id, places: &[u8]) -> Id;
    /// If the value names no actor but its owner, an id that is the same whichever actor owns it.
    fn anonymous(&self, kind: PoolKind, id: Id) -> Option<Id>;
    /// A digest that all renamings of a local state share, and no other does.
    fn orbit_digest(&self, local: Id) -> u128;

    /// The term and the closed form of a local state.
    fn close_local(&self, local: Id) -> (u16, Id);
    /// The closed form of a monitor if `branch` is 0, and else the monitor of that side branch, if it has one.
    fn close_monitor(&self, monitor: Id, branch: u8) -> Option<Id>;
    fn local_in_branch(&self, local: Id, branch: u8) -> Id;
    /// Tells the audit of closed rounds that a step into this local state has changed the closed monitor.
    fn note_lasting_step(&self, local: Id);
    /// The terms in a local state or a monitor.
    fn terms_in(&self, kind: PoolKind, id: Id) -> TermSet;
    /// A local state or a monitor, with each term numbered by its rank among the `kept`.
    fn renumber(&self, kind: PoolKind, id: Id, kept: TermSet) -> Id;
}
