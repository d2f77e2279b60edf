//! Bringing a server up to the term before the one that it is about to enter.
//!
//! With terms closed, any server may time out straight into the open term. A real server gets there
//! one term at a time, by hearing of each or by timing out unheard. It may also have to stop leading,
//! or to forget its leader, before it heeds a new term.

use std::collections::{HashSet, VecDeque};

use raftcheck_system::{ActionOf, Input, StepStatus, System, World, numbering};

use super::run::Run;
use crate::control::Control;

impl<S: System> Run<S> {
    /// Takes `action`. If it enters a term that the actor is not ready for, first takes the fewest steps
    /// of that actor that make it ready and change nothing that a later term sees. They pass a budget only
    /// if there is no other way.
    pub(super) fn take_catching_up(
        &mut self,
        system: &S,
        action: &ActionOf<S>,
        control: &Control,
    ) -> bool {
        if self.take(system, action) {
            return true;
        }
        let way = |may_pass_budget| self.way_to(system, action, may_pass_budget, control);
        let Some(steps) = way(false).or_else(|| way(true)) else {
            return false;
        };
        steps
            .iter()
            .chain([action])
            .all(|step| !control.is_stopped() && self.take(system, step))
    }

    /// Searches the steps of the actor of `goal` for a way to make it possible, unless `control` is stopped.
    fn way_to(
        &self,
        system: &S,
        goal: &ActionOf<S>,
        may_pass_budget: bool,
        control: &Control,
    ) -> Option<Vec<ActionOf<S>>> {
        let term = match &goal.input {
            Input::Timer(timer) => numbering::numbers_in(timer).into_iter().max()?,
            Input::Deliver { .. } if !self.world().network.contains(goal) => return None,
            Input::Deliver { message, .. } => numbering::number(system.message_term(message)),
        };
        let last_term = term.checked_sub(1)?;
        let state = |world: &World<S>| world.actors[goal.actor.index()].clone();
        let closed = system.close(&state(self.world()));
        let mut seen = HashSet::from([state(self.world())]);
        let mut queue = VecDeque::from([(self.world().clone(), Vec::new())]);
        while let Some((world, steps)) = queue.pop_front()
            && !control.is_stopped()
        {
            for action in world
                .actions(system)
                .into_iter()
                .filter(|action| action.actor == goal.actor)
            {
                if control.is_stopped() {
                    return None;
                }
                let Some(next) = world.take_up_to(system, &action, Some(last_term)) else {
                    continue;
                };
                let reached = state(&next.world);
                if matches!(next.status, StepStatus::Violated(_))
                    || next.status == StepStatus::OverBudget && !may_pass_budget
                    || system.close(&reached) != closed
                    || !seen.insert(reached)
                    || control.is_stopped()
                {
                    continue;
                }
                let steps = [&steps[..], &[action]].concat();
                if next.world.offers(system, goal) && next.world.take(system, goal).is_some() {
                    return Some(steps);
                }
                queue.push_back((next.world, steps));
            }
        }
        None
    }
}
