//! The queries that judging a step needs: the monitor's judgement, and what the invariant reads.

use raftcheck_system::{Judgement, System};

use super::{Answers, Local, Memo, Query};
use crate::intern::{Id, Permutation, Pool};

/// A [`Judgement`] with the id of its monitor, and without the words of a violation.
pub type Observed = Judgement<Id, ()>;

/// Asks for a monitor's judgement of the event that is the argument.
pub struct ObserveQuery;

impl<S: System> Query<S> for ObserveQuery {
    type Subject = S::Monitor;
    type Answer = Observed;

    fn parts<'s>(memo: &'s Memo<'_, S>) -> (&'s Pool<Self::Subject>, &'s Answers<Observed>) {
        (&memo.monitors, &memo.judgements)
    }

    fn ask(memo: &Memo<'_, S>, monitor: &Self::Subject, event: Id) -> Observed {
        let observe = || memo.system.observe(monitor, memo.events.get(event));
        let is_violated = |judgement: &_| matches!(judgement, Judgement::Violated(_));
        match memo.ask(|| "the monitor".to_owned(), observe, is_violated) {
            Judgement::Allowed(next) => Observed::Allowed(memo.monitors.intern(&next)),
            Judgement::Vetoed => Observed::Vetoed,
            Judgement::Violated(_) => Observed::Violated(()),
            Judgement::OverBudget(next) => Observed::OverBudget(memo.monitors.intern(&next)),
        }
    }

    fn renamed_argument(memo: &Memo<'_, S>, event: Id, by: &Permutation) -> Id {
        memo.events.renamed(event, by)
    }

    fn renamed(memo: &Memo<'_, S>, &judgement: &Observed, by: &Permutation) -> Observed {
        judgement.map(|next| memo.monitors.renamed(next, by))
    }

    fn describe(memo: &Memo<'_, S>, _: &Self::Subject, event: Id) -> String {
        format!("the monitor, told of {:?},", memo.events.get(event))
    }
}

/// Asks what the invariant reads of an actor.
pub struct FactsQuery;

impl<S: System> Query<S> for FactsQuery {
    type Subject = Local<S::State>;
    type Answer = Id;

    fn parts<'s>(memo: &'s Memo<'_, S>) -> (&'s Pool<Self::Subject>, &'s Answers<Id>) {
        (&memo.locals, &memo.facts_by_local)
    }

    fn ask(memo: &Memo<'_, S>, local: &Self::Subject, _: Id) -> Id {
        let read = || memo.system.facts(&local.state);
        let facts = memo.ask(|| "the monitor".to_owned(), read, |_| false);
        memo.facts.intern(&(local.id, facts))
    }

    fn renamed(memo: &Memo<'_, S>, &facts: &Id, by: &Permutation) -> Id {
        memo.facts.renamed(facts, by)
    }

    fn describe(memo: &Memo<'_, S>, local: &Self::Subject, _: Id) -> String {
        format!("what the invariant reads of {}", memo.describe_local(local))
    }
}

/// Asks what the invariant reads of a monitor.
pub struct HistoryQuery;

impl<S: System> Query<S> for HistoryQuery {
    type Subject = S::Monitor;
    type Answer = Id;

    fn parts<'s>(memo: &'s Memo<'_, S>) -> (&'s Pool<Self::Subject>, &'s Answers<Id>) {
        (&memo.monitors, &memo.histories)
    }

    fn ask(memo: &Memo<'_, S>, monitor: &Self::Subject, _: Id) -> Id {
        let read = || memo.system.history(monitor);
        memo.monitors
            .intern(&memo.ask(|| "the monitor".to_owned(), read, |_| false))
    }

    fn renamed(memo: &Memo<'_, S>, &history: &Id, by: &Permutation) -> Id {
        memo.monitors.renamed(history, by)
    }

    fn describe(_: &Memo<'_, S>, _: &Self::Subject, _: Id) -> String {
        "what the invariant reads of the monitor".to_owned()
    }
}
