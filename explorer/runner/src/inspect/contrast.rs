//! What correct Raft does in place of a run with faults: where it first differs, how far it can follow,
//! and how it recovers where the faulty cluster is stuck.

use itertools::{Itertools, iproduct};
use raftcheck_cluster::Cluster;
use raftcheck_engine::trace::Run;
use raftcheck_properties::{Observed, Property, ServerSet, StepKind, progress};
use raftcheck_spec::{Spec, Terms};
use raftcheck_system::{Action, ActionOf, Effect, Input, handle};
use serde::Serialize;
use strum::EnumMessage;

use super::Inspection;
use crate::model::{Model, Protocol};
use crate::trace::Trace;

/// How many more entries and terms than the spec allows a recovery may use.
const MORE_ENTRIES: u8 = 4;
const MORE_TERMS: u16 = 2;

#[derive(Serialize)]
pub struct Contrast {
    /// Correct Raft's run.
    #[serde(skip)]
    pub trace: Trace,
    /// The step of that run at which to look first.
    step: usize,
    remarks: Vec<String>,
    differences: Vec<Difference>,
    /// The first step of a recovery, if the run ends in one.
    recovers_from: Option<usize>,
}

/// A part of one step's outcome that the faults change.
#[derive(Serialize)]
struct Difference {
    name: String,
    faulty: String,
    correct: String,
}

/// What becomes of a step of the faulty run.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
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
    plain.goals.clear();
    plain
}

impl Contrast {
    pub fn of(protocol: &Protocol, trace: &Trace) -> Result<Self, String> {
        let faulty = Inspection::of(protocol, trace);
        let faulty_run = &faulty.replayed.as_ref().map_err(String::clone)?.run;
        let mut spec = without_expectations(&trace.spec);
        spec.protocol.faults.clear();
        // The script is part of the run already, and its words may be those of a faulty step.
        spec.script.clear();
        let model = protocol
            .build(spec)
            .map_err(|invalid| invalid.to_string())?;
        let (run, fates) = follow(model.cluster(), faulty_run);
        let followed = Trace::of(model.identity(), model.cluster(), &run);
        let correct = Inspection::of(protocol, &followed);

        let faults = trace.spec.protocol.faults.iter();
        let mut remarks = faults
            .map(|fault| {
                format!(
                    "The fault {fault}: {}",
                    fault.get_documentation().unwrap_or_default()
                )
            })
            .collect_vec();
        let parting = (1..).zip(&fates).find_map(|(step, &fate)| {
            let differences = differences(&faulty, &correct, step, fate);
            let is_same = fate == Fate::Taken
                && trace.steps[step - 1].view == followed.steps[step - 1].view
                && faulty.sent(step) == correct.sent(step);
            (!is_same).then_some((step, differences))
        });
        let (first, differences) = parting.unwrap_or((fates.len() + 1, Vec::new()));
        remarks.extend(tell(trace, &followed, &fates, first));
        let is_taken = fates.get(first - 1) == Some(&Fate::Taken);
        let mut contrast = Self {
            step: if is_taken { first } else { first - 1 },
            trace: followed.clone(),
            remarks,
            differences,
            recovers_from: None,
        };
        contrast.add_recovery(protocol, &faulty, faulty_run);
        Ok(contrast)
    }

    /// If the faulty cluster is stuck and the correct one is not, goes on to the end of a recovery.
    fn add_recovery(&mut self, protocol: &Protocol, faulty: &Inspection, run: &Run<Cluster>) {
        let stuck = faulty.trace.violation.iter();
        let mut stuck = stuck.filter(|found| found.property == Property::Progress.to_string());
        let Some(stuck) = stuck.next().filter(|_| self.trace.violation.is_none()) else {
            return;
        };
        let survivors: ServerSet = stuck.blame.iter().map(|blame| blame.server).collect();
        let mut bounds = iproduct!(0..=MORE_ENTRIES, 0..=MORE_TERMS);
        let recovery = bounds.find_map(|(entries, terms)| {
            let model = protocol
                .build(widened(&self.trace.spec, entries, terms))
                .ok()?;
            recover(&model, run, survivors)
        });
        let Some((first, trace)) = recovery else {
            let words =
                "Correct Raft is not stuck here, but no calm run of this spec shows its recovery.";
            return self.remarks.push(words.to_owned());
        };
        self.remarks.push(format!(
            "Correct Raft is not stuck: in steps {first} to {}, a new entry is committed by {}.",
            trace.steps.len(),
            faulty.roster.list(survivors.iter()),
        ));
        if self.differences.is_empty() {
            self.step = first;
        }
        self.recovers_from = Some(first);
        self.trace = trace;
    }
}

