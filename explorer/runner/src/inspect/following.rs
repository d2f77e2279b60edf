//! Taking the steps of a run with faults in correct Raft, as far as they can happen.

use raftcheck_cluster::Cluster;
use raftcheck_engine::trace::Run;
use raftcheck_properties::{Observed, StepKind};
use raftcheck_spec::Spec;
use raftcheck_system::{Action, ActionOf, Effect, Input, handle};

use super::Inspection;
use crate::model::Protocol;
use crate::trace::Trace;

/// What becomes of a step of the faulty run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    Taken,
    /// It changes nothing, so the correct run leaves it out.
    Idle,
    /// It cannot happen, so the correct run ends before it.
    Impossible,
}

/// A spec that checks what `spec` does, and expects only that it holds. What all of a spec's runs must
/// reach or break, those from a later step or without its faults need not.
pub fn without_expectations(spec: &Spec) -> Spec {
    let mut plain = spec.clone();
    if plain.expect.violates.take().is_some() {
        plain.properties = Some(spec.checked_properties());
    }
    plain.expect.reaches.clear();
    plain.expect.goals.clear();
    plain.expect.reachable.clear();
    (plain.goals).retain(|name, _| spec.expect.unreachable.contains(name));
    plain
}

/// Correct Raft's run along the steps of a faulty one.
pub(super) struct Following {
    pub trace: Trace,
    pub fates: Vec<Fate>,
}

impl Following {
    pub fn of(protocol: &Protocol, faulty: &Inspection) -> Result<Self, String> {
        let steps = faulty.run()?;
        let mut spec = without_expectations(&faulty.trace.spec);
        spec.remove_faults();
        // The script is part of the run already, and its words may be those of a faulty step.
        spec.script.clear();
        let model = protocol
            .build(spec)
            .map_err(|invalid| invalid.to_string())?;
        let (run, fates) = follow(model.cluster(), steps);
        let trace = Trace::of(model.identity(), model.cluster(), &run);
        Ok(Self { trace, fates })
    }

    /// The first step of the `faulty` run that goes another way in this one, which `correct` inspects.
    pub fn parting(&self, faulty: &Inspection, correct: &Inspection) -> Option<usize> {
        // The faulty trace may come from a file, which lacks some fields of a view.
        let stored = |trace: &Trace, step: usize| serde_json::json!(trace.steps[step - 1].view);
        (1..=self.fates.len()).find(|&step| {
            self.fates[step - 1] != Fate::Taken
                || stored(faulty.trace, step) != stored(&self.trace, step)
                || faulty.sent(step) != correct.sent(step)
        })
    }
}

/// Takes the steps of the `faulty` run as far as they can happen.
pub(super) fn follow(system: &Cluster, faulty: &Run<Cluster>) -> (Run<Cluster>, Vec<Fate>) {
    let mut run = Run::new(system);
    let mut fates = Vec::new();
    for (action, _) in &faulty.steps {
        let action = counterpart(system, &run, faulty, action);
        fates.push(action.map_or(Fate::Impossible, |action| take(system, &mut run, &action)));
        if run.is_over() || fates.last() == Some(&Fate::Impossible) {
            break;
        }
    }
    (run, fates)
}

pub(super) fn take(system: &Cluster, run: &mut Run<Cluster>, action: &ActionOf<Cluster>) -> Fate {
    let before = &run.world().actors[action.actor.index()];
    let effect = handle(system, action.actor, before, action.input.clone());
    if run.world().offers(system, action) && matches!(effect, Effect::Idle) {
        Fate::Idle
    } else if run.take(system, action) {
        Fate::Taken
    } else {
        Fate::Impossible
    }
}

/// The `action` itself, or the delivery of the message that correct Raft sent in place of its own:
/// the latest of the same kind and term between the same actors that the faulty run does not have.
fn counterpart(
    system: &Cluster,
    run: &Run<Cluster>,
    faulty: &Run<Cluster>,
    action: &ActionOf<Cluster>,
) -> Option<ActionOf<Cluster>> {
    if run.world().offers(system, action) {
        return Some(action.clone());
    }
    let outline = |action: &ActionOf<Cluster>| {
        let cause = system.cause(&action.input);
        (
            action.actor,
            cause.from,
            cause.term,
            StepKind::from(cause.what),
        )
    };
    let mut deliveries = run.steps.iter().rev().flat_map(|(sender, step)| {
        step.sent.iter().map(|(to, message)| Action {
            actor: *to,
            input: Input::Deliver {
                from: sender.actor,
                message: message.clone(),
            },
        })
    });
    deliveries
        .find(|sent| outline(sent) == outline(action) && !faulty.world().network.contains(sent))
}
