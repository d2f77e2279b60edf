//! Committed on a quorum: every election quorum includes a server that durably holds each committed
//! entry. This fails at the step that loses an entry, before any election shows the loss.

use raftcheck_system::{ServerId, Violation};

use crate::view::holds;
use crate::{Cluster, Facts, Monitor, Property};

pub fn check(cluster: &Cluster, monitor: &Monitor, facts: &[&Facts]) -> Result<(), Violation> {
    for &(index, entry) in monitor.committed.keys() {
        let lacks = |server: &ServerId| !holds(&facts[server.index()].log, index, &entry);
        let without: Vec<ServerId> = ServerId::all(facts.len()).filter(lacks).collect();
        if cluster.can_elect(&without) {
            let detail = format!(
                "The entry at index {index} ({}) is committed, but a quorum that can elect a leader lacks it: {}.",
                cluster.entry(&entry),
                cluster.list(without.iter().copied())
            );
            return Err(Property::CommittedOnQuorum
                .broken(detail, without.into_iter().map(|server| (server, Some(index)))));
        }
    }
    Ok(())
}
