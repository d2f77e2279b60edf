//! A run of the plain handlers.

use raftcheck_system::{
    ActionOf, CoverageBits, StepStatus, System, Transition, Violation, World, numbering,
};

/// A run whose last step, or whose first state if it has none, breaks a property.
pub struct Counterexample<S: System> {
    pub run: Run<S>,
    pub violation: Violation,
}

/// Steps that were really taken, from the first state. Budgets do not stop a run: they limit a
/// search, not the protocol.
pub struct Run<S: System> {
    pub start: World<S>,
    pub steps: Vec<(ActionOf<S>, Transition<S>)>,
    /// The number of steps that are an opening. A search starts where the opening ends, and never
    /// shrinks it.
    pub opening: usize,
}

impl<S: System> Clone for Run<S> {
    fn clone(&self) -> Self {
        Self {
            start: self.start.clone(),
            steps: self.steps.clone(),
            ..*self
        }
    }
}

impl<S: System> Run<S> {
    pub fn new(system: &S) -> Self {
        Self {
            start: World::initial(system),
            steps: Vec::new(),
            opening: 0,
        }
    }

    /// Takes `actions` until one cannot happen or breaks a property.
    pub fn replay<'a>(system: &S, actions: impl IntoIterator<Item = &'a ActionOf<S>>) -> Self {
        Self::new(system).followed_by(system, actions)
    }

    /// Goes on with `actions` until one cannot happen or breaks a property.
    pub fn followed_by<'a>(
        mut self,
        system: &S,
        actions: impl IntoIterator<Item = &'a ActionOf<S>>,
    ) -> Self {
        if self.violation(system).is_none() {
            let _ = actions
                .into_iter()
                .all(|action| self.take(system, action) && !self.is_over());
        }
        self
    }

    /// Makes every step so far the opening.
    pub fn into_opening(self) -> Self {
        Self {
            opening: self.steps.len(),
            ..self
        }
    }

    /// The run of the opening alone.
    pub(super) fn reopened(&self) -> Self {
        self.opening_of(self.opening)
    }

    /// The run of the first `steps` steps, all of which are its opening.
    pub(crate) fn opening_of(&self, steps: usize) -> Self {
        Self {
            start: self.start.clone(),
            steps: self.steps[..steps].to_vec(),
            opening: steps,
        }
    }

    /// The highest term in the run's last state.
    pub(crate) fn highest_term(&self) -> u16 {
        numbering::numbers_in(self.world())
            .into_iter()
            .max()
            .unwrap_or(0)
    }

    pub(crate) fn coverage(&self) -> CoverageBits {
        self.steps
            .iter()
            .fold(0, |coverage, (_, step)| coverage | step.coverage)
    }

    /// Whether a step went past a budget. A search from there would see next to nothing.
    pub fn is_over_budget(&self) -> bool {
        self.steps
            .iter()
            .any(|(_, step)| step.status == StepStatus::OverBudget)
    }

    /// The state after `steps` steps.
    pub fn world_after(&self, steps: usize) -> &World<S> {
        steps
            .checked_sub(1)
            .map_or(&self.start, |last| &self.steps[last].1.world)
    }

    pub fn world(&self) -> &World<S> {
        self.world_after(self.steps.len())
    }

    /// The actions after the opening.
    pub fn actions(&self) -> impl Iterator<Item = &ActionOf<S>> + Clone {
        self.steps[self.opening..].iter().map(|(action, _)| action)
    }

    /// Takes `action`, and tells whether it could happen and did anything.
    pub fn take(&mut self, system: &S, action: &ActionOf<S>) -> bool {
        let world = self.world();
        let step = world
            .offers(system, action)
            .then(|| world.take(system, action))
            .flatten();
        step.map(|step| self.steps.push((action.clone(), step)))
            .is_some()
    }

    /// The property that the run has broken, if any.
    pub fn violation(&self, system: &S) -> Option<Violation> {
        match self.steps.last() {
            Some((
                _,
                Transition {
                    status: StepStatus::Violated(violation),
                    ..
                },
            )) => Some(violation.clone()),
            _ => self.world().invariant(system).err(),
        }
    }

    pub fn into_counterexample(self, system: &S) -> Option<Counterexample<S>> {
        self.violation(system).map(|violation| Counterexample {
            run: self,
            violation,
        })
    }

    /// Whether the last step broke a property.
    pub fn is_over(&self) -> bool {
        self.steps
            .last()
            .is_some_and(|(_, step)| matches!(step.status, StepStatus::Violated(_)))
    }
}
