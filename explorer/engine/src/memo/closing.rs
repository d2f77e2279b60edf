//! The queries that the end of a term needs: closed forms, and values with their terms renumbered.

use raftcheck_system::{Renaming, System, Value, numbering};

use super::{Answers, Local, Memo, Query};
use crate::intern::{Id, MemberId, Permutation, Pool};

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

    /// The highest number in the set, which must not be empty.
    pub fn highest(self) -> u32 {
        self.0.ilog2()
    }

    /// The numbers in the set, in rising order.
    pub fn numbers(self) -> Vec<u16> {
        (0..u128::BITS as u16)
            .filter(|&number| self.0 >> number & 1 == 1)
            .collect()
    }
}

impl FromIterator<u16> for TermSet {
    fn from_iter<I: IntoIterator<Item = u16>>(numbers: I) -> Self {
        let bit = |number: u16| {
            1u128
                .checked_shl(number.into())
                .expect("fewer than 128 terms are in use at once")
        };
        Self(numbers.into_iter().fold(0, |set, number| set | bit(number)))
    }
}

/// Asks for an actor's closed form. An argument above 0 asks for its state in that side branch.
pub struct CloseLocalQuery;

impl<S: System> Query<S> for CloseLocalQuery {
    type Subject = Local<S::State>;
    type Answer = MemberId;

    fn parts<'s>(memo: &'s Memo<'_, S>) -> (&'s Pool<Self::Subject>, &'s Answers<MemberId>) {
        (&memo.locals, &memo.closed_locals)
    }

    fn ask(memo: &Memo<'_, S>, local: &Self::Subject, branch: Id) -> MemberId {
        let who = || <Self as Query<S>>::describe(memo, local, 0);
        let close = || match branch {
            0 => memo.system.close(&local.state),
            _ => memo.system.state_in_branch(&local.state, branch as u8),
        };
        let state = memo.ask(who, close, |_| false);
        memo.locals.intern_member(&Local {
            id: local.id,
            state,
        })
    }

    fn renamed(memo: &Memo<'_, S>, &closed: &MemberId, by: &Permutation) -> MemberId {
        memo.locals.moved(closed, by)
    }

    fn describe(memo: &Memo<'_, S>, local: &Self::Subject, _: Id) -> String {
        format!("closing {}", memo.describe_local(local))
    }
}

/// Asks for a monitor's closed form. An argument above 0 asks for the monitor of that side branch, if it has one.
pub struct CloseMonitorQuery;

impl<S: System> Query<S> for CloseMonitorQuery {
    type Subject = S::Monitor;
    type Answer = Option<Id>;

    fn parts<'s>(memo: &'s Memo<'_, S>) -> (&'s Pool<Self::Subject>, &'s Answers<Option<Id>>) {
        (&memo.monitors, &memo.closed_monitors)
    }

    fn ask(memo: &Memo<'_, S>, monitor: &Self::Subject, branch: Id) -> Option<Id> {
        let close = || match branch {
            0 => Some(memo.system.close_monitor(monitor)),
            _ => memo.system.monitor_in_branch(monitor, branch as u8),
        };
        let closed = memo.ask(|| "closing the monitor".to_owned(), close, |_| false)?;
        Some(memo.monitors.intern(&closed))
    }

    fn renamed(memo: &Memo<'_, S>, closed: &Option<Id>, by: &Permutation) -> Option<Id> {
        closed.map(|closed| memo.monitors.renamed(closed, by))
    }

    fn describe(_: &Memo<'_, S>, _: &Self::Subject, _: Id) -> String {
        "closing the monitor".to_owned()
    }
}

/// Asks for a local state with each term numbered by its rank in a [`TermSet`]. The argument is
/// that set's place in `Memo::term_sets`.
pub struct RenumberLocalQuery;

impl<S: System> Query<S> for RenumberLocalQuery {
    type Subject = Local<S::State>;
    type Answer = MemberId;

    fn parts<'s>(memo: &'s Memo<'_, S>) -> (&'s Pool<Self::Subject>, &'s Answers<MemberId>) {
        (&memo.locals, &memo.renumbered_locals)
    }

    fn ask(memo: &Memo<'_, S>, local: &Self::Subject, kept: Id) -> MemberId {
        memo.locals.intern_member(&memo.ranked_among(local, kept))
    }

    fn renamed(memo: &Memo<'_, S>, &renumbered: &MemberId, by: &Permutation) -> MemberId {
        memo.locals.moved(renumbered, by)
    }

    fn describe(memo: &Memo<'_, S>, local: &Self::Subject, _: Id) -> String {
        format!("renumbering {}", memo.describe_local(local))
    }
}

/// Asks of a monitor what [`RenumberLocalQuery`] asks of a local state.
pub struct RenumberMonitorQuery;

impl<S: System> Query<S> for RenumberMonitorQuery {
    type Subject = S::Monitor;
    type Answer = Id;

    fn parts<'s>(memo: &'s Memo<'_, S>) -> (&'s Pool<Self::Subject>, &'s Answers<Id>) {
        (&memo.monitors, &memo.renumbered_monitors)
    }

    fn ask(memo: &Memo<'_, S>, monitor: &Self::Subject, kept: Id) -> Id {
        memo.monitors.intern(&memo.ranked_among(monitor, kept))
    }

    fn renamed(memo: &Memo<'_, S>, &renumbered: &Id, by: &Permutation) -> Id {
        memo.monitors.renamed(renumbered, by)
    }

    fn describe(_: &Memo<'_, S>, _: &Self::Subject, _: Id) -> String {
        "renumbering the monitor".to_owned()
    }
}

impl<S: System> Memo<'_, S> {
    /// A local state with each term numbered by its rank among the `kept`.
    pub fn renumber_local(&self, local: Id, kept: TermSet) -> Id {
        let kept = self.term_sets.place_or(kept, || ());
        self.locals
            .id(self.answer::<RenumberLocalQuery>(local, kept))
    }

    /// A monitor with each term numbered by its rank among the `kept`.
    pub fn renumber_monitor(&self, monitor: Id, kept: TermSet) -> Id {
        self.answer::<RenumberMonitorQuery>(monitor, self.term_sets.place_or(kept, || ()))
    }

    fn ranked_among<T: Value>(&self, value: &T, kept: Id) -> T {
        self.renumbered(value, &ranks(&self.term_sets.entry(kept).0.numbers()))
    }

    /// `value` with its terms renumbered. If `Rename` leaves one out, that is noted in
    /// [`Self::term_misuse`].
    pub fn renumbered<T: Value>(&self, value: &T, numbers: &[u16]) -> T {
        let renumbered = Renaming::terms(numbers).of(value);
        let expected = numbering::numbers_in(value)
            .into_iter()
            .map(|old| numbers[usize::from(old)]);
        if !expected.eq(numbering::numbers_in(&renumbered)) {
            self.term_misuse.get_or_init(|| {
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
