//! What the adapter has answered so far.

use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use super::Outcome;
use crate::replica::Replica;
use crate::wire::Cue;

#[derive(Default)]
pub struct Memory {
    /// For each state, its inputs and their outcomes, by their places.
    pub steps: IndexMap<Replica, IndexMap<u32, u32, RandomState>, RandomState>,
    pub cues: IndexSet<Arc<Cue>, RandomState>,
    pub outcomes: IndexSet<Outcome, RandomState>,
}

impl Memory {
    /// If the outcome is not known, a copy of the `cue` that histories can share.
    pub fn recall(&self, replica: &Replica, cue: &Cue) -> Result<&Outcome, Arc<Cue>> {
        let (place, shared) = self.cues.get_full(cue).ok_or_else(|| Arc::new(cue.clone()))?;
        let known = self.steps.get(replica).and_then(|steps| steps.get(&(place as u32)));
        known.map(|&outcome| &self.outcomes[outcome as usize]).ok_or_else(|| shared.clone())
    }

    /// Gives the outcome that was noted first.
    pub fn note(&mut self, replica: &Replica, cue: Arc<Cue>, outcome: Outcome) -> &Outcome {
        let (cue, place) = (self.cues.insert_full(cue).0, self.outcomes.insert_full(outcome).0);
        let steps = self.steps.entry(replica.clone()).or_default();
        &self.outcomes[*steps.entry(cue as u32).or_insert(place as u32) as usize]
    }
}
