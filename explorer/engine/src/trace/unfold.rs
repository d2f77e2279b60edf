//! Giving the steps of a reduced path their real names and terms.

use raftcheck_system::{Action, Renaming, ServerId, System};

use super::Counterexample;
use crate::search::{Hop, Via};
use crate::store::Store;

/// The real run behind `path`, or `None` if there is none, which means that a reduction does not fit.
pub fn unfold<S: System>(store: &Store<'_, S>, path: &[Hop]) -> Option<Counterexample<S>> {
    let system = store.system;
    let mut run = store.opening.clone();
    // The real name of each actor and term of the reduced state.
    let mut servers: Vec<ServerId> = ServerId::all(system.actors()).collect();
    let mut terms: Vec<u16> = (0..=store.rules.first_terms).collect();
    'path: for hop in path {
        for &via in &hop.steps {
            match via {
                Via::Step { actor, input } => {
                    let reduced =
                        Action { actor: ServerId(actor), input: store.inputs.get(input).clone() };
                    let action = Renaming { servers: &servers, terms: &terms }.of(&reduced);
                    if !run.take_catching_up(system, &action) || run.is_over() {
                        break 'path;
                    }
                }
                Via::Close(kept) => {
                    let next = terms[terms.len() - 1] + 1;
                    let kept = kept.numbers().into_iter().map(|kept| terms[usize::from(kept)]);
                    terms = kept.chain([next]).collect();
                }
            }
        }
        for (real, &place) in servers.clone().into_iter().zip(&hop.places) {
            servers[usize::from(place)] = real;
        }
    }
    run.into_counterexample(system)
}
