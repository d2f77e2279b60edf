//! Which timers the open term allows, and the step from one term to the next.

use bytemuck::Zeroable;

use crate::cache::{Cache, PoolKind};
use crate::intern::Id;
use crate::memo::{Setup, TermSet, TimerSelection};
use crate::state::State;

/// Set in [`State::open`] while every term below the open one is open too.
const ALL_OPEN: u32 = 1 << 15;

/// The timers that may fire while this term is `open`, for an actor whose own term is `term`.
pub fn timer_selection(setup: &Setup, open: u32, term: impl FnOnce() -> u16) -> TimerSelection {
    if !setup.close_terms {
        return TimerSelection::ALL;
    }
    let term = term();
    if open & ALL_OPEN != 0 {
        return if term < setup.first_terms {
            TimerSelection::ALL
        } else {
            TimerSelection::WITHIN_TERM
        };
    }
    // No term follows the last, so its timeouts are tried here. One may panic.
    if Some(term) == setup.term_bound {
        return TimerSelection::ALL;
    }
    match u32::from(term).cmp(&open) {
        std::cmp::Ordering::Less => TimerSelection::entering(open as u16),
        std::cmp::Ordering::Equal => TimerSelection::WITHIN_TERM,
        std::cmp::Ordering::Greater => TimerSelection::NONE,
    }
}

/// What is left of a state when its open term closes.
#[derive(Clone, Copy)]
pub struct TermEnd<const N: usize> {
    /// The closed form of each actor that entered the term, and the state of each that did not.
    pub locals: [Id; N],
    /// The closed form of the monitor.
    pub monitor: Id,
    /// The term that closes.
    pub term: u32,
}

/// Closes terms. With the reduction off, no term ever closes.
#[derive(Clone, Copy)]
pub struct Rounds {
    /// The [`State::open`] of the first state.
    pub first_open: u32,
    /// The terms below this one close.
    last_term: u32,
    renumbers: bool,
}

impl Rounds {
    pub fn new(setup: &Setup) -> Self {
        if !setup.close_terms {
            return Self {
                first_open: 0,
                last_term: 0,
                renumbers: false,
            };
        }
        Self {
            first_open: if setup.first_terms > 0 {
                ALL_OPEN | u32::from(setup.first_terms)
            } else {
                0
            },
            last_term: setup.term_bound.map_or(u32::MAX, u32::from),
            renumbers: setup.term_bound.is_none(),
        }
    }

    /// Whether another term follows the `open` one.
    #[inline(always)]
    pub fn closes(self, open: u32) -> bool {
        open & !ALL_OPEN < self.last_term
    }

    /// What is left of a local state when the `open` term closes, and whether it has entered that term.
    #[inline(always)]
    pub fn left_of<const N: usize>(
        self,
        cache: &mut Cache<'_, N>,
        local: Id,
        open: u32,
    ) -> (Id, bool) {
        let (term, closed) = cache.close_local(local);
        let has_entered = u32::from(term) == open || open & ALL_OPEN != 0;
        (if has_entered { closed } else { local }, has_entered)
    }

    /// The end of the open term of `state`. `None` if that term is the last, or if nobody has entered it,
    /// since a real run skips no term.
    #[inline(always)]
    pub fn term_end<const N: usize>(
        self,
        cache: &mut Cache<'_, N>,
        state: &State<N>,
    ) -> Option<TermEnd<N>> {
        if !self.closes(state.open) {
            return None;
        }
        let left = state
            .locals
            .map(|local| self.left_of(cache, local, state.open));
        let monitor = cache.close_monitor(state.monitor);
        left.iter()
            .any(|(_, has_entered)| *has_entered)
            .then(|| TermEnd {
                locals: left.map(|(local, _)| local),
                monitor,
                term: state.open & !ALL_OPEN,
            })
    }

    /// The state in which the next term opens, with no messages, and the terms that outlive `end`. In that
    /// state they are numbered 0, 1, 2 and so on.
    pub fn next_term<const N: usize>(
        self,
        cache: &mut Cache<'_, N>,
        end: &TermEnd<N>,
    ) -> (State<N>, TermSet) {
        let kept = self.kept_terms(cache, end);
        let keeps_all = kept.len() == end.term + 1;
        let mut renumbered = |kind, id| {
            if keeps_all {
                id
            } else {
                cache.renumber(kind, id, kept)
            }
        };
        let state = State {
            monitor: renumbered(PoolKind::Monitor, end.monitor),
            locals: end.locals.map(|local| renumbered(PoolKind::Local, local)),
            open: kept.len(),
            ..State::zeroed()
        };
        (state, kept)
    }

    fn kept_terms<const N: usize>(self, cache: &mut Cache<'_, N>, end: &TermEnd<N>) -> TermSet {
        if !self.renumbers {
            return (0..=end.term as u16).collect();
        }
        let locals = end.locals.into_iter().map(|local| (PoolKind::Local, local));
        let values = locals.chain([(PoolKind::Monitor, end.monitor)]);
        values.fold(TermSet::from_iter([0]), |kept, (kind, id)| {
            kept.union(cache.terms_in(kind, id))
        })
    }
}
