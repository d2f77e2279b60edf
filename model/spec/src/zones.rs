//! Which losses of a whole zone each stage of a change survives.

use raftcheck_properties::ServerSet;
use serde::{Deserialize, Serialize};

use crate::{Plan, Spec};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stage {
    /// The configuration, in words.
    pub stage: String,
    /// The zones without any one of which the rest can still elect and commit.
    pub survives: Vec<String>,
    pub needs: Vec<String>,
}

impl Spec {
    /// Empty if the spec places no server in a zone. The spec must be valid.
    pub fn zone_losses(&self) -> Vec<Stage> {
        let plan = Plan::of(self).expect("a valid spec");
        let roster = plan.roster(self);
        let zones = &self.cluster.zones;
        let stages = plan
            .stages(self.protocol.membership)
            .into_iter()
            .filter(|_| !zones.is_empty());
        let stage = |config| {
            let (survives, needs) = zones.keys().cloned().partition(|zone| {
                let left: ServerSet = roster.all()
                    - self
                        .cluster
                        .resolve("", &zones[zone])
                        .expect("a valid spec");
                roster.can_elect(&config, left) && roster.can_commit(&config, left)
            });
            Stage {
                stage: roster.config(&config),
                survives,
                needs,
            }
        };
        stages.map(stage).collect()
    }
}
