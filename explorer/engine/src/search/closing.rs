//! The step from one term to the next.

use bytemuck::Zeroable;
use hashbrown::HashMap;

use super::state::State;
use super::table::{Dense, Ids, MAX_REMEMBERED};
use crate::store::{ALL_OPEN, Id, Kind, Oracle, TermSet};

/// One thread's copies of the oracle's answers on closing.
pub struct Closer<'a> {
    oracle: &'a dyn Oracle,
    /// Terms below this one close. It is 0 if none does.
    last_term: u32,
    /// Each local state's term and closed form.
    locals: Dense<Option<(u16, Id)>>,
    monitors: Dense<Option<Id>>,
    terms: [HashMap<Id, TermSet>; 2],
    renumbered: [HashMap<(Id, TermSet), Id>; 2],
}

/// The closed forms of the actors and the monitor, and the term that closes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ending<const N: usize> {
    pub locals: Ids<N>,
    pub monitor: Id,
    pub open: u32,
}

impl<'a> Closer<'a> {
    pub fn new(oracle: &'a dyn Oracle) -> Self {
        let rules = oracle.rules();
        Self {
            oracle,
            last_term: if rules.close_terms {
                rules.term_bound.map_or(u32::MAX, u32::from)
            } else {
                0
            },
            locals: Dense::new(),
            monitors: Dense::new(),
            terms: Default::default(),
            renumbered: Default::default(),
        }
    }

    pub fn trim(&mut self) {
        self.renumbered
            .iter_mut()
            .filter(|known| known.len() > MAX_REMEMBERED)
            .for_each(HashMap::clear);
    }

    #[inline(always)]
    pub fn closes(&self, open: u32) -> bool {
        open & !u32::from(ALL_OPEN) < self.last_term
    }

    /// What is left of an actor when the `open` term ends, and whether it has entered that term.
    #[inline(always)]
    pub fn left_of(&mut self, local: Id, open: u32) -> (Id, bool) {
        let known = self.locals.get_or(local, |_| None);
        let (term, closed) = *known.get_or_insert_with(|| self.oracle.close_local(local));
        let is_inside = u32::from(term) == open || open & u32::from(ALL_OPEN) != 0;
        (if is_inside { closed } else { local }, is_inside)
    }

    /// `None` if the open term is the last, or if nobody has entered it: a real run skips no term.
    #[inline(always)]
    pub fn ending<const N: usize>(&mut self, state: &State<N>) -> Option<Ending<N>> {
        if !self.closes(state.open) {
            return None;
        }
        let left = state.locals.map(|local| self.left_of(local, state.open));
        let known = self.monitors.get_or(state.monitor, |_| None);
        let monitor = *known.get_or_insert_with(|| self.oracle.close_monitor(state.monitor));
        left.iter().any(|(_, is_inside)| *is_inside).then(|| Ending {
            locals: Ids(left.map(|(local, _)| local)),
            monitor,
            open: state.open & !u32::from(ALL_OPEN),
        })
    }

    /// The terms that outlive `ending`, which are then numbered 0, 1, 2 and so on. Under a bound all
    /// of them do, since renumbering would let a run pass the bound.
    pub fn kept_terms<const N: usize>(&mut self, ending: &Ending<N>) -> TermSet {
        if self.oracle.rules().term_bound.is_some() {
            return (0..=ending.open as u16).collect();
        }
        let values = ending
            .locals
            .0
            .iter()
            .map(|&local| (Kind::Local, local))
            .chain([(Kind::Monitor, ending.monitor)]);
        values.fold(TermSet::from_iter([0]), |kept, (kind, id)| {
            let known = self.terms[kind as usize].entry(id);
            kept.union(*known.or_insert_with(|| self.oracle.terms_in(kind, id)))
        })
    }

    /// The state in which the next term opens.
    pub fn next_term<const N: usize>(&mut self, ending: &Ending<N>) -> State<N> {
        let kept = self.kept_terms(ending);
        let mut renumbered = |kind: Kind, id: Id| match kept.len() == ending.open + 1 {
            true => id,
            false => *self.renumbered[kind as usize]
                .entry((id, kept))
                .or_insert_with(|| self.oracle.renumber(kind, id, kept)),
        };
        let monitor = renumbered(Kind::Monitor, ending.monitor);
        State {
            locals: ending.locals.0.map(|local| renumbered(Kind::Local, local)),
            monitor,
            open: kept.len(),
            ..State::zeroed()
        }
    }
}
