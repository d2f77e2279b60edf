//! A counterexample as a file. It carries its whole spec, so it replays anywhere.

use std::path::Path;

use bytesize::ByteSize;
use raftcheck_engine::trace::Run;
use raftcheck_properties::{Cause, Cluster, GOAL, Milestone, View};
use raftcheck_raft::Raft;
use raftcheck_raft::spec::Spec;
use raftcheck_system::{Action, ActionOf, ServerId, Step, Violation};
use serde::{Deserialize, Serialize};

use crate::files;
use crate::input::BadInput;
use crate::report::Protocol;

pub const FORMAT: u32 = 1;

const MAX_TRACE: ByteSize = ByteSize::mib(64);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trace {
    pub format: u32,
    pub protocol: Protocol,
    pub spec: Spec,
    pub violation: Option<Violation>,
    /// The milestones that the run passes, if it was sought for that.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub goal: Vec<Milestone>,
    /// Each actor before the first step: the servers, then any clients, worker and service.
    pub start: Vec<View>,
    pub steps: Vec<TraceStep>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TraceStep {
    pub says: String,
    pub server: ServerId,
    /// The input in the protocol's own terms, which is what a replay gives the handler.
    pub input: serde_json::Value,
    pub cause: Cause,
    /// The server after the step.
    pub view: View,
    /// Each message that it sent, with its recipient.
    pub sent: Vec<(ServerId, Cause)>,
}

impl Trace {
    pub fn of(raft: &Raft, run: &Run<Raft>) -> Self {
        let steps =
            run.steps.iter().enumerate().map(|(done, (Action { actor, input }, transition))| {
                let [before, after] = [run.world_after(done), &transition.world]
                    .map(|world| &*world.actors[actor.index()]);
                let change = raft.change(&Step {
                    actor: *actor,
                    input,
                    before,
                    after,
                    sent: &transition.sent,
                });
                TraceStep {
                    says: raft.judge.cluster.tell(&change),
                    server: *actor,
                    input: serde_json::to_value(input).expect("an input is plain data"),
                    cause: change.cause,
                    view: change.after,
                    sent: change.sent,
                }
            });
        Self {
            format: FORMAT,
            protocol: Protocol::current(),
            spec: raft.spec.clone(),
            violation: run.violation(raft).filter(|found| found.property != GOAL),
            goal: raft.judge.goal.clone(),
            start: run.start.actors.iter().map(|server| raft.view(server)).collect(),
            steps: steps.collect(),
        }
    }

    pub fn read(path: &Path) -> Result<Self, BadInput> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let text = files::read_text(path, MAX_TRACE)?;
        let bad = |cause: String| BadInput::new(path.display(), cause);
        let damaged =
            |error: serde_json::Error| bad(format!("it is not a trace, or it is damaged: {error}"));
        let Header { format } = serde_json::from_str(&text).map_err(damaged)?;
        if format != FORMAT {
            return Err(bad(format!(
                "it is a trace of format {format}, and this raftcheck reads format {FORMAT}"
            )));
        }
        let trace: Self = serde_json::from_str(&text).map_err(damaged)?;
        trace.spec.validate().map_err(|invalid| {
            bad(format!("its spec is not valid: {}: {}", invalid.key, invalid.cause))
        })?;
        let actors = trace.cluster().names.len();
        match trace.steps.iter().position(|step| step.server.index() >= actors) {
            Some(place) => Err(bad(format!(
                "it is damaged: step {} is of an actor that its spec lacks",
                place + 1
            ))),
            None => Ok(trace),
        }
    }

    pub fn cluster(&self) -> Cluster {
        Raft::new(self.spec.clone()).judge.cluster
    }

    pub fn write(&self, path: &Path) -> Result<(), BadInput> {
        files::write(
            path,
            &(serde_json::to_string_pretty(self).expect("a trace is plain data") + "\n"),
        )
    }

    /// The steps, up to the first that this protocol has no input for.
    pub fn actions(&self) -> Vec<ActionOf<Raft>> {
        let action = |step: &TraceStep| {
            Some(Action { actor: step.server, input: Deserialize::deserialize(&step.input).ok()? })
        };
        self.steps.iter().map_while(action).collect()
    }

    /// Each actor after `steps` steps.
    pub fn views_after(&self, steps: usize) -> Vec<&View> {
        let mut views: Vec<&View> = self.start.iter().collect();
        for step in &self.steps[..steps] {
            views[step.server.index()] = &step.view;
        }
        views
    }
}
