//! The `progress` property: from every state, every quorum of survivors can recover.
//!
//! [`survivors`] says who counts as one and what they must manage, [`recovery`] searches for a way
//! over the steps in a [`graph`], [`verdicts`] does so for each set of them, and
//! [`account`] says why there is none.

mod account;
mod graph;
mod outline;
mod recovery;
mod survivors;
mod verdicts;

use std::any::Any;
use std::cell::Cell;
use std::fmt;
use std::sync::Arc;

use itertools::Itertools;
use raftcheck_properties::{Facts, Monitor, Property};
use raftcheck_system::Violation;
use thread_local::ThreadLocal;

use crate::Observed;
use graph::Graph;

/// What the invariants read of an actor. Only `progress` reads its whole state.
pub type WithState<State> = (Facts, Option<Arc<State>>);

/// A graph for each thread, which so stays in that core's cache. A copy of a system may be edited, so it
/// starts with none.
#[derive(Default)]
pub struct Recoveries(ThreadLocal<Cell<Option<Box<dyn Any + Send>>>>);

impl Clone for Recoveries {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl fmt::Debug for Recoveries {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Recoveries")
    }
}

pub fn facts<S: Observed>(system: &S, state: &S::State) -> WithState<S::State> {
    let (judge, view) = (&system.raft().judge, system.view(state));
    let is_read =
        judge.checks(&[Property::Progress]) && view.role != raftcheck_properties::Role::Outsider;
    (judge.facts(view), is_read.then(|| Arc::new(state.clone())))
}

/// Safety first, since a cluster that has lost data may well be stuck too.
pub fn invariant<S: Observed>(
    system: &S,
    history: &Monitor,
    facts: &[&WithState<S::State>],
) -> Result<(), Violation> {
    let raft = system.raft();
    raft.judge.invariant(history, &facts.iter().map(|(facts, _)| facts).collect_vec())?;
    if !raft.judge.checks(&[Property::Progress]) || !history.is_within_bounds() {
        return Ok(());
    }
    let own = raft.recoveries.0.get_or_default();
    let spare = own.take().and_then(|graph| graph.downcast::<Graph<S>>().ok());
    let mut graph =
        spare.filter(|graph| !graph.is_full()).unwrap_or_else(|| Box::new(Graph::new(system)));
    let locals = graph.locals(facts.iter().filter_map(|(_, state)| state.as_ref()));
    let verdict = graph.check(locals);
    own.set(Some(graph));
    verdict
}
