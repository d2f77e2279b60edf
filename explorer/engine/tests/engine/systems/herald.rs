//! A herald that takes many steps before it speaks, and a listener that wrongly heeds a lower term.
//!
//! The search meets every state of the listener before the first audit, and the message only after it.

use std::borrow::Cow;

use raftcheck_system::{
    Hints, Judgement, Semantics, ServerId, Step, StepReport, Symmetry, Term, TermStructure,
    Violation, rename_fields,
};
use stateright::actor::{Actor, Id, Out};

const LISTENER: ServerId = ServerId(0);
const STEPS: u16 = 600;

pub struct Herald;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Walker {
    term: Term,
    steps: u16,
    bad: bool,
}

rename_fields!(Walker: term);

impl Actor for Herald {
    type State = Walker;
    type Msg = Term;
    /// A term to enter, or else a step.
    type Timer = Option<Term>;
    type Storage = ();
    type Random = ();

    fn on_start(&self, _: Id, _: &Option<()>, _: &mut Out<Self>) -> Walker {
        Walker {
            term: Term::ZERO,
            steps: 0,
            bad: false,
        }
    }

    fn on_msg(&self, _: Id, walker: &mut Cow<Walker>, _: Id, term: Term, _: &mut Out<Self>) {
        walker.to_mut().bad |= term < walker.term;
    }

    fn on_timeout(&self, _: Id, walker: &mut Cow<Walker>, new: &Option<Term>, out: &mut Out<Self>) {
        let walker = walker.to_mut();
        match *new {
            Some(term) => walker.term = term,
            None if walker.steps < STEPS => walker.steps += 1,
            None => out.send(Id::from(LISTENER.index()), walker.term),
        }
    }
}

impl Semantics for Herald {
    type Monitor = ();
    type Event = ();
    type Facts = bool;

    fn actors(&self) -> usize {
        2
    }

    fn timers(&self, id: ServerId, walker: &Walker) -> Vec<Option<Term>> {
        vec![None; usize::from(id != LISTENER && walker.term > Term::ZERO)]
    }

    fn initial_monitor(&self) {}

    fn report(&self, _: &Step<'_, Self>) -> StepReport<()> {
        StepReport {
            event: None,
            coverage: 0,
        }
    }

    fn observe(&self, (): &(), (): &()) -> Judgement<()> {
        Judgement::Allowed(())
    }

    fn facts(&self, walker: &Walker) -> bool {
        walker.bad
    }

    fn invariant(&self, (): &(), facts: &[&bool]) -> Result<(), Violation> {
        super::require(!facts[LISTENER.index()], "good")
    }
}

impl Symmetry for Herald {}

impl TermStructure for Herald {
    fn term_timers(&self, _: ServerId, _: &Walker, term: Term) -> Vec<Option<Term>> {
        vec![Some(term)]
    }

    fn term_bound(&self) -> Option<u16> {
        Some(2)
    }

    fn term(&self, walker: &Walker) -> Term {
        walker.term
    }

    fn message_term(&self, &term: &Term) -> Term {
        term
    }

    fn closes_terms(&self) -> bool {
        true
    }
}

impl Hints for Herald {}
