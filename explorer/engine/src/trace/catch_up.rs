//! Finding the real steps that the search has left out before one of its own.
//!
//! With terms closed, any server may time out straight into the open term, and may get a message that crosses
//! terms though nobody has sent it. A real server gets there one term at a time, by hearing of each or by timing
//! out unheard. It may have to stop leading, to forget its leader, or to ask others and wait for their replies.

use std::collections::{HashSet, VecDeque};

use raftcheck_system::{
    Action, ActionOf, Input, ServerId, StepStatus, System, Transition, World, numbering,
};

use super::run::Run;
use crate::control::Control;

/// The most states that one search for a way may meet.
const MAX_STATES: usize = 2_000;

/// A step that is sought, and what may come before it.
pub(super) struct Sought<'a, S: System> {
    pub actor: ServerId,
    /// The highest term that the actor may be in before the step.
    pub last_term: u16,
    /// Whether the other actors may answer the actor on the way.
    pub may_ask: bool,
    /// Whether this action, if it leaves the actor in this state, is the one.
    pub is_it: &'a dyn Fn(&ActionOf<S>, &S::State) -> bool,
}

/// Steps from some state, and the state that they lead to.
struct Way<S: System> {
    world: World<S>,
    steps: Vec<ActionOf<S>>,
}

/// What a way may do if there is no other.
#[derive(Clone, Copy, PartialEq)]
enum Liberty {
    None,
    /// An actor that is asked may change, in what a later term does not see.
    Disturb,
    PassBudget,
}

impl<S: System> Run<S> {
    /// Takes `action`. If it enters a term that the actor is not ready for, first takes the fewest steps
    /// of that actor that make it ready.
    pub(super) fn take_catching_up(
        &mut self,
        system: &S,
        action: &ActionOf<S>,
        control: &Control,
    ) -> bool {
        if self.take(system, action) {
            return true;
        }
        let term = match &action.input {
            Input::Timer(timer) => numbering::numbers_in(timer).into_iter().max(),
            Input::Deliver { .. } if !self.world().network.contains(action) => None,
            Input::Deliver { message, .. } => Some(numbering::number(system.message_term(message))),
        };
        let sought = |term: u16| {
            let sought = Sought {
                actor: action.actor,
                last_term: term.checked_sub(1)?,
                may_ask: false,
                is_it: &|found, _| found == action,
            };
            self.way_to(system, &sought, control)
        };
        term.and_then(sought)
            .is_some_and(|steps| self.take_all(system, &steps, control))
    }

    pub(super) fn take_all(
        &mut self,
        system: &S,
        steps: &[ActionOf<S>],
        control: &Control,
    ) -> bool {
        (steps.iter()).all(|step| !control.is_stopped() && self.take(system, step))
    }

    /// Few steps that change nothing that a later term sees, and then the one that is `sought`. They pass a budget
    /// only if there is no other way.
    pub(super) fn way_to(
        &self,
        system: &S,
        sought: &Sought<'_, S>,
        control: &Control,
    ) -> Option<Vec<ActionOf<S>>> {
        let liberties = [Liberty::None, Liberty::Disturb, Liberty::PassBudget].into_iter();
        let mut liberties =
            liberties.filter(|&liberty| sought.may_ask || liberty != Liberty::Disturb);
        liberties.find_map(|liberty| search(system, self.world(), sought, liberty, control))
    }
}

fn search<S: System>(
    system: &S,
    start: &World<S>,
    sought: &Sought<'_, S>,
    liberty: Liberty,
    control: &Control,
) -> Option<Vec<ActionOf<S>>> {
    let actor = sought.actor;
    let mut seen = HashSet::new();
    let mut queue = VecDeque::from([Way {
        world: start.clone(),
        steps: Vec::new(),
    }]);
    while let Some(mut way) = queue.pop_front()
        && seen.len() < MAX_STATES
    {
        let mut disturbing = Vec::new();
        if sought.may_ask {
            disturbing = way.collect_replies(system, actor);
        }
        let inbox = way
            .world
            .network
            .iter()
            .filter(|delivery| delivery.actor == actor);
        let news = if sought.may_ask { inbox.count() } else { 0 };
        if !seen.insert((way.world.actors[actor.index()].clone(), news)) {
            continue;
        }
        let actions = way.world.actions(system).into_iter();
        for action in actions.filter(|action| action.actor == actor) {
            if control.is_stopped() {
                return None;
            }
            let Some(next) = way.world.take(system, &action) else {
                continue;
            };
            let reached = &*next.world.actors[actor.index()];
            if (sought.is_it)(&action, reached) {
                return Some([&way.steps[..], &[action]].concat());
            }
            if numbering::number(system.term(reached)) <= sought.last_term {
                queue.extend(way.after(system, action, next, liberty == Liberty::PassBudget));
            }
        }
        if liberty == Liberty::Disturb {
            queue.extend(disturbing);
        }
    }
    None
}

impl<S: System> Way<S> {
    /// The way that goes on with an `action`, if that `step` changes nothing that a later term sees.
    fn after(
        &self,
        system: &S,
        action: ActionOf<S>,
        step: Transition<S>,
        may_pass_budget: bool,
    ) -> Option<Self> {
        let closed = |world: &World<S>| system.close(&world.actors[action.actor.index()]);
        let is_allowed = step.status == StepStatus::Fine
            || step.status == StepStatus::OverBudget && may_pass_budget;
        (is_allowed && closed(&step.world) == closed(&self.world)).then(|| Self {
            world: step.world,
            steps: [&self.steps[..], &[action]].concat(),
        })
    }

    fn followed_by(&self, system: &S, action: ActionOf<S>) -> Option<Self> {
        let step = self.world.take(system, &action)?;
        self.after(system, action, step, false)
    }

    /// Has every other actor answer each message of `asker` that leaves it as it is. Gives the ways that go on
    /// with one of the other answers.
    fn collect_replies(&mut self, system: &S, asker: ServerId) -> Vec<Self> {
        let mut disturbing = Vec::new();
        for delivery in &*self.world.network.clone() {
            let actor = delivery.actor;
            if !matches!(delivery.input, Input::Deliver { from, .. } if from == asker && actor != asker)
            {
                continue;
            }
            let Some(mut way) = self.followed_by(system, delivery.clone()) else {
                continue;
            };
            while let Some(timer) = system.next_write(&way.world.actors[actor.index()])
                && let input = Input::Timer(timer)
                && let Some(flushed) = way.followed_by(system, Action { actor, input })
            {
                way = flushed;
            }
            if way.world.actors != self.world.actors {
                disturbing.push(way);
            } else if way.world.network != self.world.network {
                *self = way;
            }
        }
        disturbing
    }
}
