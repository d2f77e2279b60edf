//! A run as a file. It carries its whole spec, so it replays anywhere, and what each step looked
//! like, so it can be read without being replayed.

use std::path::Path;

use bytesize::ByteSize;
use raftcheck_cluster::{Cluster, Goal};
use raftcheck_engine::trace::Run;
use raftcheck_properties::{Cause, Change, GOAL, Index, Observed, Property, UNDECIDED, View};
use raftcheck_spec::{Plan, Spec};
use raftcheck_system::{
    ActionOf, PANIC, ServerId, Step, StepStatus, Term, Transition, Violation, World, numbering,
};
use serde::{Deserialize, Serialize};

use crate::BadInput;
use crate::escape::inert;
use crate::files::{self, FORMAT};
use crate::identity::Identity;

pub const ENDING: &str = ".trace.json";

const MAX_TRACE: ByteSize = ByteSize::mib(64);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trace {
    pub format: u32,
    pub protocol: Identity,
    pub spec: Spec,
    pub violation: Option<Violation>,
    /// What the run reaches, if it was sought for that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub goal: Option<Goal>,
    /// Each actor before the first step: the servers, then any clients, worker and service.
    pub start: Vec<View>,
    pub steps: Vec<TraceStep>,
    /// The step, from 1, from which on the run can repeat for ever in ever higher terms.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub loops_from: Option<usize>,
    /// Set if the steps are from a recorded log. Then they cannot be replayed, and of the `spec` only the
    /// number of servers means anything.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recording: Option<Recording>,
}

/// What a trace needs in order to show some steps of a recorded log. A view's configuration has only the
/// servers that the trace shows, and an entry of term 0 is one whose term is unknown.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recording {
    /// The whole log, in words.
    pub source: String,
    /// The servers' own names.
    pub names: Vec<String>,
    /// The file and line of each step.
    pub places: Vec<String>,
    /// The step, from 1, that broke a rule.
    pub broken_at: Option<usize>,
    /// How many steps of the story are left out, since their servers do not fit.
    pub left_out: usize,
    /// The log's own index for each of the trace's, from 1.
    pub indexes: Vec<u64>,
    /// The log's own term for each of the trace's, from 1. Empty if they are the same.
    pub terms: Vec<u64>,
}

/// An input for one actor, in the protocol's own terms. It is all that a replay needs of a step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedAction {
    pub server: ServerId,
    pub input: serde_json::Value,
}

impl SavedAction {
    /// A short name, which tells the action from the others that can happen in the same state.
    pub fn id(&self) -> String {
        let mut id = files::digest(format!("{} {}", self.server.0, self.input));
        id.truncate(8);
        id
    }

