//! One long random run of a model, to be written as a log.

use std::collections::BTreeMap;

use raftcheck_cluster::Cluster;
use raftcheck_engine::trace::Run;
use raftcheck_properties::{Observed, StepKind};
use raftcheck_system::{Action, ActionOf, Input, ServerId, timers};

use crate::model::Model;
use crate::trace::{SavedAction, Trace};

const MAX_STEPS: usize = 1_000;

/// A walk ends once this many actions in a row could not be taken.
const PATIENCE: usize = 300;

/// Takes random steps after the `opening`, until the spec's bounds leave none or a property breaks.
///
/// Most steps deliver a message for the first time, so that the cluster gets work done. Each walk has odds
/// of its own for each kind of timer, so that some have many elections or crashes and others few.
pub fn walk(model: &Model, opening: &[SavedAction], seed: u64) -> Trace {
    let cluster = model.cluster();
    let mut random = fastrand::Rng::with_seed(seed);
    let mut run = model.run(opening);
    let mut odds = BTreeMap::new();
    let mut fresh: Vec<ActionOf<Cluster>> = run.world().network.iter().cloned().collect();
    let mut delivered = Vec::new();
    let mut refused = 0;
    while run.steps.len() < MAX_STEPS && refused < PATIENCE && !run.is_over() {
        refused += 1;
        let action = match random.u8(..20) {
            0 => random.choice(&delivered).cloned(),
            1..12 if !fresh.is_empty() => {
                let action = fresh.swap_remove(random.usize(..fresh.len()));
                delivered.push(action.clone());
                Some(action)
            }
            _ => any_timer(cluster, &run, &mut random).filter(|timer| {
                let kind = StepKind::from(cluster.cause(&timer.input).what);
                let one_in = *odds
                    .entry(kind)
                    .or_insert_with(|| rarity(kind, &mut random));
                random.u32(..one_in) == 0
            }),
        };
        let Some(action) = action.filter(|action| run.take(cluster, action)) else {
            continue;
        };
        let before = run.world_after(run.steps.len() - 1);
        let (_, step) = run.steps.last().expect("it was just taken");
        if step.status == raftcheck_system::StepStatus::OverBudget {
            run.steps.pop();
            continue;
        }
        let deliveries = step.sent.iter().map(|(to, message)| Action {
            actor: *to,
            input: Input::Deliver {
                from: action.actor,
                message: message.clone(),
            },
        });
        fresh.extend(deliveries);
        if before.actors == step.world.actors && before.network == step.world.network {
            run.steps.pop();
        } else {
            refused = 0;
        }
    }
    Trace::of(model.identity(), cluster, &run)
}

fn any_timer(
    cluster: &Cluster,
    run: &Run<Cluster>,
    random: &mut fastrand::Rng,
) -> Option<ActionOf<Cluster>> {
    let actors = &run.world().actors;
    let actor = ServerId::at(random.usize(..actors.len()));
    let timer = random.choice(timers(cluster, actor, &actors[actor.index()]))?;
    Some(Action {
        actor,
        input: Input::Timer(timer),
    })
}

/// One in how many chances a timer of this `kind` takes.
fn rarity(kind: StepKind, random: &mut fastrand::Rng) -> u32 {
    match kind {
        StepKind::Flush | StepKind::Apply => 1,
        StepKind::ElectionTimeout | StepKind::Restart | StepKind::StepDown | StepKind::Wipe => {
            4 << random.u32(..4)
        }
        _ => 1 << random.u32(..3),
    }
}
