//! The `progress` property: from every state, every quorum of survivors can recover, and some quorum
//! is left.
//!
//! `survivors` says who counts as a quorum and what they must manage, and `timing` which timers may fire.
//! `recovery` searches for a way over the steps in a `graph`, `verdicts` does so for each set of servers, and
//! `account` says why there is none. `witness` gives the steps of one.

mod account;
mod graph;
mod outline;
mod recovery;
mod survivors;
mod timing;
mod verdicts;
mod witness;

use std::sync::Arc;

use itertools::Itertools;
use raftcheck_system::Violation;

use crate::{Facts, Monitor, Observed, Property, Role};
use graph::Graph;
pub use witness::recovery;

/// What the invariants read of an actor. Only `progress` reads its whole state.
pub type WithState<State> = (Facts, Option<Arc<State>>);

/// What [`invariant`] reads of an actor in this `state`.
pub fn facts<S: Observed>(system: &S, state: &S::State) -> WithState<S::State> {
    let judge = system.judge();
    let view = system.view(state);
    let is_read = judge.checks(&[Property::Progress]) && view.role != Role::Outsider;
    (judge.facts(view), is_read.then(|| Arc::new(state.clone())))
}

/// Judges a state by every property of states. Safety comes first, since a cluster that has lost data
/// may well be stuck too.
pub fn invariant<S: Observed>(
    system: &S,
    history: &Monitor,
    facts: &[&WithState<S::State>],
) -> Result<(), Violation> {
    let judge = system.judge();
    judge.invariant(history, &facts.iter().map(|(facts, _)| facts).collect_vec())?;
    if !judge.checks(&[Property::Progress]) || !history.is_within_bounds() {
        return Ok(());
    }
    let states = || facts.iter().filter_map(|(_, state)| state.as_ref());
    let spare = system
        .recoveries()
        .take::<Graph<S>>()
        .filter(|graph| !graph.is_full());
    let mut graph = spare.unwrap_or_else(|| Box::new(Graph::new(system, Vec::new())));
    let locals = graph.locals(states());

    // The graph that is kept takes each snapshot at its word. For a false one, that will not do.
    let roster = &judge.roster;
    let may_be_false = roster.snapshots && roster.changes > 0;
    let committed = if may_be_false {
        history.committed.log()
    } else {
        Vec::new()
    };
    let verdict = if graph
        .servers(&locals)
        .any(|(_, server)| server.has_false_snapshot(roster, &committed))
    {
        let mut corrected = Graph::new(system, committed);
        let locals = corrected.locals(states());
        corrected.check(locals)
    } else {
        graph.check(locals)
    };
    system.recoveries().keep(graph);
    verdict
}
