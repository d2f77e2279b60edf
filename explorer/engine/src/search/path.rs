//! Naming the steps between the states of a path.

use itertools::Itertools;

use super::expand::{Expander, Successors};
use super::state::{Fingerprint, State};
use crate::store::{Id, TermSet};

#[derive(Clone, Copy, Debug)]
pub enum Via {
    Step {
        actor: u8,
        input: Id,
    },
    /// The open term ends, and these terms are left.
    Close(TermSet),
}

/// An edge of the searched graph.
pub struct Hop {
    pub steps: Vec<Via>,
    /// The new place of each actor. Empty for the edge to the violation.
    pub places: Vec<u8>,
}

impl<const N: usize> Expander<'_, N> {
    /// Of the edges from `state` to `target`, or to a violation if there is no target, the shortest and
    /// then the first in an order that ignores ids.
    pub fn edge(&mut self, state: &State<N>, target: Option<Fingerprint>) -> Option<Hop> {
        let mut all = Successors { labelled: true, ..Successors::default() };
        self.expand(state, &mut all);
        let reaching = all.edges.into_iter().zip(all.sums).filter(|(_, sum)| Some(*sum) == target);
        let reaching = reaching.map(|((steps, places), _)| Hop { steps, places: places.into() });
        let violating = all.violations.into_iter().filter(|_| target.is_none());
        let mut name = |via: &Via| match *via {
            Via::Step { actor, input } => Some((actor, self.cache.input_digest(input))),
            Via::Close(_) => None,
        };
        reaching
            .chain(violating.map(|steps| Hop { steps, places: Vec::new() }))
            .min_by_key(|hop| (hop.steps.len(), hop.steps.iter().map(&mut name).collect_vec()))
    }

    /// The edges along `states`, and then one from the last to a violation.
    pub fn hops(&mut self, states: &[State<N>]) -> Vec<Hop> {
        let hop = |(place, state): (usize, &State<N>)| {
            let target = states.get(place + 1).map(|next| self.fingerprint(next));
            self.edge(state, target).expect("the search came this way")
        };
        states.iter().enumerate().map(hop).collect()
    }
}
