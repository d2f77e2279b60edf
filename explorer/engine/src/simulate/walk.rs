//! One random walk. Unlike a search, it holds only the messages that are still on their way.

use std::sync::Arc;

use fastrand::Rng;
use raftcheck_system::{
    Action, ActionOf, Attempt, CoverageBits, Input, ServerId, StepStatus, System, TimerKind, World,
    attempt, judge, numbering,
};

use super::archive::{Archive, Findings};
use super::odds::Odds;
use crate::control::Control;

/// The longest run, which bounds both memory and the time that shrinking takes.
const MAX_PATH: u64 = 1_000;
const MAX_IN_FLIGHT: usize = 200;

/// The number of steps in a row that may come to nothing before a walk ends.
const PATIENCE: u32 = 100;

/// An actor's state, with its facts and timers, which a walk reads at every step.
struct ActorState<S: System> {
    state: S::State,
    facts: S::Facts,
    timers: Vec<(S::Timer, TimerKind)>,
}

impl<S: System> ActorState<S> {
    fn new(system: &S, id: ServerId, state: S::State) -> Arc<Self> {
        let timers = raftcheck_system::timers(system, id, &state);
        let timers = timers
            .into_iter()
            .map(|timer| (timer.clone(), system.timer_kind(&timer)))
            .collect();
        Arc::new(Self {
            facts: system.facts(&state),
            state,
            timers,
        })
    }
}

/// The last step of a path. Paths share their beginnings.
struct Link<S: System> {
    action: Arc<ActionOf<S>>,
    earlier: Option<Arc<Self>>,
}

/// A state, and the way to it.
pub struct WalkState<S: System> {
    actors: Vec<Arc<ActorState<S>>>,
    monitor: Arc<S::Monitor>,
    /// The deliveries that are on their way, the oldest first.
    in_flight: Vec<Arc<ActionOf<S>>>,
    path: Option<Arc<Link<S>>>,
    pub depth: u64,
}

impl<S: System> Clone for WalkState<S> {
    fn clone(&self) -> Self {
        Self {
            actors: self.actors.clone(),
            monitor: self.monitor.clone(),
            in_flight: self.in_flight.clone(),
            path: self.path.clone(),
            ..*self
        }
    }
}

enum Taken {
    Nothing,
    Fine {
        coverage: CoverageBits,
        has_moved: bool,
        was_told: bool,
    },
    Violation,
}

impl<S: System> WalkState<S> {
    pub fn at(system: &S, world: &World<S>) -> Self {
        let actors = ServerId::all(world.actors.len())
            .zip(&world.actors)
            .map(|(id, state)| ActorState::new(system, id, (**state).clone()));
        let in_flight = world.network.iter().cloned().map(Arc::new).collect();
        Self {
            actors: actors.collect(),
            monitor: world.monitor.clone(),
            in_flight,
            path: None,
            depth: 0,
        }
    }

    /// The steps and terms that reaching this state has used up. A cheaper state leaves more runs
    /// open.
    pub fn cost(&self, system: &S) -> u64 {
        let term = self
            .actors
            .iter()
            .map(|actor| numbering::number(system.term(&actor.state)))
            .max();
        self.depth + 20 * u64::from(term.unwrap_or(0))
    }

    pub fn abstractions(&self, system: &S) -> Vec<u64> {
        system.abstractions(
            &self
                .actors
                .iter()
                .map(|actor| &actor.state)
                .collect::<Vec<_>>(),
        )
    }

    fn choose(&mut self, odds: &Odds, rng: &mut Rng) -> Option<Arc<ActionOf<S>>> {
        let is_open = |place: &usize| {
            let Action { actor, input } = &*self.in_flight[*place];
            matches!(input, Input::Deliver { from, .. } if odds.links(*from, *actor))
        };
        let count = self.in_flight.len();
        let from = if rng.f32() < odds.haste {
            count.saturating_sub(rng.usize(..8))
        } else {
            rng.usize(..=count)
        };
        let message = (0..from).rev().chain(from..count).find(is_open);
        let timers = || {
            ServerId::all(self.actors.len())
                .zip(&self.actors)
                .flat_map(|(id, current)| current.timers.iter().map(move |timer| (id, timer)))
        };
        let all_timers: f32 = timers().map(|(_, (_, kind))| odds.weight(*kind)).sum();
        let mut draw = rng.f32()
            * (all_timers
                + if message.is_some() {
                    self.actors.len() as f32
                } else {
                    0.0
                });
        let timer = timers().find(|(_, (_, kind))| {
            draw -= odds.weight(*kind);
            draw < 0.0
        });
        match timer {
            Some((actor, (timer, _))) => Some(Arc::new(Action {
                actor,
                input: Input::Timer(timer.clone()),
            })),
            None if rng.f32() < odds.repeats => Some(self.in_flight[message?].clone()),
            None => {
                let delivery = self.in_flight.remove(message?);
                (rng.f32() >= odds.losses).then_some(delivery)
            }
        }
    }

