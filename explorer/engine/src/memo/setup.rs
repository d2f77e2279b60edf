//! Which graph a search explores: its bound on terms, and the reductions that are on.

use std::collections::BTreeSet;

use raftcheck_system::System;

use crate::intern::Group;
use crate::options::Reduction;

#[derive(Clone, Debug)]
pub struct Setup {
    pub actors: usize,
    pub term_bound: Option<u16>,
    /// The highest term in the first state.
    pub first_terms: u16,
    /// Whether [`Reduction::IdleMessages`] is on.
    pub drop_idle: bool,
    /// Whether [`Reduction::OneTermAtATime`] is on.
    pub close_terms: bool,
    /// The number of side branches that the end of a term may have.
    pub branches: u8,
    /// Whether [`Reduction::LazyActors`] is on.
    pub lazy_actors: bool,
    /// The permutations of actors that [`Reduction::Symmetry`] uses. It has no swaps if that is off.
    pub group: Group,
}

impl Setup {
    pub fn new(
        system: &impl System,
        first_terms: u16,
        term_bound: Option<u16>,
        reductions: &BTreeSet<Reduction>,
    ) -> Self {
        let is_on = |reduction| reductions.contains(&reduction);
        let classes = if is_on(Reduction::Symmetry) {
            system.symmetry()
        } else {
            Vec::new()
        };
        Self {
            actors: system.actors(),
            term_bound,
            first_terms,
            drop_idle: is_on(Reduction::IdleMessages),
            close_terms: is_on(Reduction::OneTermAtATime),
            branches: system.branches(),
            lazy_actors: is_on(Reduction::LazyActors),
            group: Group::new(system.actors(), classes),
        }
    }

    pub fn is_symmetric(&self) -> bool {
        !self.group.swaps.is_empty()
    }
}
