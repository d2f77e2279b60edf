//! Giving the steps of a reduced path their real names and terms.

use raftcheck_system::{Action, Renaming, ServerId, System};

use super::run::{Counterexample, Run};
use crate::control::Control;
use crate::memo::Memo;
use crate::state::{EdgeStep, PathEdge};

/// The real run behind `path`, which starts where the `opening` ends. `None` if `control` is
/// stopped first, or if there is no such run, which means that a reduction does not fit.
pub fn unfold<S: System>(
    memo: &Memo<'_, S>,
    opening: &Run<S>,
    path: &[PathEdge],
    control: &Control,
) -> Option<Counterexample<S>> {
    let system = memo.system;
    let mut run = opening.clone();
    // The real name of each actor and term of the reduced state.
    let mut servers: Vec<ServerId> = ServerId::all(system.actors()).collect();
    let mut terms: Vec<u16> = (0..=memo.setup.first_terms).collect();
    'path: for edge in path {
        for &step in &edge.steps {
            match step {
                EdgeStep::Step { actor, input } => {
                    let reduced = Action {
                        actor: ServerId(actor),
                        input: memo.inputs.get(input).clone(),
                    };
                    let action = Renaming {
                        servers: &servers,
                        terms: &terms,
                    }
                    .of(&reduced);
                    if control.is_stopped()
                        || !run.take_catching_up(system, &action, control)
                        || run.is_over()
                    {
                        break 'path;
                    }
                }
                EdgeStep::Close(kept) => {
                    let next = terms[terms.len() - 1] + 1;
                    let kept = kept
                        .numbers()
                        .into_iter()
                        .map(|kept| terms[usize::from(kept)]);
                    terms = kept.chain([next]).collect();
                }
            }
        }
        for (real, &place) in servers.clone().into_iter().zip(&edge.places) {
            servers[usize::from(place)] = real;
        }
    }
    run.into_counterexample(system)
}
