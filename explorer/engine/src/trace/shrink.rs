//! Removing every step that a counterexample can do without.

use raftcheck_system::{ActionOf, Renaming, System, numbering};

use super::{Counterexample, Run};

/// A run that breaks the same property, from which no term and no single step can be removed.
pub fn shrink<S: System>(system: &S, mut best: Counterexample<S>) -> Counterexample<S> {
    loop {
        let length = best.run.steps.len();
        let last_term = step_terms(system, &best.run).max().unwrap_or(0);
        for term in (best.run.reopened().highest_term() + 1..=last_term).rev() {
            let actions = without_term(system, &best.run, term, last_term);
            improve(system, &mut best, actions);
        }
        // Long stretches first, because a depth-first path may have thousands of steps.
        for width in std::iter::successors(Some(length.div_ceil(2).max(1)), |&width| {
            (width > 1).then_some(width / 2)
        }) {
            for start in (0..best.run.actions().count()).step_by(width).rev() {
                let actions = best.run.actions();
                let actions = actions
                    .clone()
                    .take(start)
                    .chain(actions.skip(start + width))
                    .cloned()
                    .collect();
                improve(system, &mut best, actions);
            }
        }
        if best.run.steps.len() == length {
            // What is shown is always a strict replay, whatever shrinking did on the way.
            let replayed = best
                .run
                .reopened()
                .followed_by(system, best.run.actions())
                .into_counterexample(system);
            return replayed.expect("the handlers are deterministic");
        }
    }
}

/// Replaces `best` if those of `actions` that can still happen break its property sooner. A run
/// within the budgets is never given up for one that passes them.
fn improve<S: System>(system: &S, best: &mut Counterexample<S>, actions: Vec<ActionOf<S>>) {
    let mut run = best.run.reopened();
    for action in &actions {
        run.take_catching_up(system, action);
        if run.is_over() || run.steps.len() >= best.run.steps.len() {
            break;
        }
    }
    if run.steps.len() < best.run.steps.len()
        && (best.run.is_over_budget() || !run.is_over_budget())
        && let Some(shorter) = run.into_counterexample(system)
        && shorter.violation.property == best.violation.property
    {
        *best = shorter;
    }
}

/// The term in which each step after the opening ends.
fn step_terms<'a, S: System>(system: &'a S, run: &'a Run<S>) -> impl Iterator<Item = u16> + 'a {
    let states = run.steps[run.opening..]
        .iter()
        .map(|(action, step)| &step.world.actors[action.actor.index()]);
    states.map(|state| numbering::number(system.term(state)))
}

/// The steps of the other terms, with the later ones moved down to close the gap.
fn without_term<S: System>(
    system: &S,
    run: &Run<S>,
    term: u16,
    last_term: u16,
) -> Vec<ActionOf<S>> {
    let numbers: Vec<u16> = (0..=last_term).map(|old| old - u16::from(old > term)).collect();
    let others = run.actions().zip(step_terms(system, run)).filter(|&(_, ends_in)| ends_in != term);
    others.map(|(action, _)| Renaming::terms(&numbers).of(action)).collect()
}
