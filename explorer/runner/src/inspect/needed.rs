//! Which steps lead to a violation. A step does not if the run, replayed without it, ends the same way.

use raftcheck_cluster::Cluster;
use raftcheck_engine::trace::Run;
use raftcheck_properties::Property;
use raftcheck_system::{ActionOf, StepStatus, World};
use strum::VariantArray;

use super::Replayed;
use crate::review::Breach;

/// How many steps all the trials together may take. Steps that are left untried count as needed.
const MAX_TRIED: usize = 20_000;

/// For each step, whether the `breach` needs it. The last steps are tried first, so that a message's
/// delivery goes before its sending. The steps of a loop always stay.
pub(super) fn steps(
    Replayed { model, run }: &Replayed,
    breach: &Breach,
    loops_from: Option<usize>,
) -> Option<Vec<bool>> {
    let is_broken = |property: &Property| property.to_string() == breach.property;
    let property = Property::VARIANTS.iter().copied().find(is_broken)?;
    let judged = model.edited(|cluster| cluster.judge.properties = [property].into());
    let system = judged.cluster();
    // Only a run that is judged has the history that the property reads.
    let whole = run.steps.len();
    let run = Run::replay(system, run.steps.iter().map(|(action, _)| action));
    let mut needed = vec![true; run.steps.len()];
    let mut budget = MAX_TRIED;
    let tried = loops_from.unwrap_or(usize::MAX).min(needed.len());
    for place in (0..tried.saturating_sub(1)).rev() {
        let rest = (place + 1..needed.len()).filter(|&later| needed[later]);
        let rest = rest.map(|later| &run.steps[later].0);
        let start = run.world_after(place).clone();
        needed[place] = ending(system, start, rest, &mut budget).as_ref() != Some(&breach.detail);
    }
    needed.resize(whole, false);
    Some(needed)
}

/// The words of the violation in which the `actions` end, if all can be taken and only the last has one.
fn ending<'a>(
    system: &Cluster,
    mut world: World<Cluster>,
    actions: impl Iterator<Item = &'a ActionOf<Cluster>>,
    budget: &mut usize,
) -> Option<String> {
    let mut detail = None;
    for action in actions {
        *budget = budget.checked_sub(1)?;
        if detail.is_some() || !world.offers(system, action) {
            return None;
        }
        let step = world.take(system, action)?;
        if let StepStatus::Violated(violation) = step.status {
            detail = Some(violation.detail);
        }
        world = step.world;
    }
    detail
}
