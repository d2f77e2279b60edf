//! What correct Raft does in place of a run with faults: where it first differs, how far it can follow,
//! and how it recovers where the faulty cluster is stuck.

use itertools::Itertools;
use raftcheck_cluster::Cluster;
use raftcheck_engine::trace::Run;
use raftcheck_properties::{Property, ServerSet};
use serde::Serialize;
use strum::EnumMessage;

use super::following::{Fate, Following};
use super::{Inspection, recovery};
use crate::model::Protocol;
use crate::trace::Trace;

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

impl Contrast {
    pub fn of(protocol: &Protocol, trace: &Trace) -> Result<Self, String> {
        let faulty = Inspection::of(protocol, trace);
        let following = Following::of(protocol, &faulty)?;
        let Following {
            trace: followed,
            fates,
        } = &following;
        let correct = Inspection::of(protocol, followed);

        let faults = trace.spec.clone().remove_faults().into_iter();
        let mut remarks = faults
            .map(|fault| {
                format!(
                    "The fault {fault}: {}",
                    fault.get_documentation().unwrap_or_default()
                )
            })
            .collect_vec();
        let parting = following.parting(&faulty, &correct);
        let differences = parting.map(|step| differences(&faulty, &correct, step, fates[step - 1]));
        let first = parting.unwrap_or(fates.len() + 1);
        remarks.extend(tell(trace, followed, fates, first));
        let is_taken = fates.get(first - 1) == Some(&Fate::Taken);
        let mut contrast = Self {
            step: if is_taken { first } else { first - 1 },
            trace: followed.clone(),
            remarks,
            differences: differences.unwrap_or_default(),
            recovers_from: None,
        };
        contrast.add_recovery(protocol, &faulty, faulty.run()?);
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
        let recovery = recovery::find(protocol, &self.trace.spec, run, survivors);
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
