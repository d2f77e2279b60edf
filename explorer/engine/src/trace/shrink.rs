//! Removing every step that a counterexample can do without.

use raftcheck_system::{ActionOf, Renaming, System, numbering};

use super::run::{Counterexample, Run};
use crate::control::Control;

/// The shrunk counterexample that `actions` are after the `opening`. `None` if `control` is stopped before
/// they have been replayed.
pub fn confirm<S: System>(
    system: &S,
    opening: &Run<S>,
    actions: &[ActionOf<S>],
    control: &Control,
) -> Option<Counterexample<S>> {
    let replayed = replay(system, opening.clone(), actions, control)?;
    Some(shrink(system, replayed, control))
}

/// A run that breaks the same property, from which no term and no single step can be removed. If
/// `control` is stopped, it is the shortest that was found by then.
pub fn shrink<S: System>(
    system: &S,
    mut best: Counterexample<S>,
    control: &Control,
) -> Counterexample<S> {
    loop {
        let length = best.run.steps.len();
        let last_term = step_terms(system, &best.run).max().unwrap_or(0);
        let terms = (best.run.reopened().highest_term() + 1..=last_term).rev();
        for term in terms.take_while(|_| !control.is_stopped()) {
            let actions = without_term(system, &best.run, term, last_term);
            improve(system, &mut best, actions, control);
        }
        // Long stretches first, because a depth-first path may have thousands of steps.
        let halved = |&width: &usize| (width > 1).then_some(width / 2);
        for width in std::iter::successors(Some(length.div_ceil(2).max(1)), halved) {
            let starts = (0..best.run.actions().count()).step_by(width).rev();
            for start in starts.take_while(|_| !control.is_stopped()) {
                let before = best.run.actions().take(start);
                let actions = before
                    .chain(best.run.actions().skip(start + width))
                    .cloned()
                    .collect();
                improve(system, &mut best, actions, control);
            }
        }
        if best.run.steps.len() == length {
            // Each step of `best` was really taken. Taking them again shows that they repeat.
            return replay(system, best.run.reopened(), best.run.actions(), control)
                .unwrap_or(best);
        }
    }
}

/// Takes `actions`, which are known to end in a violation, unless `control` is stopped first.
fn replay<'a, S: System>(
    system: &S,
    opening: Run<S>,
    actions: impl IntoIterator<Item = &'a ActionOf<S>>,
    control: &Control,
) -> Option<Counterexample<S>> {
    let actions = actions.into_iter().take_while(|_| !control.is_stopped());
    let found = opening
        .followed_by(system, actions)
        .into_counterexample(system);
    assert!(
        found.is_some() || control.is_stopped(),
        "the handlers are deterministic"
    );
    found
}

/// Replaces `best` if those of `actions` that can still happen break its property sooner. A run
/// within the budgets is never given up for one that passes them.
fn improve<S: System>(
    system: &S,
    best: &mut Counterexample<S>,
    actions: Vec<ActionOf<S>>,
    control: &Control,
) {
    let mut run = best.run.reopened();
    for action in &actions {
        if control.is_stopped() {
            return;
        }
        run.take_catching_up(system, action, control);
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
    let numbers: Vec<u16> = (0..=last_term)
        .map(|old| old - u16::from(old > term))
        .collect();
    let others = run
        .actions()
        .zip(step_terms(system, run))
        .filter(|&(_, ends_in)| ends_in != term);
    others
        .map(|(action, _)| Renaming::terms(&numbers).of(action))
        .collect()
}
