//! Naming the steps between the states of a path.

use super::expand::{Expander, Sink};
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

/// The edges from a state to `target`, or to a violation if there is no target.
struct Edges {
    target: Option<Fingerprint>,
    found: Vec<(Via, Vec<u8>)>,
}

impl<const N: usize> Sink<N> for Edges {
    fn successor(&mut self, via: Via, places: &[u8; N], _: &State<N>, sum: Fingerprint) {
        if self.target == Some(sum) {
            self.found.push((via, places.to_vec()));
        }
    }

    fn violation(&mut self, via: Via) {
        if self.target.is_none() {
            self.found.push((via, Vec::new()));
        }
    }
}

impl<const N: usize> Expander<'_, N> {
    /// Of the edges from `state` to `target`, the first in an order that ignores ids.
    pub fn edge(
        &mut self,
        state: &State<N>,
        target: Option<Fingerprint>,
    ) -> Option<(Via, Vec<u8>)> {
        let mut edges = Edges { target, found: Vec::new() };
        self.expand(state, &mut edges);
        edges.found.into_iter().min_by_key(|(via, _)| match *via {
            Via::Step { actor, input } => Some((actor, self.cache.oracle.input_digest(input))),
            Via::Close => None,
        })
    }

    /// The edges along `states`, and then a violating step of the last.
    pub fn hops(&mut self, states: &[State<N>]) -> Vec<Hop> {
        let hop = |(place, state): (usize, &State<N>)| {
            let target = states.get(place + 1).map(|next| self.fingerprint(next));
            let (via, places) = self.edge(state, target).expect("the search came this way");
            let ending = matches!(via, Via::Close).then(|| self.ending(state)).flatten();
            let closed = ending.map(|(locals, monitor, open)| {
                self.cache.oracle.next_term(&locals, monitor, open as u16)
            });
            Hop {
                via,
                places,
                kept_terms: closed.map(|closed| closed.kept_terms).unwrap_or_default(),
            }
        };
        states.iter().enumerate().map(hop).collect()
    }
}
