//! Naming the steps between the states of a path.

use itertools::Itertools;

use super::expander::Expander;
use crate::memo::EMPTY;
use crate::state::{EdgeStep, Fingerprint, PathEdge, State, Successors};

impl<const N: usize> Expander<'_, N> {
    /// Of the edges from `state` to `target`, or to a violation if there is no target, the shortest and
    /// then the first in an order that ignores ids.
    pub fn edge(&mut self, state: &State<N>, target: Option<Fingerprint>) -> Option<PathEdge> {
        self.plain.out = Successors {
            is_labelled: true,
            ..Successors::default()
        };
        self.expand(state);
        let all = std::mem::take(&mut self.plain.out);
        let reaching = all
            .edges
            .into_iter()
            .zip(all.sums)
            .filter(|(_, sum)| Some(*sum) == target);
        let violating = all.violations.into_iter().filter(|_| target.is_none());
        let mut name = |step: &EdgeStep| match *step {
            EdgeStep::Step { actor, input } => Some((actor, self.plain.cache.input_digest(input))),
            EdgeStep::Close(_) => None,
        };
        reaching
            .map(|(edge, _)| edge)
            .chain(violating.map(|steps| PathEdge {
                steps,
                places: Vec::new(),
            }))
            .min_by_key(|edge| {
                (
                    edge.steps.len(),
                    edge.steps.iter().map(&mut name).collect_vec(),
                )
            })
    }

    /// The edges along `states`, and then one from the last to a violation.
    pub fn path_through(&mut self, states: &[State<N>]) -> Vec<PathEdge> {
        let edge = |(place, state): (usize, &State<N>)| {
            let target = states.get(place + 1).map(|next| self.fingerprint(next));
            self.edge(state, target).expect("the search came this way")
        };
        states.iter().enumerate().map(edge).collect()
    }

    /// A cheap test that every parent of `child` passes: an edge changes one actor, or a lazy
    /// sender and its recipient, unless it closes a term, which leaves no message. Without it,
    /// finding a violation takes a third longer.
    pub fn may_lead_to(&mut self, state: &State<N>, child: &State<N>) -> bool {
        let mut orbits = |state: &State<N>| {
            state
                .locals
                .map(|local| self.plain.cache.local(local).orbit_hash())
        };
        let before = orbits(state);
        let after = orbits(child);
        let changed = before.iter().filter(|orbit| !after.contains(orbit)).count();
        changed <= 1 + usize::from(self.lazy.is_some()) || child.channels == [[EMPTY; N]; N]
    }
}