    pub(crate) fn of(action: &ActionOf<Cluster>) -> Self {
        Self {
            server: action.actor,
            input: Cluster::write_input(&action.input),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TraceStep {
    pub says: String,
    pub server: ServerId,
    pub input: serde_json::Value,
    pub cause: Cause,
    /// The actor after the step.
    pub view: View,
    /// Each message that it sent, with its recipient.
    pub sent: Vec<(ServerId, Cause)>,
}

/// What stands at place `number`, from 1, in a recording's `own` numbers.
fn own_number(own: Option<&[u64]>, number: u16) -> u64 {
    let listed = own.and_then(|own| own.get(usize::from(number).checked_sub(1)?));
    listed.copied().unwrap_or(number.into())
}

/// What `action` did to `world`.
pub(crate) fn change(
    system: &Cluster,
    world: &World<Cluster>,
    action: &ActionOf<Cluster>,
    step: &Transition<Cluster>,
) -> Change {
    let [before, after] = [world, &step.world].map(|world| &*world.actors[action.actor.index()]);
    system.change(&Step {
        actor: action.actor,
        input: &action.input,
        before,
        after,
        sent: &step.sent,
    })
}

/// The sentence that tells of a `step`, which made this `change`.
pub(crate) fn tell(system: &Cluster, change: &Change, step: &Transition<Cluster>) -> String {
    let roster = &system.judge.roster;
    match &step.status {
        StepStatus::Violated(violation) if violation.property == PANIC => {
            format!(
                "{} panics on {}.",
                roster.name(change.server),
                roster.describe_cause(&change.cause)
            )
        }
        _ => roster.tell(change),
    }
}

impl Trace {
    pub(crate) fn of(protocol: &Identity, system: &Cluster, run: &Run<Cluster>) -> Self {
        let steps = run.steps.iter().enumerate().map(|(done, (action, step))| {
            let change = change(system, run.world_after(done), action, step);
            let SavedAction { server, input } = SavedAction::of(action);
            TraceStep {
                says: tell(system, &change, step),
                server,
                input,
                cause: change.cause,
                view: change.after,
                sent: change.sent,
            }
        });
        let violation = run
            .violation(system)
            .filter(|found| ![GOAL, UNDECIDED].contains(&&*found.property));
        let may_loop = violation
            .as_ref()
            .is_some_and(|found| found.property == Property::SplitVotesEnd.to_string());
        Self {
            loops_from: may_loop
                .then(|| run.before_loop(system))
                .flatten()
                .map(|before| before + 1),
            format: FORMAT,
            protocol: protocol.clone(),
            spec: system.spec.clone(),
            violation,
            goal: None,
            recording: None,
            start: run
                .start
                .actors
                .iter()
                .map(|state| system.view(state))
                .collect(),
            steps: steps.collect(),
        }
    }

    pub fn read(path: &Path) -> Result<Self, BadInput> {
        Self::parse(
            &path.display().to_string(),
            &files::read_text(path, MAX_TRACE)?,
        )
    }

    /// The trace in the `text` of the file of this `name`.
    pub fn parse(name: &str, text: &str) -> Result<Self, BadInput> {
        let trace: Self = files::parse_json(name, "trace", text)?;
        trace
            .validate()
            .map_err(|cause| BadInput::new(name, cause))?;
        Ok(trace)
    }

    /// Whether it can be shown as it is.
    pub fn validate(&self) -> Result<(), String> {
        self.spec
            .validate()
            .map_err(|invalid| format!("its spec is not valid: {invalid}"))?;
        let actors = self.roster().names.len();
        let fits = |view: &View| {
            [&view.log, view.durable_log()]
                .iter()
                .all(|log| log.compacted().count() + log.entries.len() < 128)
        };
        let is_damaged = |step: &TraceStep| {
            let mut named = step
                .sent
                .iter()
                .map(|(to, _)| *to)
                .chain(step.cause.from)
                .chain([step.server]);
            named.any(|actor| actor.index() >= actors) || !fits(&step.view)
        };
        match self.steps.iter().position(is_damaged) {
            Some(place) => Err(format!(
                "it is damaged: step {} does not fit its spec",
                place + 1
            )),
            None if self.start.len() != actors || !self.start.iter().all(fits) => {
                Err("it is damaged: its start does not fit its spec".to_owned())
            }
            None => Ok(()),
        }
    }

    pub fn roster(&self) -> raftcheck_properties::Roster {
        let mut roster = Plan::of(&self.spec)
            .expect("a valid spec")
            .roster(&self.spec);
        let own_names = self.recording.iter().flat_map(|recording| &recording.names);
        for (name, own) in roster.names.iter_mut().zip(own_names) {
            *name = inert(own);
        }
        roster
    }

    /// What the run is of, in words.
    pub fn bounds(&self) -> String {
        let recording = self.recording.as_ref();
        recording.map_or_else(|| self.spec.in_words(), |log| log.source.clone())
    }

    /// The number by which a reader knows an `index` of this trace.
    pub fn index_number(&self, index: Index) -> u64 {
        let own = self.recording.as_ref().map(|log| &log.indexes[..]);
        own_number(own, index.0.into())
    }

    /// The number by which a reader knows a `term` of this trace.
    pub fn term_number(&self, term: Term) -> u64 {
        let own = self.recording.as_ref().map(|log| &log.terms[..]);
        own_number(own, numbering::number(term))
    }

    pub fn require_replayable(&self) -> Result<(), String> {
        match self.recording {
            Some(_) => Err("it has steps of a recorded log, which no model can take: open it with `raftcheck explore`, or give the log to `raftcheck conform`".to_owned()),
            None => Ok(()),
        }
    }

    pub fn moves(&self) -> Vec<SavedAction> {
        self.steps
            .iter()
            .map(|step| SavedAction {
                server: step.server,
                input: step.input.clone(),
            })
            .collect()
    }

    /// Each actor after `steps` steps.
    pub fn views_after(&self, steps: usize) -> Vec<&View> {
        let mut views: Vec<&View> = self.start.iter().collect();
        for step in &self.steps[..steps] {
            views[step.server.index()] = &step.view;
        }
        views
    }

    /// The first step, from 1, at which a replay of this trace went another way, and how.
    pub fn parts_from(&self, replayed: &Self) -> Option<(usize, String)> {
        let same = self
            .steps
            .iter()
            .zip(&replayed.steps)
            .take_while(|(a, b)| b.view.agrees_with(&a.view) && a.sent == b.sent)
            .count();
        let how = match replayed.steps.get(same) {
            Some(_) => "now goes differently",
            None if replayed.violation.is_some() => "is no longer reached",
            None => "can no longer happen",
        };
        self.steps.get(same).map(|step| {
            (
                same + 1,
                format!("Step {} {how}. It was: {}", same + 1, step.says),
            )
        })
    }
}
