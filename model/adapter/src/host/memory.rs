//! What the adapter has answered so far.

use std::sync::Arc;

use raftcheck_system::{Interner, StepTable};

use crate::state::ServerState;
use crate::wire::{Input, Message};

/// What a server did with an input.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Response {
    pub next: ServerState,
    /// If the terms of `next` have been spaced anew, the number that each of them had in the step.
    pub respaced: Option<Vec<u32>>,
    pub sent: Vec<Message>,
    pub served: Vec<u16>,
    /// Whether the step has passed a bound of the adapter's own, and so does nothing.
    pub is_cut: bool,
}

impl Response {
    /// Whether the process holds `next` after the step.
    pub fn leaves_in_hand(&self) -> bool {
        self.respaced.is_none() && !self.is_cut
    }
}

/// A response, or the words of a panic.
pub type StepResult = Result<Response, String>;

#[derive(Default)]
pub struct Memory {
    /// Each step's outcome is its id in `outcomes`.
    pub steps: StepTable<ServerState, Arc<Input>, u32>,
    pub outcomes: Interner<StepResult>,
}

impl Memory {
    pub fn recall(&self, server: &ServerState, input: &Input) -> Option<&StepResult> {
        let step = (self.steps.states.id(server)?, self.steps.inputs.id(input)?);
        self.steps
            .outcomes
            .get(&step)
            .map(|&outcome| &self.outcomes[outcome])
    }

    /// A copy of the `input` that histories can share.
    pub fn shared(&mut self, input: &Input) -> Arc<Input> {
        let inputs = &mut self.steps.inputs;
        let id = inputs
            .id(input)
            .unwrap_or_else(|| inputs.intern(Arc::new(input.clone())).0);
        inputs[id].clone()
    }

    /// Remembers a step, and gives the outcome that was noted for it first.
    pub fn note(
        &mut self,
        server: &ServerState,
        input: Arc<Input>,
        mut outcome: StepResult,
    ) -> &StepResult {
        let StepTable {
            states,
            inputs,
            outcomes,
        } = &mut self.steps;
        if let Ok(Response { next, .. }) = &mut outcome {
            // Many steps lead to one state, which is kept with one history.
            let (id, _) = states.intern(next.clone());
            *next = states[id].clone();
        }
        let step = (states.intern(server.clone()).0, inputs.intern(input).0);
        let first = *outcomes
            .entry(step)
            .or_insert_with(|| self.outcomes.intern(outcome).0);
        &self.outcomes[first]
    }
}
