//! The monitor's judgements, each asked for once.

use raftcheck_system::{Judgement, System};

use super::{Id, Local, Store};

/// A [`Judgement`] on ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ruling {
    Allowed(Id),
    Vetoed,
    #[default]
    Violated,
    OverBudget(Id),
}

impl<S: System> Store<'_, S> {
    pub fn ruling(&self, monitor: Id, event: Id) -> Ruling {
        *self.rulings.get_or((monitor, event), || {
            let observe =
                || self.system.observe(self.monitors.get(monitor), self.events.get(event));
            match self.ask(
                || "the monitor".to_owned(),
                observe,
                |j| matches!(j, Judgement::Violated(_)),
            ) {
                Judgement::Allowed(next) => Ruling::Allowed(self.monitors.intern(&next)),
                Judgement::Vetoed => Ruling::Vetoed,
                Judgement::Violated(_) => Ruling::Violated,
                Judgement::OverBudget(next) => Ruling::OverBudget(self.monitors.intern(&next)),
            }
        })
    }

    pub fn facts_of(&self, local: Id) -> Id {
        *self.facts_by_local.get_or(local, || {
            let Local { id, state } = self.locals.get(local);
            let facts =
                self.ask(|| "the monitor".to_owned(), || self.system.facts(state), |_| false);
            self.facts.intern(&(*id, facts))
        })
    }

    pub fn invariant_holds(&self, monitor: Id, facts: &[Id]) -> bool {
        *self.invariants.get_or((monitor, facts.into()), || {
            let facts: Vec<&S::Facts> = facts.iter().map(|&id| &self.facts.get(id).1).collect();
            let judge = || self.system.invariant(self.monitors.get(monitor), &facts).is_ok();
            self.ask(|| "the invariant".to_owned(), judge, |holds| !holds)
        })
    }
}
