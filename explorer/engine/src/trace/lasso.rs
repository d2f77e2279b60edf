//! Telling whether the end of a run can repeat for ever, in ever higher terms.

use std::sync::Arc;

use raftcheck_system::{Renaming, System, World, numbering};

use super::run::Run;

impl<S: System> Run<S> {
    /// The number of steps before the run's shortest loop, if it ends in one.
    pub fn before_loop(&self, system: &S) -> Option<usize> {
        let top = self.highest_term();
        (0..self.steps.len()).rev().find(|&start| {
            let actors = self.world_after(start).actors.iter();
            let rise = top
                - actors
                    .map(|state| numbering::number(system.term(state)))
                    .max()
                    .unwrap_or(0);
            let raising = |lowest: u16| {
                (0..=top)
                    .map(|term| if term < lowest { term } else { term + rise })
                    .collect::<Vec<_>>()
            };
            rise > 0
                && (1..=top)
                    .any(|lowest| self.repeats(system, start, Renaming::terms(&raising(lowest))))
        })
    }

    /// Takes the steps from `start` on again under `raise`, on an empty network. If that ends as the
    /// run does under `raise`, every further lap will too, since handlers only compare terms.
    fn repeats(&self, system: &S, start: usize, raise: Renaming<'_>) -> bool {
        let end = World {
            network: Arc::default(),
            ..self.world().clone()
        };
        let lap = self.steps[start..]
            .iter()
            .try_fold(end, |world, (action, _)| {
                let action = raise.of(action);
                world
                    .offers(system, &action)
                    .then(|| world.take_up_to(system, &action, None))?
                    .map(|step| step.world)
            });
        lap.is_some_and(|lap| {
            lap.actors
                .iter()
                .zip(&self.world().actors)
                .all(|(again, first)| **again == raise.of(&**first))
        })
    }
}
