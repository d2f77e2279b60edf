//! Who can reach whom under a lasting partition or the loss of a zone.

use itertools::Itertools;
use raftcheck_properties::ServerSet;
use raftcheck_system::ServerId;

use crate::Spec;
use crate::validate::{Invalid, require};

const KEY: &str = "failures.partition";

impl Spec {
    pub(crate) fn has_partition(&self) -> bool {
        !self.failures.partition.is_empty() || self.failures.lost_zone.is_some()
    }

    /// The servers that each server can reach, or `None` if nothing ever parts them for good.
    pub(crate) fn reach(&self) -> Result<Option<Vec<ServerSet>>, Invalid> {
        let cluster = &self.cluster;
        let all = ServerId::all(self.cluster.servers.0.len());
        let mut groups: Vec<ServerSet> = self
            .failures
            .partition
            .iter()
            .map(|names| cluster.resolve(KEY, names))
            .try_collect()?;
        if groups.is_empty() {
            groups.push(all.clone().collect());
        }
        let lost = self.lost()?;
        let reach = |id: ServerId| {
            let own = groups
                .iter()
                .filter(|group| group.contains(id))
                .fold(ServerSet::EMPTY, |own, &group| own | group);
            require(!own.is_empty(), KEY, || {
                format!(
                    "{} is in no group: give it one of its own to cut it off",
                    cluster.servers.0[id.index()]
                )
            })?;
            Ok(if lost.contains(id) {
                ServerSet::EMPTY
            } else {
                own - lost
            })
        };
        self.has_partition()
            .then(|| all.map(reach).collect())
            .transpose()
    }

    fn lost(&self) -> Result<ServerSet, Invalid> {
        let Some(lost) = &self.failures.lost_zone else {
            return Ok(ServerSet::EMPTY);
        };
        let zones = &self.cluster.zones;
        let alike = zones
            .iter()
            .filter(|(zone, _)| zone.to_lowercase() == lost.to_lowercase());
        match zones
            .get(lost)
            .or(alike.exactly_one().ok().map(|(_, names)| names))
        {
            Some(names) => self.cluster.resolve("cluster.zones", names),
            None => Err(Invalid {
                key: "failures.lost-zone".to_owned(),
                cause: format!(
                    "cluster.zones has no zone named {lost:?}. It has: [{}]",
                    zones.keys().join(", ")
                ),
            }),
        }
    }
}
