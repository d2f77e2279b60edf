//! Three actors that each climb a ladder, so that the invariant is asked many questions.

use std::borrow::Cow;
use std::sync::Arc;

use raftcheck_engine::{Control, Stop};
use raftcheck_system::{
    Hints, Judgement, Semantics, ServerId, Step, StepReport, Symmetry, TermStructure, Violation,
};
use stateright::actor::{Actor, Id, Out};

pub const TOP: u8 = 60;

#[derive(Default)]
pub struct Ladder {
    /// The rungs at which the invariant breaks. The actors claim to be alike all the same.
    pub bad: Option<[u8; 3]>,
    /// A search to stop once an actor is on top.
    pub control: Option<Arc<Control>>,
}

impl Actor for Ladder {
    type State = u8;
    type Msg = ();
    type Timer = ();
    type Storage = ();
    type Random = ();

    fn on_start(&self, _: Id, _: &Option<()>, _: &mut Out<Self>) -> u8 {
        0
    }

    fn on_timeout(&self, _: Id, rung: &mut Cow<u8>, (): &(), _: &mut Out<Self>) {
        *rung.to_mut() += 1;
    }
}

impl Semantics for Ladder {
    type Monitor = ();
    type Event = ();
    /// A list as long as the actor is high, so that the highest actor comes first in a query.
    type Facts = Vec<u8>;

    fn actors(&self) -> usize {
        3
    }

    fn timers(&self, _: ServerId, &rung: &u8) -> Vec<()> {
        self.control
            .iter()
            .filter(|_| rung == TOP)
            .for_each(|control| control.stop(Stop::Signal));
        vec![(); usize::from(rung < TOP)]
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

    fn facts(&self, &rung: &u8) -> Vec<u8> {
        (0..rung).collect()
    }

    fn invariant(&self, (): &(), facts: &[&Vec<u8>]) -> Result<(), Violation> {
        super::require(
            self.bad != Some([0, 1, 2].map(|actor| facts[actor].len() as u8)),
            "good",
        )
    }
}

impl Symmetry for Ladder {
    fn symmetry(&self) -> Vec<Vec<ServerId>> {
        vec![ServerId::all(3).collect()]
    }
}

impl TermStructure for Ladder {}

impl Hints for Ladder {}
