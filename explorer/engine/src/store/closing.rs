//! Closing a term: forgetting what no later term can see, and renumbering what is left.

use raftcheck_system::{Renaming, System, Value, numbering};

use super::{Id, Local, Store};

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

impl<S: System> Store<'_, S> {
    pub fn closed_local(&self, local: Id) -> Id {
        *self.closed_locals.get_or(local, || {
            let Local { id, state } = self.locals.get(local);
            let who = || format!("closing {}", self.system.describe_state(*id, state));
            let state = self.ask(who, || self.system.close(state), |_| false);
            self.locals.intern(&Local { id: *id, state })
        })
    }

    pub fn closed_monitor(&self, monitor: Id) -> Id {
        *self.closed_monitors.get_or(monitor, || {
            let close = || self.system.close_monitor(self.monitors.get(monitor));
            self.monitors.intern(&self.ask(|| "closing the monitor".to_owned(), close, |_| false))
        })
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
