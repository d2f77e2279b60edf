//! The result of checking one spec. Every output is drawn from it.

mod expect;
mod goal;
mod incomplete;
mod never;
mod record;

use std::collections::BTreeSet;
use std::time::Duration;

use raftcheck_engine::{Abandoned, Reduction};
use raftcheck_properties::{Coverage, Property};
use raftcheck_spec::{Spec, Stage};
use serde::{Deserialize, Serialize};

pub use expect::Failure;
pub use goal::GoalResult;
pub use incomplete::{Incomplete, Reason};
pub use never::never_happened;

use crate::conform::{BrokenRule, LogSummary};
use crate::exit::Exit;
use crate::identity::Identity;
use crate::method::{Engine, Order};
use crate::review::Breach;
use crate::strength::Trial;
use crate::trace::Trace;

/// The result of checking one spec. As JSON it is a line of `--json`, and `Display` tells its story.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    /// The spec's path.
    pub spec: String,
    pub verdict: Verdict,
    /// Whether the check finished, and the spec did all that it expects.
    pub ok: bool,
    /// What kind of attention the result needs, unless it is ok or merely unfinished.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// Each expectation that was not met, other than a plain violation.
    pub unmet: Vec<String>,
    /// What else a reader should know, such as why a reduction is off.
    pub notes: Vec<String>,
    /// How many events were read, if recorded logs were judged. Then the fields about a search are blank.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub events: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log: Option<LogSummary>,
    pub states: u64,
    pub transitions: u64,
    pub depth: u64,
    pub seconds: f64,
    /// The part of `seconds` spent in audits and in the searches that they made the engine repeat.
    pub audit_seconds: f64,
    /// The most memory that any sample saw, in bytes.
    pub peak_memory: u64,
    pub collision_chance: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub violation: Option<ReportedViolation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub incomplete: Option<Incomplete>,
    /// If set, `states` counts only those that the walks could tell apart.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub simulation: Option<Simulation>,
    /// Set if a trace was replayed, and nothing was searched.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay: Option<Replay>,
    /// A property that a replayed trace breaks, although its spec does not check it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unchecked_breach: Option<Breach>,
    /// Every bound and limit in force, in words.
    pub bounds: String,
    pub resolved_spec: Spec,
    pub properties: BTreeSet<Property>,
    pub reductions: BTreeSet<Reduction>,
    pub abandoned: Vec<Abandoned>,
    pub coverage: Coverage,
    /// For a spec that holds, each important thing that happened in none of its runs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub never: Vec<String>,
    /// How the spec fares under each fault, if that was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub strength: Option<Vec<Trial>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub goals: Vec<GoalResult>,
    /// For each stage of the cluster, which losses of one zone leave a quorum.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub zones: Vec<Stage>,
    pub engine: Engine,
    pub order: Order,
    pub protocol: Identity,
    /// The counterexample. It is saved in a file of its own.
    #[serde(skip)]
    pub trace: Option<Trace>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    Holds,
    /// Recorded logs broke no rule.
    Conforms,
    Violated,
    Incomplete,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReportedViolation {
    pub property: String,
    pub detail: String,
    pub steps: usize,
    /// The first step of a counterexample that broke one of Raft's rules for single steps, if any did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<BrokenRule>,
    /// The recorded log that has the violating step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// That step's line, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    /// The path of the trace, if it could be written.
    pub trace: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Simulation {
    pub seed: u64,
    pub walks: u64,
}

/// The run of a regression trace. The gate compares it, so that a trace cannot be cut short unseen.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Replay {
    /// A digest of the trace's actions.
    pub digest: String,
    /// How many of the trace's steps this protocol could take.
    pub steps_taken: usize,
}

/// How a verdict is coloured, in the terminal and on a page alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Tone {
    Good,
    /// Nothing went wrong, but nothing was proved either.
    Plain,
    Unfinished,
    Bad,
}

/// What a check cost.
#[derive(Clone, Copy, Default)]
pub(crate) struct Usage {
    pub elapsed: Duration,
    /// When the search was told to stop.
    pub stopped_after: Option<Duration>,
    /// The most memory that any sample saw, in bytes.
    pub peak_memory: u64,
}

impl Report {
    pub fn tone(&self) -> Tone {
        match self.exit() {
            Exit::Ok if self.verdict == Verdict::Incomplete => Tone::Plain,
            Exit::Ok => Tone::Good,
            Exit::Incomplete => Tone::Unfinished,
            Exit::Failed | Exit::BadInput => Tone::Bad,
        }
    }

    /// The verdict in a few words, such as "holds" or "violated, as expected: election-safety".
    pub fn in_a_word(&self) -> String {
        match &self.violation {
            Some(found) if self.ok => format!("violated, as expected: {}", found.property),
            Some(found) => format!("violated: {}", found.property),
            None if !self.unmet.is_empty() => format!("{}, but not as expected", self.verdict),
            None if self.unchecked_breach.is_some() => {
                "breaks nothing that its spec checks".to_owned()
            }
            None if self.ended_by(Reason::Replay) => "breaks nothing".to_owned(),
            None if self.ended_by(Reason::Simulation) => {
                "incomplete, with no violation met".to_owned()
            }
            None => self.verdict.to_string(),
        }
    }

    /// The spec's path, or the line of a log that has the violation.
    pub fn place(&self) -> String {
        let files = self.log.as_ref().map_or(1, |log| log.files.len());
        match self.violation.as_ref().and_then(|found| found.line) {
            Some(line) => format!("{}:{line}", self.spec),
            None if files > 1 => format!("{} and {} more", self.spec, files - 1),
            None => self.spec.clone(),
        }
    }

    pub(crate) fn ended_by(&self, reason: Reason) -> bool {
        self.incomplete
            .as_ref()
            .is_some_and(|incomplete| incomplete.reason == reason)
    }

    pub fn ran_out_of_disk(&self) -> bool {
        self.ended_by(Reason::Disk)
    }

    /// Whether this is a simulation that only the timeout ends.
    fn is_timed_simulation(&self) -> bool {
        self.simulation.is_some() && self.resolved_spec.bounds.walks.is_none()
    }

    /// Whether the search did less than it set out to.
    fn was_stopped(&self) -> bool {
        self.verdict == Verdict::Incomplete
            && !self.ended_by(Reason::Replay)
            && !self.ended_by(Reason::Simulation)
    }

    /// Each run that the report has to show, with the field that takes the path of its file.
    pub(crate) fn traces_mut(&mut self) -> impl Iterator<Item = (&Trace, &mut Option<String>)> {
        let found = self
            .trace
            .iter()
            .zip(self.violation.iter_mut().map(|found| &mut found.trace));
        found.chain(
            self.goals
                .iter_mut()
                .filter_map(|goal| Some((goal.run.as_ref()?, &mut goal.trace))),
        )
    }
}
