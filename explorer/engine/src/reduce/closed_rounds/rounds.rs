//! The step from one term to the next.

use bytemuck::Zeroable;

use crate::cache::{Cache, PoolKind};
use crate::intern::Id;
use crate::memo::{ALL_OPEN, Setup, TermSet};
use crate::state::State;

/// What is left of a state when its open term closes.
#[derive(Clone, Copy)]
pub struct TermEnd<const N: usize> {
    /// The closed form of each actor.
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
    /// The number of side branches that the end of a term may have.
    branches: u8,
}

impl Rounds {
    pub fn new(setup: &Setup) -> Self {
        if !setup.close_terms {
            return Self {
                first_open: 0,
                last_term: 0,
                renumbers: false,
                branches: 0,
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
            branches: setup.branches,
        }
    }

    /// Whether another term follows the `open` one.
    #[inline(always)]
    pub fn closes(self, open: u32) -> bool {
        open & !ALL_OPEN < self.last_term
    }

    /// Whether an actor in the state `local` has entered the `open` term.
    #[inline(always)]
    pub fn has_entered<const N: usize>(cache: &mut Cache<'_, N>, local: Id, open: u32) -> bool {
        u32::from(cache.close_local(local).0) == open || open & ALL_OPEN != 0
    }

    /// Whether the open term of `state` may close. It may not if it is the last, or if nobody has entered it,
    /// since a real run skips no term.
    #[inline(always)]
    pub fn may_close<const N: usize>(self, cache: &mut Cache<'_, N>, state: &State<N>) -> bool {
        let mut locals = state.locals.into_iter();
        self.closes(state.open) && locals.any(|local| Self::has_entered(cache, local, state.open))
    }

    /// Each way in which a term may end: 0 for that of closed forms, and then the side branches.
    #[inline(always)]
    pub fn ways(self) -> std::ops::Range<u8> {
        0..self.branches + 1
    }

    /// What is left of a local state when its term ends in this `way`.
    #[inline(always)]
    pub fn left_of<const N: usize>(cache: &mut Cache<'_, N>, local: Id, way: u8) -> Id {
        match way {
            0 => cache.close_local(local).1,
            branch => cache.local_in_branch(local, branch),
        }
    }

    /// What is left of `state` when its term ends in this `way`. `None` if that is a branch with nothing to
    /// find out.
    #[inline(always)]
    pub fn term_end<const N: usize>(
        cache: &mut Cache<'_, N>,
        state: &State<N>,
        way: u8,
    ) -> Option<TermEnd<N>> {
        Some(TermEnd {
            monitor: match way {
                0 => cache.close_monitor(state.monitor),
                branch => cache.monitor_in_branch(state.monitor, branch)?,
            },
            locals: state.locals.map(|local| Self::left_of(cache, local, way)),
            term: state.open & !ALL_OPEN,
        })
    }

    /// Tells the audit if a step into the state `local` has changed what later terms see of the monitor.
    pub fn note_step<const N: usize>(self, cache: &mut Cache<'_, N>, local: Id, monitors: [Id; 2]) {
        if self.last_term > 0
            && cache.close_monitor(monitors[0]) != cache.close_monitor(monitors[1])
        {
            cache.note_lasting_step(local);
        }
    }

    /// The state in which the next term opens, with no messages, and the terms that outlive `end`. In that
    /// state they are numbered 0, 1, 2 and so on.
    pub fn next_term<const N: usize>(
        self,
        cache: &mut Cache<'_, N>,
        end: &TermEnd<N>,
    ) -> (State<N>, TermSet) {
        let kept = self.kept_terms(cache, end);
        let keeps_all = kept.len() == end.term + 1 && kept.highest() == end.term;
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
