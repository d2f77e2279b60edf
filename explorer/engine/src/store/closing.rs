//! Closing a term: forgetting what no later term can see, and renumbering what is left.

use raftcheck_system::{Renaming, System, Value, numbering};

use super::{Answers, Id, Local, Name, Permutation, Pool, Store, Topic};

/// A set of terms, by their numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TermSet(pub(super) u128);

impl TermSet {
    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn len(self) -> u32 {
        self.0.count_ones()
    }

    /// In order.
    pub fn numbers(self) -> Vec<u16> {
        (0..u128::BITS as u16).filter(|&number| self.0 >> number & 1 == 1).collect()
    }
}

impl FromIterator<u16> for TermSet {
    fn from_iter<I: IntoIterator<Item = u16>>(numbers: I) -> Self {
        let bit = |number: u16| {
            1u128.checked_shl(number.into()).expect("fewer than 128 terms are in use at once")
        };
        Self(numbers.into_iter().fold(0, |set, number| set | bit(number)))
    }
}

/// An actor's closed form.
pub struct ClosedLocals;

impl<S: System> Topic<S> for ClosedLocals {
    type Subject = Local<S::State>;
    type Answer = Name;

    fn parts<'s>(store: &'s Store<'_, S>) -> (&'s Pool<Self::Subject>, &'s Answers<Name>) {
        (&store.locals, &store.closed_locals)
    }

    fn ask(store: &Store<'_, S>, local: &Self::Subject, _: Id, guess: Option<&Name>) -> Name {
        let who = || <Self as Topic<S>>::describe(store, local, 0);
        let state = store.ask(who, || store.system.close(&local.state), |_| false);
        store.locals.enrol_like(&Local { id: local.id, state }, guess.copied())
    }

    fn renamed(store: &Store<'_, S>, &closed: &Name, by: &Permutation) -> Name {
        store.locals.moved(closed, by)
    }

    fn describe(store: &Store<'_, S>, local: &Self::Subject, _: Id) -> String {
        format!("closing {}", store.describe_local(local))
    }
}

/// A monitor's closed form.
pub struct ClosedMonitors;

impl<S: System> Topic<S> for ClosedMonitors {
    type Subject = S::Monitor;
    type Answer = Id;

    fn parts<'s>(store: &'s Store<'_, S>) -> (&'s Pool<Self::Subject>, &'s Answers<Id>) {
        (&store.monitors, &store.closed_monitors)
    }

    fn ask(store: &Store<'_, S>, monitor: &Self::Subject, _: Id, _: Option<&Id>) -> Id {
        let close = || store.system.close_monitor(monitor);
        store.monitors.intern(&store.ask(|| "closing the monitor".to_owned(), close, |_| false))
    }

    fn renamed(store: &Store<'_, S>, &closed: &Id, by: &Permutation) -> Id {
        store.monitors.renamed(closed, by)
    }

    fn describe(_: &Store<'_, S>, _: &Self::Subject, _: Id) -> String {
        "closing the monitor".to_owned()
    }
}

/// Its detail is the place in [`Store::term_sets`] of the terms that are kept.
pub struct RenumberedLocals;

impl<S: System> Topic<S> for RenumberedLocals {
    type Subject = Local<S::State>;
    type Answer = Name;

    fn parts<'s>(store: &'s Store<'_, S>) -> (&'s Pool<Self::Subject>, &'s Answers<Name>) {
        (&store.locals, &store.renumbered_locals)
    }

    fn ask(store: &Store<'_, S>, local: &Self::Subject, kept: Id, guess: Option<&Name>) -> Name {
        store.locals.enrol_like(&store.ranked_among(local, kept), guess.copied())
    }

    fn renamed(store: &Store<'_, S>, &renumbered: &Name, by: &Permutation) -> Name {
        store.locals.moved(renumbered, by)
    }

    fn describe(store: &Store<'_, S>, local: &Self::Subject, _: Id) -> String {
        format!("renumbering {}", store.describe_local(local))
    }
}

/// As [`RenumberedLocals`].
pub struct RenumberedMonitors;

impl<S: System> Topic<S> for RenumberedMonitors {
    type Subject = S::Monitor;
    type Answer = Id;

    fn parts<'s>(store: &'s Store<'_, S>) -> (&'s Pool<Self::Subject>, &'s Answers<Id>) {
        (&store.monitors, &store.renumbered_monitors)
    }

    fn ask(store: &Store<'_, S>, monitor: &Self::Subject, kept: Id, _: Option<&Id>) -> Id {
        store.monitors.intern(&store.ranked_among(monitor, kept))
    }

    fn renamed(store: &Store<'_, S>, &renumbered: &Id, by: &Permutation) -> Id {
        store.monitors.renamed(renumbered, by)
    }

    fn describe(_: &Store<'_, S>, _: &Self::Subject, _: Id) -> String {
        "renumbering the monitor".to_owned()
    }
}

impl<S: System> Store<'_, S> {
    fn ranked_among<T: Value>(&self, value: &T, kept: Id) -> T {
        self.renumbered(value, &ranks(&self.term_sets.entry(kept).0.numbers()))
    }

    /// `value` with its terms renumbered, noting it if `Rename` leaves one out.
    pub fn renumbered<T: Value>(&self, value: &T, numbers: &[u16]) -> T {
        let renumbered = Renaming::terms(numbers).of(value);
        let expected =
            numbering::numbers_in(value).into_iter().map(|old| numbers[usize::from(old)]);
        if !expected.eq(numbering::numbers_in(&renumbered)) {
            self.unclosable.get_or_init(|| {
                format!("renumbering must reach every term, but misses one in {value:?}")
            });
        }
        renumbered
    }
}

/// The renumbering that takes each of the sorted `terms` to its place among them.
pub fn ranks(terms: &[u16]) -> Vec<u16> {
    let mut numbers = vec![0; terms.last().map_or(0, |&last| usize::from(last) + 1)];
    for (rank, &term) in (0..).zip(terms) {
        numbers[usize::from(term)] = rank;
    }
    numbers
}
