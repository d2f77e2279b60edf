//! The test that states with equal keys do the same.

use std::sync::Arc;

use itertools::Itertools;

use super::{Desk, Host, Outcome, json};
use crate::replica::Replica;
use crate::wire::{Cue, Request};

/// The test of keys takes a walk of this many steps for every so many that are known, and no fewer
/// walks than this.
const WALK: usize = 12;
const STEPS_A_WALK: usize = 40;
const MIN_WALKS: usize = 2_000;

impl Host {
    /// Walks along known steps without restoring, so that each state is met with another history than
    /// the one that it was first given, and must do the same. Tells how many steps were compared.
    pub fn test_keys(&self, is_stopped: impl Fn() -> bool) -> Result<usize, String> {
        let (memory, mut rng, mut compared) = (self.memory.lock(), fastrand::Rng::with_seed(0), 0);
        let mut known = memory
            .steps
            .iter()
            .flat_map(|(state, steps)| (0..steps.len()).map(move |step| (state, step)))
            .collect_vec();
        rng.shuffle(&mut known);
        let walks = (known.len() / STEPS_A_WALK).max(MIN_WALKS).min(known.len() * 20);
        for &(start, step) in known.iter().cycle().take(walks).take_while(|_| !is_stopped()) {
            let mut first_step = Some(step);
            self.at_desk(None, |desk| {
                self.go_to(desk, start)?;
                for _ in 0..WALK {
                    let Some((here, (first, steps))) = desk.1.clone().and_then(|here| {
                        let known = memory.steps.get_key_value(&here);
                        known.filter(|(_, steps)| !steps.is_empty()).map(|known| (here, known))
                    }) else {
                        break;
                    };
                    let (cue, expected) =
                        steps[first_step.take().unwrap_or_else(|| rng.usize(..steps.len()))];
                    let cue = &memory.cues[cue as usize];
                    if self.give(desk, &here, cue)?.ok()
                        != memory.outcomes[expected as usize].clone().ok()
                    {
                        return Err(self.disagreement(first, &here, cue));
                    }
                    compared += 1;
                }
                Ok(())
            })?;
        }
        Ok(compared)
    }

    /// Even an input that seems to change nothing goes into the history, since it may be the one to blame.
    fn give(&self, desk: &mut Desk, here: &Replica, cue: &Arc<Cue>) -> Result<Outcome, String> {
        desk.0.send([Request::Input(cue)]);
        let outcome = self.hear(desk, cue)?;
        desk.1 = desk.1.take().map(|next| here.after(cue, next.face.clone()));
        Ok(outcome)
    }

    fn disagreement(&self, first: &Replica, second: &Replica, cue: &Cue) -> String {
        format!(
            "the adapter's key leaves out real state, or its server is not deterministic: {} shows the same view and key \
             after two histories, and then does different things with {}\n  one: {}\n  the other: {}",
            self.name(first.face.id),
            json(cue),
            json(&first.history),
            json(&second.history)
        )
    }
}
