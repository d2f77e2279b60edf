//! Naming the steps between the states of a path.

use super::expand::{Expander, Successors};
use super::state::{Fingerprint, State};
use crate::store::Id;

/// An edge of the searched graph.
#[derive(Clone, Copy, Debug)]
pub enum Via {
    Step {
        actor: u8,
        input: Id,
    },
    /// The open term ends.
    Close,
}

/// An edge, with how it renames the state.
pub struct Hop {
    pub via: Via,
    /// The new place of each actor. Empty for the violating step.
    pub places: Vec<u8>,
    /// If a term closes, the old number of each term that is left.
    pub kept_terms: Vec<u16>,
}

impl<const N: usize> Expander<'_, N> {
    /// Of the edges from `state` to `target`, or to a violation if there is no target, the first in
    /// an order that ignores ids.
    pub fn edge(
        &mut self,
        state: &State<N>,
        target: Option<Fingerprint>,
    ) -> Option<(Via, Vec<u8>)> {
        let mut all = Successors { labelled: true, ..Successors::default() };
        self.expand(state, &mut all);
        let reaching = all.edges.iter().zip(&all.sums).filter(|(_, sum)| Some(**sum) == target);
        let violating =
            all.violations.iter().filter(|_| target.is_none()).map(|&via| (via, Vec::new()));
        reaching.map(|((via, places), _)| (*via, places.to_vec())).chain(violating).min_by_key(
            |(via, _)| match *via {
                Via::Step { actor, input } => Some((actor, self.cache.oracle.input_digest(input))),
                Via::Close => None,
            },
        )
    }

    /// The edges along `states`, and then a violating step of the last.
    pub fn hops(&mut self, states: &[State<N>]) -> Vec<Hop> {
        let hop = |(place, state): (usize, &State<N>)| {
            let target = states.get(place + 1).map(|next| self.fingerprint(next));
            let (via, places) = self.edge(state, target).expect("the search came this way");
            let ending = matches!(via, Via::Close).then(|| self.closer.ending(state)).flatten();
            let kept_terms =
                ending.map_or_else(Vec::new, |ending| self.closer.kept_terms(&ending).numbers());
            Hop { via, places, kept_terms }
        };
        states.iter().enumerate().map(hop).collect()
    }
}
