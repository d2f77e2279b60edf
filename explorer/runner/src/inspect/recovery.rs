//! A run in which correct Raft recovers from where a faulty cluster is stuck.

use itertools::iproduct;
use raftcheck_cluster::Cluster;
use raftcheck_engine::trace::Run;
use raftcheck_properties::{ServerSet, progress};
use raftcheck_spec::{Spec, Terms};

use super::following::{Fate, follow, take};
use crate::model::{Model, Protocol};
use crate::trace::Trace;

/// How many more entries and terms than the spec allows a recovery may use.
const MORE_ENTRIES: u8 = 4;
const MORE_TERMS: u16 = 2;

/// The `faulty` run's steps and then a recovery, with the first step of that. The bounds of the
/// `correct` spec are widened as little as will do.
pub(super) fn find(
    protocol: &Protocol,
    correct: &Spec,
    faulty: &Run<Cluster>,
    survivors: ServerSet,
) -> Option<(usize, Trace)> {
    iproduct!(0..=MORE_ENTRIES, 0..=MORE_TERMS).find_map(|(entries, terms)| {
        let model = protocol.build(widened(correct, entries, terms)).ok()?;
        recover(&model, faulty, survivors)
    })
}

fn widened(spec: &Spec, entries: u8, terms: u16) -> Spec {
    let mut spec = spec.clone();
    spec.bounds.entries += entries;
    spec.bounds.candidates = None;
    spec.bounds.tell_commit = true;
    if let Terms::UpTo(highest) = &mut spec.bounds.terms {
        *highest += terms;
    }
    spec
}

/// `None` if the recovery does not fit the model's bounds.
fn recover(model: &Model, faulty: &Run<Cluster>, survivors: ServerSet) -> Option<(usize, Trace)> {
    let system = model.cluster();
    let (mut run, _) = follow(system, faulty);
    let first = run.steps.len() + 1;
    let actions = progress::recovery(system, run.world(), survivors)?;
    let mut fates = actions.iter().map(|action| take(system, &mut run, action));
    let is_whole = fates.all(|fate| fate != Fate::Impossible) && !run.is_over_budget();
    is_whole.then(|| (first, Trace::of(model.identity(), system, &run)))
}
