//! The monitor's judgements, each asked for once.

use raftcheck_system::{Judgement, MAX_ACTORS, System};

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

/// All that the invariant reads of a state.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Question {
    pub monitor: Id,
    pub facts: [Id; MAX_ACTORS],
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

    pub fn history_of(&self, monitor: Id) -> Id {
        *self.histories.get_or(monitor, || {
            let read = || self.system.history(self.monitors.get(monitor));
            self.monitors.intern(&self.ask(|| "the monitor".to_owned(), read, |_| false))
        })
    }

    pub fn invariant_holds(&self, monitor: Id, facts: &[Id]) -> bool {
        let mut question = Question { monitor, facts: [0; MAX_ACTORS] };
        question.facts[..facts.len()].copy_from_slice(facts);
        *self.invariants.get_or(question, || {
            self.ask(
                || "the invariant".to_owned(),
                || self.judge_invariant(&question),
                |holds| !holds,
            )
        })
    }

    pub fn judge_invariant(&self, Question { monitor, facts }: &Question) -> bool {
        let facts: Vec<&S::Facts> =
            facts[..self.rules.actors].iter().map(|&id| &self.facts.get(id).1).collect();
        self.system.invariant(self.monitors.get(*monitor), &facts).is_ok()
    }
}
