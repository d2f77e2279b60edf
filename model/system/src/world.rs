//! The plain meaning of a system: whole states and real steps, with no memo and no reduction.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use stateright::actor::Actor;

use crate::{
    Attempt, Blame, CoverageBits, Input, PANIC, Rename, Renaming, Sent, ServerId, StepStatus,
    System, Violation, attempt, judge, start, timers,
};

/// An input for one actor.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Action<Msg, Timer> {
    pub actor: ServerId,
    pub input: Input<Msg, Timer>,
}

pub type ActionOf<S> = Action<<S as Actor>::Msg, <S as Actor>::Timer>;

impl<Msg: Rename, Timer: Rename> Rename for Action<Msg, Timer> {
    fn rename(&mut self, to: Renaming<'_>) {
        self.actor.rename(to);
        self.input.rename(to);
    }
}

/// The state of a whole system.
pub struct World<S: System> {
    pub actors: Vec<Arc<S::State>>,
    /// Every message ever sent, as its delivery.
    pub network: Arc<BTreeSet<ActionOf<S>>>,
    pub monitor: Arc<S::Monitor>,
}

/// A step that can happen.
pub struct Transition<S: System> {
    pub world: World<S>,
    pub sent: Sent<S::Msg>,
    pub coverage: CoverageBits,
    pub status: StepStatus,
}

impl<S: System> World<S> {
    pub fn initial(system: &S) -> Self {
        let monitor = Arc::new(system.initial_monitor());
        let mut world = Self {
            actors: Vec::new(),
            network: Arc::default(),
            monitor,
        };
        for id in ServerId::all(system.actors()) {
            let (state, sent) = start(system, id);
            world.actors.push(Arc::new(state));
            world.send(id, &sent);
        }
        world
    }

    /// Every delivery, then every timer.
    pub fn actions(&self, system: &S) -> Vec<ActionOf<S>> {
        let timers = ServerId::all(self.actors.len()).flat_map(|actor| {
            let timers = timers(system, actor, &self.actors[actor.index()]).into_iter();
            timers.map(move |timer| Action {
                actor,
                input: Input::Timer(timer),
            })
        });
        self.network.iter().cloned().chain(timers).collect()
    }

    /// Whether `action` is among [`Self::actions`].
    pub fn offers(&self, system: &S, action: &ActionOf<S>) -> bool {
        match &action.input {
            Input::Deliver { .. } => self.network.contains(action),
            Input::Timer(timer) => {
                action.actor.index() < self.actors.len()
                    && timers(system, action.actor, &self.actors[action.actor.index()])
                        .contains(timer)
            }
        }
    }

    /// Takes an action that the world offers. Gives `None` if it is idle, is vetoed, or passes the
    /// system's bound on terms.
    pub fn take(&self, system: &S, action: &ActionOf<S>) -> Option<Transition<S>> {
        self.take_up_to(system, action, system.term_bound())
    }

    /// As [`Self::take`], under another `bound` on terms.
    pub fn take_up_to(
        &self,
        system: &S,
        action: &ActionOf<S>,
        bound: Option<u16>,
    ) -> Option<Transition<S>> {
        let Action { actor, input } = action;
        let before = &*self.actors[actor.index()];
        let (after, sent, report) = match attempt(system, *actor, before, input, bound) {
            Attempt::Idle | Attempt::PastTermBound => return None,
            Attempt::Panicked(detail) => return Some(self.panicked(*actor, detail)),
            Attempt::Acted {
                state,
                sent,
                report,
            } => (state, sent, report),
        };
        let observed = report
            .event
            .map(|event| system.observe(&self.monitor, &event).map(Arc::new));
        // A run may go on past a violation, and then each step that changes anything shows it again.
        let must_judge = after != *before || observed.is_some();
        let mut world = self.clone();
        // An equal state replaces the old one too, since it may carry more than `Eq` compares.
        world.actors[actor.index()] = Arc::new(after);
        let invariant = |monitor: &Arc<_>| world.invariant_under(system, monitor);
        let (monitor, status) = judge(&self.monitor, observed, must_judge, invariant)?;
        world.monitor = monitor;
        world.send(*actor, &sent);
        Some(Transition {
            world,
            sent,
            coverage: report.coverage,
            status,
        })
    }

    pub fn invariant(&self, system: &S) -> Result<(), Violation> {
        self.invariant_under(system, &self.monitor)
    }

    fn invariant_under(&self, system: &S, monitor: &S::Monitor) -> Result<(), Violation> {
        let facts: Vec<S::Facts> = self
            .actors
            .iter()
            .map(|state| system.facts(state))
            .collect();
        system.invariant(&system.history(monitor), &facts.iter().collect::<Vec<_>>())
    }

    fn send(&mut self, from: ServerId, sent: &Sent<S::Msg>) {
        for (to, message) in sent {
            let delivery = Action {
                actor: *to,
                input: Input::Deliver {
                    from,
                    message: message.clone(),
                },
            };
            if !self.network.contains(&delivery) {
                Arc::make_mut(&mut self.network).insert(delivery);
            }
        }
    }

    fn panicked(&self, server: ServerId, detail: String) -> Transition<S> {
        let violation = Violation {
            property: PANIC.to_owned(),
            detail: format!("The handler panicked: {detail}"),
            blame: vec![Blame {
                server,
                index: None,
            }],
        };
        Transition {
            world: self.clone(),
            sent: Vec::new(),
            coverage: 0,
            status: StepStatus::Violated(violation),
        }
    }
}

// Deriving these traits would require them of `S` too.

impl<S: System> Clone for World<S> {
    fn clone(&self) -> Self {
        Self {
            actors: self.actors.clone(),
            network: self.network.clone(),
            monitor: self.monitor.clone(),
        }
    }
}

impl<S: System> Clone for Transition<S> {
    fn clone(&self) -> Self {
        Self {
            world: self.world.clone(),
            sent: self.sent.clone(),
            coverage: self.coverage,
            status: self.status.clone(),
        }
    }
}

impl<S: System> PartialEq for World<S> {
    fn eq(&self, other: &Self) -> bool {
        self.actors == other.actors
            && self.network == other.network
            && self.monitor == other.monitor
    }
}

impl<S: System> Eq for World<S> {}

impl<S: System> Hash for World<S> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.actors, &self.network, &self.monitor).hash(state);
    }
}