    fn take(&mut self, system: &S, action: &Arc<ActionOf<S>>) -> Taken {
        let Action { actor, input } = &**action;
        let current = self.actors[action.actor.index()].clone();
        let bound = system.term_bound();
        let (after, sent, report) = match attempt(system, *actor, &current.state, input, bound) {
            Attempt::Idle | Attempt::PastTermBound => return Taken::Nothing,
            Attempt::Panicked(_) => return Taken::Violation,
            Attempt::Acted {
                state,
                sent,
                report,
            } => (state, sent, report),
        };
        let observe = |event| system.observe(&self.monitor, event).map(Arc::new);
        let observed = report.event.as_ref().map(observe);
        let has_moved = after != current.state;
        let next = if has_moved {
            ActorState::new(system, *actor, after)
        } else {
            current.clone()
        };
        let invariant = |monitor: &Arc<S::Monitor>| {
            let mut facts: Vec<&S::Facts> = self.actors.iter().map(|actor| &actor.facts).collect();
            facts[actor.index()] = &next.facts;
            system.invariant(&system.history(monitor), &facts)
        };
        let monitor = match judge(
            &self.monitor,
            observed,
            next.facts != current.facts,
            invariant,
        ) {
            Some((monitor, StepStatus::Fine)) => monitor,
            Some((_, StepStatus::Violated(_))) => return Taken::Violation,
            Some((_, StepStatus::OverBudget)) | None => return Taken::Nothing,
        };
        let deliveries = sent.into_iter().map(|(to, message)| Action {
            actor: to,
            input: Input::Deliver {
                from: *actor,
                message,
            },
        });
        let new: Vec<_> = deliveries
            .filter(|delivery| !self.in_flight.iter().any(|known| **known == *delivery))
            .map(Arc::new)
            .collect();
        if !has_moved && new.is_empty() && monitor == self.monitor {
            return Taken::Nothing;
        }
        self.in_flight.extend(new);
        self.in_flight
            .drain(..self.in_flight.len().saturating_sub(MAX_IN_FLIGHT));
        self.actors[actor.index()] = next;
        self.monitor = monitor;
        self.path = Some(Arc::new(Link {
            action: action.clone(),
            earlier: self.path.take(),
        }));
        self.depth += 1;
        Taken::Fine {
            coverage: report.coverage,
            has_moved,
            was_told: report.event.is_some(),
        }
    }

    fn path_and_then(&self, last: &ActionOf<S>) -> Vec<ActionOf<S>> {
        let links = std::iter::successors(self.path.as_deref(), |link| link.earlier.as_deref());
        let mut actions: Vec<_> = [last]
            .into_iter()
            .chain(links.map(|link| &*link.action))
            .cloned()
            .collect();
        actions.reverse();
        actions
    }
}

pub struct Walk<S: System> {
    pub steps: u64,
    pub depth: u64,
    pub coverage: CoverageBits,
    pub findings: Findings<S>,
    pub violation: Option<Vec<ActionOf<S>>>,
}

pub fn walk<S: System>(
    system: &S,
    archive: &Archive<S>,
    mut rng: Rng,
    control: &Control,
) -> Walk<S> {
    let mut place = archive.pick(&mut rng).clone();
    let mut odds = Odds::draw(&mut rng);
    let mut walk = Walk {
        steps: 0,
        depth: 0,
        coverage: 0,
        findings: Findings::default(),
        violation: None,
    };
    let end = MAX_PATH.min(place.depth + (20 << rng.u32(..4)));
    let mut idle = 0;
    if odds.shifts > 0.0 {
        odds.shift(&mut rng);
    }
    while place.depth < end && idle < PATIENCE && !control.is_stopped() {
        idle += 1;
        let Some(action) = place.choose(&odds, &mut rng) else {
            continue;
        };
        match place.take(system, &action) {
            Taken::Nothing => {}
            Taken::Violation => {
                walk.violation = Some(place.path_and_then(&action));
                break;
            }
            Taken::Fine {
                coverage,
                has_moved,
                was_told,
            } => {
                idle = 0;
                walk.steps += 1;
                walk.depth = place.depth;
                walk.coverage |= coverage;
                if has_moved {
                    walk.findings.note(system, archive, &place, coverage);
                }
                if was_told && rng.f32() < odds.shifts {
                    odds.shift(&mut rng);
                }
            }
        }
    }
    walk
}
