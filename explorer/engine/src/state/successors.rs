//! What expanding states yields.

use super::global::{Fingerprint, State};
use crate::intern::Id;
use crate::memo::TermSet;

/// One step on an edge of the searched graph.
#[derive(Clone, Copy, Debug)]
pub enum EdgeStep {
    Step {
        actor: u8,
        input: Id,
    },
    /// The open term closes, and these terms are still in use.
    Close(TermSet),
}

/// An edge on the path to a violation.
pub struct PathEdge {
    pub steps: Vec<EdgeStep>,
    /// The new place of each actor. Empty for the last edge, which is the violation.
    pub places: Vec<u8>,
}

/// The successors of some states. Their fingerprints lie apart, since most successors are not new and need
/// nothing else read.
#[derive(Default)]
pub struct Successors<const N: usize> {
    pub sums: Vec<Fingerprint>,
    pub states: Vec<State<N>>,
    /// The number of edges from the last state. All ways to close a term count as one.
    pub transitions: u64,
    /// The steps to each violation from the last state. They are complete only if `is_labelled`.
    pub violations: Vec<Vec<EdgeStep>>,
    /// Whether the steps of each edge are wanted, as they are on the path to a violation.
    pub is_labelled: bool,
    /// If `is_labelled`, the edge to each successor.
    pub edges: Vec<PathEdge>,
    /// If `is_labelled`, the steps of lazy actors that the next edges begin with.
    pub prefix: Vec<EdgeStep>,
}

impl<const N: usize> Successors<N> {
    /// Adds a successor, whose edge ends in the `last` step and moves the actors to these `places`.
    #[inline(always)]
    pub fn push(
        &mut self,
        last: Option<EdgeStep>,
        places: [u8; N],
        state: &State<N>,
        sum: Fingerprint,
    ) {
        self.sums.push(sum);
        self.states.push(*state);
        if self.is_labelled {
            self.push_edge(last, places);
        }
    }

    #[cold]
    fn push_edge(&mut self, last: Option<EdgeStep>, places: [u8; N]) {
        let steps = self.prefix.iter().copied().chain(last).collect();
        self.edges.push(PathEdge {
            steps,
            places: places.into(),
        });
    }

    #[cold]
    pub fn push_violation(&mut self, last: EdgeStep) {
        self.violations.push([&self.prefix[..], &[last]].concat());
    }

    /// Keeps the first `len` successors, and is ready for those of another state.
    #[inline(always)]
    pub fn go_on_from(&mut self, len: usize) {
        self.sums.truncate(len);
        self.states.truncate(len);
        self.edges.truncate(len);
        self.transitions = 0;
        self.violations.clear();
        self.prefix.clear();
    }
}
