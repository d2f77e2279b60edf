//! Each way to search a cluster.
//!
//! The engine is generic, and compiling it for a cluster takes minutes. This crate is the one place that does, so
//! that the program, the tests and a user's variant all share the result.

use std::sync::Arc;

use raftcheck_cluster::{ByCauses, Cluster};
use raftcheck_engine::trace::Run;
use raftcheck_engine::{
    self as engine, Control, Incomplete, Options, Reduction, SearchOutcome, Verdict,
};
use raftcheck_spec::Terms;

/// Searches a cluster with the fast engine.
///
/// A network that may do anything has every run of a stricter one, and far fewer states. So that is searched first,
/// and settles the matter unless its counterexample needs a message to be repeated or overtaken.
pub fn check(
    cluster: &Cluster,
    opening: &Run<Cluster>,
    options: &Options,
    control: &Control,
) -> SearchOutcome<Cluster> {
    let is_reduced = options.reductions.contains(&Reduction::IdleMessages);
    let Some(lax) = cluster
        .on_any_network()
        .filter(|_| is_reduced && options.resume.is_none())
    else {
        return check_by_causes(cluster, opening, options, control);
    };
    let unsaved = Options {
        saving: None,
        ..options.clone()
    };
    let mut outcome = check_by_causes(
        &lax,
        &Run::replay(&lax, opening.actions()),
        &unsaved,
        control,
    );
    outcome.has_assumed = true;
    match &outcome.verdict {
        Verdict::Holds | Verdict::Incomplete(Incomplete { stop: Some(_), .. }) => return outcome,
        Verdict::Incomplete(_) => {}
        Verdict::Violated(found) => {
            let after_opening = found.run.actions().skip(opening.steps.len());
            let run = opening
                .clone()
                .into_opening()
                .followed_by(cluster, after_opening);
            if let Some(found) = run.into_counterexample(cluster) {
                return SearchOutcome {
                    verdict: Verdict::Violated(found),
                    ..outcome
                };
            }
        }
    }
    control.set_violated(false);
    check_by_causes(cluster, opening, options, control)
}

/// Searches a cluster by causes if it has clients and its terms may close, or else as it is.
fn check_by_causes(
    cluster: &Cluster,
    opening: &Run<Cluster>,
    options: &Options,
    control: &Control,
) -> SearchOutcome<Cluster> {
    // Auditing an adapter's stand-in takes longer than searching a few terms as they are.
    let is_worth_it =
        cluster.spec.adapter.is_none() || cluster.spec.bounds.terms == Terms::Unbounded;
    match ByCauses::new(cluster).filter(|_| is_worth_it) {
        Some(stand_in) => engine::check_through(&stand_in, opening, options, control),
        None => check_as_it_is(cluster, opening, options, control),
    }
}

/// Searches the cluster itself, with no other system standing in for it.
pub fn check_as_it_is(
    cluster: &Cluster,
    opening: &Run<Cluster>,
    options: &Options,
    control: &Control,
) -> SearchOutcome<Cluster> {
    engine::check_from(cluster, opening, options, control)
}

/// Searches a cluster with stateright's own checkers, and no reduction.
pub fn check_with_stateright(
    cluster: &Arc<Cluster>,
    opening: &Run<Cluster>,
    options: &Options,
    control: &Arc<Control>,
) -> SearchOutcome<Cluster> {
    engine::check_with_stateright(cluster, opening, options, control)
}

/// Takes random walks through a cluster.
pub fn simulate(
    cluster: &Cluster,
    opening: &Run<Cluster>,
    options: &Options,
    control: &Control,
) -> SearchOutcome<Cluster> {
    engine::simulate(cluster, opening, options, control)
}