/// Takes the steps of the `faulty` run as far as they can happen.
fn follow(system: &Cluster, faulty: &Run<Cluster>) -> (Run<Cluster>, Vec<Fate>) {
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

fn take(system: &Cluster, run: &mut Run<Cluster>, action: &ActionOf<Cluster>) -> Fate {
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

/// How the actor's state and messages differ after a `step`, before which the runs were the same.
fn differences(
    faulty: &Inspection,
    correct: &Inspection,
    step: usize,
    fate: Fate,
) -> Vec<Difference> {
    let actor = faulty.trace.steps[step - 1].server;
    let outcome = |run: &Inspection, is_taken: bool| {
        let steps = if is_taken { step } else { step - 1 };
        let state = run.state(steps, actor, run.trace.views_after(steps)[actor.index()]);
        let state = state
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value));
        let sent = is_taken
            .then(|| run.sent_in_words(step))
            .into_iter()
            .flatten();
        let sent = sent.map(|message| {
            (
                format!("sends to {}", message.to),
                message.fields.unwrap_or(message.summary),
            )
        });
        state.chain(sent).collect_vec()
    };
    let mut with = outcome(faulty, true);
    let mut without = outcome(correct, fate == Fate::Taken);
    let shared = with
        .extract_if(.., |row| without.contains(row))
        .collect_vec();
    without.retain(|row| !shared.contains(row));
    let value = |rows: &[(String, String)], wanted: &str| {
        let named = rows.iter().filter(|(name, _)| name == wanted);
        named.map(|(_, value)| value).join(" and ")
    };
    let names = with.iter().chain(&without).map(|(name, _)| name).unique();
    let rows = names.map(|name| Difference {
        name: format!("{}: {name}", faulty.roster.name(actor)),
        faulty: value(&with, name),
        correct: value(&without, name),
    });
    rows.filter(|row| row.faulty != row.correct).collect()
}

/// What becomes of the `first` step that differs, and of those after it.
fn tell(faulty: &Trace, correct: &Trace, fates: &[Fate], first: usize) -> Vec<String> {
    let Some(fate) = fates.get(first - 1) else {
        return vec!["Every step goes the same way without the fault.".to_owned()];
    };
    let says = |step: usize| &faulty.steps[step - 1].says;
    let how = match fate {
        Fate::Taken if *says(first) == correct.steps[first - 1].says => {
            "reads the same, but leaves another state or sends other messages"
        }
        Fate::Taken => "goes differently",
        Fate::Idle => "changes nothing in correct Raft, so this run leaves it out",
        Fate::Impossible => "is one that correct Raft does not take here",
    };
    let parting = format!("Step {first} {how}. With the fault: {}", says(first));
    let last = fates.len();
    let end = (last > first && fates[last - 1] == Fate::Impossible).then(|| {
        format!(
            "Then the faulty run's step {last} cannot happen: {}",
            says(last)
        )
    });
    [parting].into_iter().chain(end).collect()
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

/// The `faulty` run's steps and then a recovery, with the first step of that, if both fit the model's bounds.
fn recover(model: &Model, faulty: &Run<Cluster>, survivors: ServerSet) -> Option<(usize, Trace)> {
    let system = model.cluster();
    let (mut run, _) = follow(system, faulty);
    let first = run.steps.len() + 1;
    let actions = progress::recovery(system, run.world(), survivors)?;
    let mut fates = actions.iter().map(|action| take(system, &mut run, action));
    let is_whole = fates.all(|fate| fate != Fate::Impossible) && !run.is_over_budget();
    is_whole.then(|| (first, Trace::of(model.identity(), system, &run)))
}
