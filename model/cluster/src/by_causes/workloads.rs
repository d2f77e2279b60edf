//! The sets of requests that the clients can send in one run.

use std::collections::BTreeSet;

use itertools::Itertools;
use raftcheck_properties::Request;
use raftcheck_system::ServerId;

use crate::cluster::Cluster;
use crate::outside::Client;

/// The most workloads that are worth listing.
const MAX_WORKLOADS: usize = 20_000;

pub type Workload = BTreeSet<Request>;

pub struct Workloads {
    /// Each set of requests that uses up the bounds on writes and reads.
    all: Vec<Workload>,
    /// Every request of any of them.
    pub requests: Workload,
}

impl Workloads {
    /// `None` if there are too many.
    pub fn of(cluster: &Cluster) -> Option<Self> {
        let bounds = &cluster.spec.bounds;
        let budget = (usize::from(bounds.writes), usize::from(bounds.reads));
        let size = |workload: &Workload| {
            let reads = workload
                .iter()
                .filter(|request| request.command.is_read())
                .count();
            (workload.len() - reads, reads)
        };
        let mut all = vec![Workload::new()];
        for client in
            (0..cluster.plan.clients).map(|place| ServerId::at(cluster.plan.servers + place))
        {
            let sequences =
                Client::default().sequences(cluster.surroundings(), client, MAX_WORKLOADS)?;
            let joined = all.iter().cartesian_product(&sequences);
            let joined = joined.map(|(others, own)| others.iter().chain(own).copied().collect());
            let fitting = joined
                .filter(|workload| size(workload).0 <= budget.0 && size(workload).1 <= budget.1);
            all = fitting.take(MAX_WORKLOADS + 1).collect();
            (all.len() <= MAX_WORKLOADS).then_some(())?;
        }
        let fullest = all.iter().map(Workload::len).max()?;
        all.retain(|workload| workload.len() == fullest);
        Some(Self {
            requests: all.iter().flatten().copied().collect(),
            all,
        })
    }

    /// The workloads that have all these `requests`.
    pub fn with(&self, requests: &Workload) -> impl Iterator<Item = &Workload> {
        self.all
            .iter()
            .filter(|workload| workload.is_superset(requests))
    }

    /// Whether a client can get the answer to `other` before `read` is called, and learn of the same key.
    pub fn can_precede(&self, other: Request, read: Request) -> bool {
        other.command.key() == read.command.key()
            && (other.id.client != read.id.client || other.id.number < read.id.number)
            && self.with(&[other, read].into()).next().is_some()
    }

    /// The requests that every workload with these has, or `None` if no workload has them.
    pub fn implied_by(&self, requests: &Workload) -> Option<Workload> {
        self.with(requests)
            .cloned()
            .reduce(|common, workload| &common & &workload)
    }
}
