//! Runs of the plain handlers: making one from a path of the reduced graph, shrinking it, and
//! replaying it.

mod catch_up;
mod shrink;
mod unfold;

use raftcheck_system::{ActionOf, Status, System, Transition, Violation, World};

pub(crate) use shrink::shrink;
pub(crate) use unfold::unfold;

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
    term_bound: Option<u16>,
}

impl<S: System> Run<S> {
    pub fn new(system: &S) -> Self {
        Self { start: World::initial(system), steps: Vec::new(), term_bound: system.term_bound() }
    }

    /// Takes `actions` until one cannot happen or breaks a property.
    pub fn replay<'a>(system: &S, actions: impl IntoIterator<Item = &'a ActionOf<S>>) -> Self {
        let mut run = Self::new(system);
        if run.violation(system).is_none() {
            let _ = actions.into_iter().all(|action| run.take(system, action) && !run.is_over());
        }
        run
    }

    /// The state after `steps` steps.
    pub fn world_after(&self, steps: usize) -> &World<S> {
        steps.checked_sub(1).map_or(&self.start, |last| &self.steps[last].1.world)
    }

    pub fn world(&self) -> &World<S> {
        self.world_after(self.steps.len())
    }

    pub fn actions(&self) -> impl Iterator<Item = &ActionOf<S>> + Clone {
        self.steps.iter().map(|(action, _)| action)
    }

    /// Takes `action`, and tells whether it could happen and did anything.
    pub fn take(&mut self, system: &S, action: &ActionOf<S>) -> bool {
        let world = self.world();
        let step = world
            .offers(system, action, self.term_bound)
            .then(|| world.take(system, action))
            .flatten();
        step.map(|step| self.steps.push((action.clone(), step))).is_some()
    }

    /// What the run has broken.
    pub fn violation(&self, system: &S) -> Option<Violation> {
        match self.steps.last() {
            Some((_, Transition { status: Status::Violated(violation), .. })) => {
                Some(violation.clone())
            }
            Some(_) => None,
            None => self.start.invariant(system).err(),
        }
    }

    pub fn into_counterexample(self, system: &S) -> Option<Counterexample<S>> {
        self.violation(system).map(|violation| Counterexample { run: self, violation })
    }

    /// Whether the last step broke a property.
    fn is_over(&self) -> bool {
        self.steps.last().is_some_and(|(_, step)| matches!(step.status, Status::Violated(_)))
    }
}
