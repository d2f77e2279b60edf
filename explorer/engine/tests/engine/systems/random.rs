//! Actors whose handlers, monitor and invariant are drawn from a seed.
//!
//! Every system claims that its actors are alike. Unless it is `biased`, they are.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};

use itertools::Itertools;
use raftcheck_engine::Options;
use raftcheck_system::{
    Hints, Judgement, Semantics, ServerId, Step, StepReport, Symmetry, TermStructure, Violation,
    rename_fields,
};
use stateright::actor::{Actor, Id, Out};

use crate::twins::{naive, run};

#[derive(Clone, Debug)]
pub struct Random {
    pub seed: u64,
    pub actors: usize,
    /// Whether a few steps depend on an actor's id.
    pub biased: bool,
    /// Whether anything counts as a violation.
    pub judged: bool,
}

/// A state or a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Datum {
    value: u8,
    peer: Option<ServerId>,
}

rename_fields!(Datum: peer);

impl Random {
    fn draw(&self, question: impl Hash, answers: u64) -> u8 {
        let mut hasher = DefaultHasher::new();
        (self.seed, question).hash(&mut hasher);
        (hasher.finish() % answers) as u8
    }

    fn act(
        &self,
        id: ServerId,
        state: &mut Cow<Datum>,
        from: ServerId,
        input: Datum,
        out: &mut Out<Self>,
    ) {
        let known = [Some(id), Some(from), state.peer, input.peer, None];
        let pattern = known
            .iter()
            .array_combinations()
            .map(|[a, b]| a == b)
            .collect_vec();
        let mut situation = (state.value, input.value, pattern, 0);
        if self.biased && self.draw(("bias", &situation), 6) == 0 {
            situation.3 = id.0 + 1;
        }
        let draw = |what: &str, answers| self.draw((what, &situation), answers);
        if from != id && draw("idle", 2) == 0 {
            return;
        }
        if draw("change", 3) > 0 {
            *state.to_mut() = Datum {
                value: draw("value", 4),
                peer: known[1 + usize::from(draw("peer", 4))],
            };
        }
        let message = Datum {
            value: draw("message", 2),
            peer: state.peer.filter(|_| draw("names", 4) == 0),
        };
        let recipients = match draw("send", 6) {
            0 => vec![from],
            1 => known[2].into_iter().collect(),
            2 | 3 if from == id => ServerId::all(self.actors)
                .filter(|&other| other != id)
                .collect(),
            _ => Vec::new(),
        };
        recipients
            .into_iter()
            .for_each(|to| out.send(to.into(), message));
    }
}

impl Actor for Random {
    type State = Datum;
    type Msg = Datum;
    type Timer = u8;
    type Storage = ();
    type Random = ();

    fn on_start(&self, _: Id, _: &Option<()>, _: &mut Out<Self>) -> Datum {
        Datum {
            value: 0,
            peer: None,
        }
    }

    fn on_msg(
        &self,
        id: Id,
        state: &mut Cow<Datum>,
        from: Id,
        message: Datum,
        out: &mut Out<Self>,
    ) {
        self.act(id.into(), state, from.into(), message, out);
    }

    fn on_timeout(&self, id: Id, state: &mut Cow<Datum>, timer: &u8, out: &mut Out<Self>) {
        self.act(
            id.into(),
            state,
            id.into(),
            Datum {
                value: 10 + timer,
                peer: None,
            },
            out,
        );
    }
}

impl Semantics for Random {
    /// The last event, with its actor.
    type Monitor = Datum;
    type Event = Datum;
    type Facts = u8;

    fn actors(&self) -> usize {
        self.actors
    }

    fn timers(&self, _: ServerId, state: &Datum) -> Vec<u8> {
        (0..2)
            .filter(|timer| state.value == 0 || self.draw(("timer", state.value, timer), 3) == 0)
            .collect()
    }

    fn initial_monitor(&self) -> Datum {
        Datum {
            value: 0,
            peer: None,
        }
    }

    fn report(&self, step: &Step<'_, Self>) -> StepReport<Datum> {
        let change = (step.before.value, step.after.value);
        let event = Datum {
            value: step.after.value,
            peer: Some(step.actor),
        };
        StepReport {
            event: (self.draw(("event", change), 4) == 0).then_some(event),
            coverage: 1 << (change.0 * 4 + change.1),
        }
    }

    fn observe(&self, last: &Datum, event: &Datum) -> Judgement<Datum> {
        match self.draw(
            (
                "judgement",
                last.value,
                event.value,
                last.peer == event.peer,
            ),
            10,
        ) {
            0 => Judgement::Vetoed,
            1 => Judgement::OverBudget(*event),
            2 if self.judged => Judgement::Violated(super::require(false, "event").unwrap_err()),
            3..6 => Judgement::Allowed(*last),
            _ => Judgement::Allowed(*event),
        }
    }

    fn facts(&self, state: &Datum) -> u8 {
        state.value
    }

    fn invariant(&self, last: &Datum, values: &[&u8]) -> Result<(), Violation> {
        let question = (
            "invariant",
            last.value,
            values.iter().sorted().collect_vec(),
        );
        super::require(!self.judged || self.draw(question, 12) > 0, "state")
    }
}

impl Symmetry for Random {
    fn symmetry(&self) -> Vec<Vec<ServerId>> {
        vec![ServerId::all(self.actors).collect()]
    }
}

impl TermStructure for Random {}

impl Hints for Random {
    /// It may depend on a name, since no verdict rests on it.
    fn is_lazy(&self, state: &Datum) -> bool {
        self.draw(("lazy", state.value, state.peer.filter(|_| self.biased)), 4) > 0
    }
}

/// Random systems that have from 30 to 300 states under all reductions.
pub fn middling_random_systems() -> impl Iterator<Item = Random> {
    let systems = (0..).map(|seed| Random {
        seed,
        actors: 2,
        biased: seed % 4 == 0,
        judged: seed % 2 == 1,
    });
    systems.filter(|system| {
        naive(system, 2_000).is_some()
            && (30..300).contains(&run(system, &Options::default()).counts.states)
    })
}
