//! The monitor's judgements, each asked for once.

use raftcheck_system::{Judgement, System};

use super::{Answers, Id, Local, Permutation, Pool, Store, Topic};

/// A [`Judgement`] on ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Ruling {
    Allowed(Id),
    Vetoed,
    #[default]
    Violated,
    OverBudget(Id),
}

/// Its detail is an event.
pub struct Rulings;

impl<S: System> Topic<S> for Rulings {
    type Subject = S::Monitor;
    type Answer = Ruling;

    fn parts<'s>(store: &'s Store<'_, S>) -> (&'s Pool<Self::Subject>, &'s Answers<Ruling>) {
        (&store.monitors, &store.rulings)
    }

    fn ask(store: &Store<'_, S>, monitor: &Self::Subject, event: Id, _: Option<&Ruling>) -> Ruling {
        let observe = || store.system.observe(monitor, store.events.get(event));
        let is_violated = |judgement: &_| matches!(judgement, Judgement::Violated(_));
        match store.ask(|| "the monitor".to_owned(), observe, is_violated) {
            Judgement::Allowed(next) => Ruling::Allowed(store.monitors.intern(&next)),
            Judgement::Vetoed => Ruling::Vetoed,
            Judgement::Violated(_) => Ruling::Violated,
            Judgement::OverBudget(next) => Ruling::OverBudget(store.monitors.intern(&next)),
        }
    }

    fn renamed_detail(store: &Store<'_, S>, event: Id, by: &Permutation) -> Id {
        store.events.renamed(event, by)
    }

    fn renamed(store: &Store<'_, S>, &ruling: &Ruling, by: &Permutation) -> Ruling {
        match ruling {
            Ruling::Allowed(next) => Ruling::Allowed(store.monitors.renamed(next, by)),
            Ruling::OverBudget(next) => Ruling::OverBudget(store.monitors.renamed(next, by)),
            Ruling::Vetoed | Ruling::Violated => ruling,
        }
    }

    fn describe(store: &Store<'_, S>, _: &Self::Subject, event: Id) -> String {
        format!("the monitor, told of {:?},", store.events.get(event))
    }
}

/// What the invariant reads of an actor.
pub struct Facts;

impl<S: System> Topic<S> for Facts {
    type Subject = Local<S::State>;
    type Answer = Id;

    fn parts<'s>(store: &'s Store<'_, S>) -> (&'s Pool<Self::Subject>, &'s Answers<Id>) {
        (&store.locals, &store.facts_by_local)
    }

    fn ask(store: &Store<'_, S>, local: &Self::Subject, _: Id, guess: Option<&Id>) -> Id {
        let read = || store.system.facts(&local.state);
        let facts = store.ask(|| "the monitor".to_owned(), read, |_| false);
        store.facts.intern_like(&(local.id, facts), guess.copied())
    }

    fn renamed(store: &Store<'_, S>, &facts: &Id, by: &Permutation) -> Id {
        store.facts.renamed(facts, by)
    }

    fn describe(store: &Store<'_, S>, local: &Self::Subject, _: Id) -> String {
        format!("what the invariant reads of {}", store.describe_local(local))
    }
}

/// What the invariant reads of a monitor.
pub struct Histories;

impl<S: System> Topic<S> for Histories {
    type Subject = S::Monitor;
    type Answer = Id;

    fn parts<'s>(store: &'s Store<'_, S>) -> (&'s Pool<Self::Subject>, &'s Answers<Id>) {
        (&store.monitors, &store.histories)
    }

    fn ask(store: &Store<'_, S>, monitor: &Self::Subject, _: Id, _: Option<&Id>) -> Id {
        let read = || store.system.history(monitor);
        store.monitors.intern(&store.ask(|| "the monitor".to_owned(), read, |_| false))
    }

    fn renamed(store: &Store<'_, S>, &history: &Id, by: &Permutation) -> Id {
        store.monitors.renamed(history, by)
    }

    fn describe(_: &Store<'_, S>, _: &Self::Subject, _: Id) -> String {
        "what the invariant reads of the monitor".to_owned()
    }
}
