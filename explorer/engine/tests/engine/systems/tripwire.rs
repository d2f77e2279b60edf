//! Any system, wrapped so that it stops the search at a chosen call, and counts the calls that follow.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use raftcheck_engine::{Control, Stop};
use raftcheck_system::{
    Hints, InputOf, Judgement, Semantics, ServerId, Step, StepReport, Symmetry, System, Term,
    TermStructure, Violation, sends,
};
use stateright::actor::{Actor, Id, Out};

pub struct Tripwire<S> {
    inner: S,
    pub control: Arc<Control>,
    /// The number of the call that stops the search, from 1.
    stops_at: u64,
    calls: AtomicU64,
    calls_after_stop: AtomicU64,
}

impl<S> Tripwire<S> {
    pub fn new(inner: S, stops_at: u64) -> Self {
        Self {
            inner,
            control: Arc::default(),
            stops_at,
            calls: 0.into(),
            calls_after_stop: 0.into(),
        }
    }

    /// The number of calls that may be slow: to a handler, the list of timers, the monitor or the invariant.
    pub fn calls(&self) -> u64 {
        self.calls.load(SeqCst)
    }

    pub fn calls_after_stop(&self) -> u64 {
        self.calls_after_stop.load(SeqCst)
    }

    fn call(&self) -> &S {
        self.calls_after_stop
            .fetch_add(self.control.stopped().is_some().into(), SeqCst);
        if self.calls.fetch_add(1, SeqCst) + 1 == self.stops_at {
            self.control.stop(Stop::Timeout);
        }
        &self.inner
    }
}

fn forward<S: System, R>(out: &mut Out<Tripwire<S>>, handler: impl FnOnce(&mut Out<S>) -> R) -> R {
    let mut inner = Out::new();
    let result = handler(&mut inner);
    sends(inner).for_each(|(to, message)| out.send(to.into(), message));
    result
}

impl<S: System> Actor for Tripwire<S> {
    type State = S::State;
    type Msg = S::Msg;
    type Timer = S::Timer;
    type Storage = ();
    type Random = ();

    fn on_start(&self, id: Id, _: &Option<()>, out: &mut Out<Self>) -> S::State {
        forward(out, |out| self.inner.on_start(id, &None, out))
    }

    fn on_msg(
        &self,
        id: Id,
        state: &mut Cow<S::State>,
        from: Id,
        message: S::Msg,
        out: &mut Out<Self>,
    ) {
        forward(out, |out| self.call().on_msg(id, state, from, message, out));
    }

    fn on_timeout(&self, id: Id, state: &mut Cow<S::State>, timer: &S::Timer, out: &mut Out<Self>) {
        forward(out, |out| self.call().on_timeout(id, state, timer, out));
    }
}

impl<S: System> Semantics for Tripwire<S> {
    type Monitor = S::Monitor;
    type Event = S::Event;
    type Facts = S::Facts;

    fn actors(&self) -> usize {
        self.inner.actors()
    }

    fn timers(&self, id: ServerId, state: &S::State) -> Vec<S::Timer> {
        self.call().timers(id, state)
    }

    fn initial_monitor(&self) -> S::Monitor {
        self.inner.initial_monitor()
    }

    fn report(&self, step: &Step<'_, Self>) -> StepReport<S::Event> {
        let &Step {
            actor,
            input,
            before,
            after,
            sent,
        } = step;
        self.inner.report(&Step {
            actor,
            input,
            before,
            after,
            sent,
        })
    }

    fn observe(&self, monitor: &S::Monitor, event: &S::Event) -> Judgement<S::Monitor> {
        self.call().observe(monitor, event)
    }

    fn facts(&self, state: &S::State) -> S::Facts {
        self.inner.facts(state)
    }

    fn history(&self, monitor: &S::Monitor) -> S::Monitor {
        self.inner.history(monitor)
    }

    fn invariant(&self, history: &S::Monitor, facts: &[&S::Facts]) -> Result<(), Violation> {
        self.call().invariant(history, facts)
    }
}

impl<S: System> Symmetry for Tripwire<S> {
    fn symmetry(&self) -> Vec<Vec<ServerId>> {
        self.inner.symmetry()
    }
}

impl<S: System> TermStructure for Tripwire<S> {
    fn term_bound(&self) -> Option<u16> {
        self.inner.term_bound()
    }

    fn term(&self, state: &S::State) -> Term {
        self.inner.term(state)
    }

    fn term_timers(&self, id: ServerId, state: &S::State, new: Term) -> Vec<S::Timer> {
        self.inner.term_timers(id, state, new)
    }

    fn closes_terms(&self) -> bool {
        self.inner.closes_terms()
    }

    fn message_term(&self, message: &S::Msg) -> Term {
        self.inner.message_term(message)
    }

    fn close(&self, state: &S::State) -> S::State {
        self.inner.close(state)
    }

    fn close_monitor(&self, monitor: &S::Monitor) -> S::Monitor {
        self.inner.close_monitor(monitor)
    }
}

/// Every actor is lazy, which is always allowed, so that states stand for many combinations.
impl<S: System> Hints for Tripwire<S> {
    fn is_lazy(&self, _: &S::State) -> bool {
        true
    }

    fn prefetch(&self, _: &S::State, inputs: &mut dyn Iterator<Item = &InputOf<Self>>, _: bool) {
        assert!(inputs.count() <= 64, "a stop would wait for all of them");
    }
}
