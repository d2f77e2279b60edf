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

    /// The steps by which an actor may enter `new` of its own accord. In a plain run, `new` is the term
    /// after its own.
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

    fn message_term(&self, _message: &Self::Msg) -> Term {
        Term::ZERO
    }

    /// The closed form of `state`: only what a later term can see of it.
    fn close(&self, state: &Self::State) -> Self::State {
        state.clone()
    }

    /// The closed form of `monitor`: only what the properties need once every term so far is over.
    fn close_monitor(&self, monitor: &Self::Monitor) -> Self::Monitor {
        monitor.clone()
    }
}
