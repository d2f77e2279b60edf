//! What the adapter has answered so far.

use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use super::{Deed, Outcome};
use crate::replica::Replica;
use crate::wire::Cue;

#[derive(Default)]
pub struct Memory {
    /// For each state, its inputs and their outcomes, by their places and in the order of the inputs.
    pub steps: IndexMap<Replica, Vec<(u32, u32)>, RandomState>,
    pub cues: IndexSet<Arc<Cue>, RandomState>,
    pub outcomes: IndexSet<Outcome, RandomState>,
}

impl Memory {
    /// If the outcome is not known, a copy of the `cue` that histories can share.
    pub fn recall(&self, replica: &Replica, cue: &Cue) -> Result<&Outcome, Arc<Cue>> {
        let (place, shared) = self.cues.get_full(cue).ok_or_else(|| Arc::new(cue.clone()))?;
        let known = self.steps.get(replica).and_then(|steps| Some(steps[find(steps, place).ok()?]));
        known.map(|(_, outcome)| &self.outcomes[outcome as usize]).ok_or_else(|| shared.clone())
    }

    /// Gives the outcome that was noted first.
    pub fn note(&mut self, replica: &Replica, cue: Arc<Cue>, mut outcome: Outcome) -> &Outcome {
        if let Ok(Deed { next, .. }) = &mut outcome {
            // Many steps lead to one state, which is kept with one history.
            let known = self.steps.entry(next.clone());
            *next = known.key().clone();
            known.or_default();
        }
        let (cue, place) = (self.cues.insert_full(cue).0, self.outcomes.insert_full(outcome).0);
        let steps = self.steps.entry(replica.clone()).or_default();
        let step = find(steps, cue).unwrap_or_else(|free| {
            steps.insert(free, (cue as u32, place as u32));
            free
        });
        &self.outcomes[steps[step].1 as usize]
    }
}

fn find(steps: &[(u32, u32)], cue: usize) -> Result<usize, usize> {
    steps.binary_search_by_key(&cue, |&(known, _)| known as usize)
}
