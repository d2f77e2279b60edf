//! One thread's means to expand states.

use bytemuck::Zeroable;
use raftcheck_system::CoverageBits;

use super::plain::PlainExpander;
use crate::cache::Oracle;
use crate::intern::Id;
use crate::reduce::idle_messages;
use crate::reduce::partial_order::LazyExpander;
use crate::state::{Draft, Fingerprint, State, Successors};

/// What expanding one state found, beside its successors.
pub struct Expansion {
    pub transitions: u64,
    /// Whether a step from the state breaks a property.
    pub is_violating: bool,
}

pub struct Expander<'a, const N: usize> {
    pub(super) plain: PlainExpander<'a, N>,
    /// `None` without partial-order reduction.
    pub(super) lazy: Option<LazyExpander<N>>,
}

impl<'a, const N: usize> Expander<'a, N> {
    pub fn new(oracle: &'a dyn Oracle) -> Self {
        Self {
            plain: PlainExpander::new(oracle),
            lazy: oracle.setup().lazy_actors.then(LazyExpander::default),
        }
    }

    pub fn initial(&mut self) -> State<N> {
        let PlainExpander { cache, rounds, .. } = &mut self.plain;
        let start = cache.oracle.start();
        let mut state = State {
            monitor: start.monitor,
            open: rounds.first_open,
            ..State::zeroed()
        };
        state.locals.copy_from_slice(&start.locals);
        for (from, to, channel) in start.channels {
            state.channels[to][from] = idle_messages::kept(cache, state.locals[to], from, channel);
        }
        state
    }

    pub fn fingerprint(&mut self, state: &State<N>) -> Fingerprint {
        Draft::new(&mut self.plain.cache, state).sum
    }

    /// Empties [`Self::successors`].
    ///
    /// This is also the one place where a thread forgets: once its caches together hold more than
    /// `max_cached` answers, all of them go. They refer to each other, so none could safely go alone.
    pub fn begin_batch(&mut self, max_cached: usize) {
        self.plain.out.go_on_from(0);
        if self.plain.cache.entries() + self.lazy.as_ref().map_or(0, LazyExpander::entries)
            > max_cached
        {
            self.plain.cache.forget();
            self.lazy
                .iter_mut()
                .for_each(|lazy| *lazy = LazyExpander::default());
        }
    }

    /// Adds the successors of `state` to [`Self::successors`].
    pub fn expand(&mut self, state: &State<N>) -> Expansion {
        let plain = &mut self.plain;
        let earlier = plain.out.sums.len();
        plain.out.go_on_from(earlier);
        let is_done = self
            .lazy
            .as_mut()
            .is_some_and(|lazy| lazy.try_expand(plain, state));
        if !is_done {
            plain.out.go_on_from(earlier);
            plain.expand(state);
        }
        Expansion {
            transitions: plain.out.transitions,
            is_violating: !plain.out.violations.is_empty(),
        }
    }

    /// The successors of the states that were expanded since the batch began.
    pub fn successors(&self) -> &Successors<N> {
        &self.plain.out
    }

    /// Every combination of local states that `state` stands for.
    pub fn combinations(&mut self, state: &State<N>) -> Vec<[Id; N]> {
        match &mut self.lazy {
            Some(lazy) => lazy.combinations(&mut self.plain, state),
            None => vec![state.locals],
        }
    }

    /// The coverage bits of every step taken so far.
    pub fn coverage(&self) -> CoverageBits {
        self.plain.cache.steps.coverage()
    }

    /// Some successors are left out because the search has been given them before. Call this when it has
    /// emptied its visited set, so that they are given again.
    pub fn forget_successors(&mut self) {
        self.lazy
            .iter_mut()
            .for_each(LazyExpander::forget_term_ends);
    }
}
