//! One spec's cluster, and all that can be done with it: playing its script, replaying a run, and
//! searching.

mod protocol;
mod search;

use std::sync::Arc;

use raftcheck_cluster::Cluster;
use raftcheck_engine::trace::Run;
use raftcheck_properties::Milestone;
use raftcheck_spec::{Invalid, Spec};
use raftcheck_system::ActionOf;

pub use self::protocol::{Adapters, Protocol};
pub use self::search::{SearchEnd, Searched};
pub use crate::identity::Identity;
use crate::script::{self, Choice};
use crate::trace::{SavedAction, Trace};
pub use raftcheck_adapter::Linked;

/// A cluster, and the name of the protocol that it runs.
#[derive(Clone)]
pub struct Model {
    identity: Identity,
    cluster: Arc<Cluster>,
}

impl Model {
    pub fn new(identity: Identity, cluster: Cluster) -> Self {
        Self {
            identity,
            cluster: Arc::new(cluster),
        }
    }

    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    pub fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    pub fn spec(&self) -> &Spec {
        &self.cluster.spec
    }

    /// If set, the model's adapter has failed, and nothing that it has said can be used.
    pub fn failure(&self) -> Option<String> {
        self.cluster.failure()
    }

    /// A copy that is judged differently.
    pub fn edited(&self, edit: impl FnOnce(&mut Cluster)) -> Self {
        let mut cluster = self.cluster().clone();
        edit(&mut cluster);
        Self::new(self.identity.clone(), cluster)
    }

    /// A copy that no property ends early, since a run to a goal may go on past a violation.
    pub fn unjudged(&self) -> Self {
        self.edited(|cluster| cluster.judge.properties.clear())
    }

    /// The steps of the spec's script, and then those by which its partition falls.
    pub fn opening(&self) -> Result<Vec<SavedAction>, Invalid> {
        let played = script::play(&self.cluster);
        match self.failure() {
            Some(cause) => Err(Invalid {
                key: "adapter.command".to_owned(),
                cause,
            }),
            None => Ok(played?.0.actions().map(SavedAction::of).collect()),
        }
    }

    /// Where the run differs from a script that may differ, in words.
    pub fn script_difference(&self) -> Option<String> {
        let may_differ = self.spec().expect.script_may_differ;
        may_differ.then(|| script::play(&self.cluster).ok()?.1)?
    }

    /// Takes the `steps` until one cannot happen or breaks a property. An adapter takes each for real.
    pub fn replay(&self, steps: &[SavedAction]) -> Trace {
        let fresh = self.cluster.without_memory();
        let cluster = fresh.as_ref().unwrap_or(&self.cluster);
        Trace::of(
            &self.identity,
            cluster,
            &Run::replay(cluster, &self.actions(steps)),
        )
    }

    /// How many of the `steps` come before one with an input that this protocol does not have.
    pub fn knows(&self, steps: &[SavedAction]) -> usize {
        self.actions(steps).len()
    }

    /// What can happen after the `steps`.
    pub fn choices(&self, steps: &[SavedAction]) -> Vec<Choice> {
        let choices = script::choices(&self.cluster, &self.run(steps));
        choices.into_iter().map(|(choice, _)| choice).collect()
    }

    /// The `steps`, and then the step that each of the `ids` names. It fails with the number of the
    /// first that cannot happen.
    pub fn extended(
        &self,
        steps: &[SavedAction],
        ids: &[String],
    ) -> Result<Vec<SavedAction>, usize> {
        let model = self.unjudged();
        let cluster = model.cluster();
        let mut run = model.run(steps);
        if run.steps.len() < steps.len() {
            return Err(run.steps.len() + 1);
        }
        for id in ids {
            let mut offered = run.world().actions(cluster).into_iter();
            let named = offered.find(|action| SavedAction::of(action).id() == *id);
            if !named.is_some_and(|action| run.take(cluster, &action)) {
                return Err(run.steps.len() + 1);
            }
        }
        Ok(run.actions().map(SavedAction::of).collect())
    }

    /// The numbers, from 1, of those of the `steps` that reach the `milestone`.
    pub fn steps_reaching(&self, steps: &[SavedAction], milestone: Milestone) -> Vec<usize> {
        let run = self.unjudged().run(steps);
        let reaching = (1..).zip(&run.steps);
        let reaching = reaching.filter(|(_, (_, step))| step.coverage & milestone.mark() != 0);
        reaching.map(|(number, _)| number).collect()
    }

    /// The `steps` as lines of a script.
    pub fn script(&self, steps: &[SavedAction]) -> Vec<String> {
        script::write(&self.cluster, &self.actions(steps))
    }

    /// Whether a search can start after the `steps`, which it cannot past a budget.
    pub fn is_within_bounds(&self, steps: &[SavedAction]) -> bool {
        !self.run(steps).is_over_budget()
    }

    /// The `steps`, up to the first that this protocol has no input for.
    fn actions(&self, steps: &[SavedAction]) -> Vec<ActionOf<Cluster>> {
        steps
            .iter()
            .map_while(|step| self.cluster.read_action(step.server, &step.input))
            .collect()
    }

    pub(crate) fn run(&self, steps: &[SavedAction]) -> Run<Cluster> {
        Run::replay(self.cluster(), &self.actions(steps))
    }
}
