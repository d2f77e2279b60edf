//! Closing a term: forgetting what no later term can see, and renumbering what is left.

use itertools::Itertools;
use raftcheck_system::{Renaming, System, Value, numbering};

use super::{Closed, Id, Local, Store};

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

    /// Opens the term after `open`, given closed forms. Under a bound nothing is renumbered, since
    /// that would let a run pass the bound.
    pub(super) fn open_next(&self, locals: &[Id], monitor: Id, open: u16) -> Closed {
        if self.rules.term_bound.is_some() {
            return Closed { locals: locals.to_vec(), monitor, kept_terms: (0..=open).collect() };
        }
        let monitor = self.monitors.get(monitor);
        let in_locals =
            locals.iter().flat_map(|&local| numbering::numbers_in(self.locals.get(local)));
        let in_use = in_locals.chain(numbering::numbers_in(monitor)).chain([0]);
        let kept_terms: Vec<u16> = in_use.sorted_unstable().dedup().collect();
        let numbers = ranks(&kept_terms);
        let renumber =
            |&local: &Id| self.locals.intern(&self.renumbered(self.locals.get(local), &numbers));
        Closed {
            locals: locals.iter().map(renumber).collect(),
            monitor: self.monitors.intern(&self.renumbered(monitor, &numbers)),
            kept_terms,
        }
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
