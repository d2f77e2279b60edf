//! One recovery step by step, for a reader who wants to see it.

use std::sync::Arc;

use raftcheck_system::{ActionOf, World};

use super::graph::{ABSENT, Graph};
use super::recovery::RecoveryState;
use super::survivors::Task;
use crate::{Observed, ServerSet};

/// The steps of a calm run in which the `survivors` recover from `world`, if there is one. They are
/// steps of [`Observed::for_recovery`], so they may pass the bounds of `system`, and some may be idle.
pub fn recovery<S: Observed>(
    system: &S,
    world: &World<S>,
    survivors: ServerSet,
) -> Option<Vec<ActionOf<S>>> {
    let mut graph = Graph::new(system, Vec::new());
    let roster = &system.judge().roster;
    let states: &[Arc<S::State>] = &world.actors[..roster.servers];
    let mut locals = graph.locals(states.iter());
    for lost in (roster.all() - survivors).iter() {
        locals[lost.index()] = ABSENT;
    }
    let task = Task::of(&graph, &locals).or_else(|| Task::last_resort(&graph, &locals))?;
    let mut candidates = [None].into_iter().chain(survivors.iter().map(Some));
    candidates.find_map(|candidate| {
        let mut taken = Vec::new();
        let state = &mut RecoveryState::new(locals);
        graph.run_calmly(&task, state, candidate, |_, action| taken.push(action))?;
        Some(taken.iter().map(|&id| graph.action(id).clone()).collect())
    })
}
