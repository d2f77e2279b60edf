//! How a run divides into terms.

use super::Semantics;
use crate::{ServerId, Term};

/// The terms of a system, and what survives the end of one. The defaults describe a system that
/// stays in term 0.
pub trait TermStructure: Semantics {
    /// The highest term that an actor may enter, or `None` for no bound.
    fn term_bound(&self) -> Option<u16> {
        Some(0)
    }

    fn term(&self, _state: &Self::State) -> Term {
        Term::ZERO
    }

    /// The steps by which an actor may enter `new` of its own accord, or prepare to. In a plain run, `new` is
    /// the term after its own.
    fn term_timers(&self, _id: ServerId, _state: &Self::State, _new: Term) -> Vec<Self::Timer> {
        Vec::new()
    }

    /// Whether terms are communication-closed rounds, so that runs may be explored one term at a time.
    ///
    /// Say so only if no property depends on the real-time order of steps in different terms, or reads
    /// what [`Self::close`] and [`Self::close_monitor`] forget. The other conditions are audited.
    fn closes_terms(&self) -> bool {
        false
    }

    /// Whether the handlers run where no audit can see which terms they compare, and each call is costly. The
    /// audit then gives each state each message of a lower and of a higher term in one order of their other terms,
    /// and not in all. That is a test and not a proof, which the system's verdict must say.
    fn hides_comparisons(&self) -> bool {
        false
    }

    fn message_term(&self, _message: &Self::Msg) -> Term {
        Term::ZERO
    }

    /// Whether `message` only tells the monitor something, so that no actor ever acts on it.
    fn is_output(&self, _message: &Self::Msg) -> bool {
        false
    }

    /// The closed form of `state`: only what a later term can see of it.
    fn close(&self, state: &Self::State) -> Self::State {
        state.clone()
    }

    /// The closed form of `monitor`: only what the properties need once every term so far is over.
    fn close_monitor(&self, monitor: &Self::Monitor) -> Self::Monitor {
        monitor.clone()
    }

    /// Whether the monitor keeps track of the messages on their way. Terms then close only if no message crosses
    /// them and no write waits.
    fn watches_network(&self) -> bool {
        false
    }

    // For actors whose writes wait in a queue. The queue must be *opaque*: its writes complete in order, the
    // messages that wait in it are only ever sent, and until an actor's term is on its disk nothing but a crash
    // reads that disk.

    /// The lowest term to which a crash can take an actor back.
    fn term_on_disk(&self, state: &Self::State) -> Term {
        self.term(state)
    }

    /// The timer that completes the oldest write, if any waits. Where that leaves the closed form as it is, the
    /// monitor must not veto it, nor excuse a later step because of it.
    fn next_write(&self, _state: &Self::State) -> Option<Self::Timer> {
        None
    }

    /// `state` without those of the messages in its queue that `leave`, or `None` if it has none such.
    fn without_held(
        &self,
        _state: &Self::State,
        _leaves: &dyn Fn(ServerId, &Self::Msg) -> bool,
    ) -> Option<Self::State> {
        None
    }

    /// Parts of an actor's facts, such as those in memory and those on disk. Each of the invariant's
    /// conditions may read only one part, the same of every actor.
    fn aspects(&self, state: &Self::State) -> Vec<Self::Facts> {
        vec![self.facts(state)]
    }

    // For a question that only some of the actors' later steps can answer.

    /// The number of side branches that the end of a term may have, beside the one of closed forms.
    fn branches(&self) -> u8 {
        0
    }

    /// The monitor with which a `branch`, from 1, goes on after a term. `None` if it has nothing to find out.
    fn monitor_in_branch(&self, _monitor: &Self::Monitor, _branch: u8) -> Option<Self::Monitor> {
        None
    }

    /// The state in which an actor goes on in a `branch`: its closed form, or one that takes no more steps.
    fn state_in_branch(&self, state: &Self::State, _branch: u8) -> Self::State {
        self.close(state)
    }
}
