//! One spec's cluster, and all that can be done with it: playing its script, replaying a run, and
//! searching.

mod protocol;
mod search;

use std::sync::Arc;

use raftcheck_cluster::Cluster;
use raftcheck_engine::trace::Run;
use raftcheck_spec::{Invalid, Spec};
use raftcheck_system::ActionOf;

pub use self::protocol::{Adapters, Protocol};
pub use self::search::{SearchEnd, Searched};
pub use crate::identity::Identity;
use crate::script::{self, Choice};
use crate::trace::{SavedAction, Trace};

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

    /// The steps of the spec's script, and then those by which its partition falls.
    pub fn opening(&self) -> Result<Vec<SavedAction>, Invalid> {
        let played = script::play(&self.cluster);
        match self.failure() {
            Some(cause) => Err(Invalid {
                key: "adapter.command".to_owned(),
                cause,
            }),
            None => Ok(played?.actions().map(SavedAction::of).collect()),
        }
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
