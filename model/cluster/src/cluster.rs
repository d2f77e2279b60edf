//! Putting a cluster together from a spec and its replicas.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use itertools::Itertools;
use raftcheck_properties::{Budgets, Judge, Recoveries};
use raftcheck_spec::{Invalid, Plan, Spec};
use raftcheck_system::{ServerId, Shown, catch_panic};

use crate::erased::{AnyReplica, DynReplica};
use crate::node::ServerNode;
use crate::replica::{Closing, Replica};

/// The servers, clients, worker and service that a spec describes.
#[derive(Clone)]
pub struct Cluster {
    pub spec: Spec,
    pub plan: Plan,
    pub judge: Judge,
    pub(crate) replicas: Vec<AnyReplica>,
    /// For each server, the place in `replicas` of the one that it runs.
    pub(crate) assignment: Vec<u8>,
    /// In a rolling upgrade, the place in `replicas` where those of the new release begin.
    pub(crate) first_upgraded: Option<u8>,
    /// Whether the old release compacts its log, and whether the new one does.
    pub(crate) compacts: [bool; 2],
    /// What a new server shows as its own state.
    pub(crate) own: Shown,
    pub(crate) recoveries: Recoveries,
    pub(crate) has_outgrown: Arc<AtomicBool>,
}

impl Cluster {
    /// A cluster in which every server runs `replica`. The `spec` must have passed [`Spec::validate`].
    pub fn new(spec: Spec, replica: impl Replica) -> Self {
        Self::of(spec, replica).expect("the spec suits the replica")
    }

    /// As [`Self::new`], but it fails if an expression reads what the `replica` does not show.
    pub fn of(spec: Spec, replica: impl Replica) -> Result<Self, Invalid> {
        Self::mixed(spec, vec![AnyReplica::new(replica)], |_| 0)
    }

    /// A cluster in which each server runs the one of the `replicas` that `choose` picks for it. The
    /// properties take the first one's state machine for the application.
    pub fn mixed(
        spec: Spec,
        replicas: Vec<AnyReplica>,
        choose: impl Fn(ServerId) -> u8,
    ) -> Result<Self, Invalid> {
        let plan = Plan::of(&spec)?;
        let assignment = ServerId::all(plan.servers).map(choose).collect_vec();
        let invalid = |cause: &str| Invalid {
            key: "cluster".to_owned(),
            cause: cause.to_owned(),
        };
        if assignment
            .iter()
            .any(|&place| usize::from(place) >= replicas.len())
        {
            return Err(invalid("a server is to run a replica that was not given"));
        }
        if !replicas
            .iter()
            .map(|replica| replica.0.message_type())
            .all_equal()
        {
            return Err(invalid("its replicas must have the same type of message"));
        }
        let bounds = &spec.bounds;
        let mut roster = plan.roster(&spec);
        roster.apply = replicas[0].0.state_machine();
        replicas[0].0.adjust(&mut roster);
        let mut own = Shown::Nothing;
        for (id, &place) in ServerId::all(plan.servers).zip(&assignment) {
            let replica = &replicas[usize::from(place)].0;
            let first = catch_panic(|| replica.view(&replica.start(id))).unwrap_or_default();
            roster.bootstrapped = roster.bootstrapped.max(first.log.last_index());
            own = first.own;
        }
        let compiled = spec.compile(Some(&own))?;
        let judge = Judge {
            roster,
            properties: spec.checked_properties(),
            budgets: Budgets {
                candidates: bounds.candidates,
                wipes: bounds.wipes,
                lost_tails: bounds.lost_tails,
                writes: bounds.writes,
                reads: bounds.reads,
            },
            goal: Vec::new(),
            invariants: compiled.invariants,
            transitions: compiled.transitions,
            sought: None,
        };
        let new = spec.upgraded()?;
        Ok(Self {
            first_upgraded: None,
            compacts: [
                spec.protocol.snapshots,
                new.is_some_and(|new| new.protocol.snapshots),
            ],
            own,
            spec,
            plan,
            judge,
            replicas,
            assignment,
            recoveries: Recoveries::default(),
            has_outgrown: Arc::default(),
        })
    }

    pub(crate) fn replica_of(&self, server: &ServerNode) -> &dyn DynReplica {
        &*self.replicas[usize::from(server.replica)].0
    }

    /// Whether a run has ended because a server took its log past the bound on entries by itself.
    pub fn has_outgrown_entries(&self) -> bool {
        self.has_outgrown.load(Relaxed)
    }

    /// Why nothing that the cluster has answered can be trusted, if a replica's process has failed.
    pub fn failure(&self) -> Option<String> {
        self.replicas.iter().find_map(|replica| replica.0.failure())
    }

    /// Why a search that was stopped could never have ended, if a server's state grows without bound.
    pub fn growth(&self) -> Option<String> {
        self.replicas.iter().find_map(|replica| replica.0.growth())
    }

    pub(crate) fn has_replica(&self, closing: Closing) -> bool {
        (self.replicas.iter()).any(|replica| replica.0.closing() == closing)
    }

    /// Tests what a search that found no violation has taken on trust, and says what that is. A test
    /// that fails is a [`Self::failure`].
    pub fn test_assumptions(&self, is_stopped: &dyn Fn() -> bool) -> Option<String> {
        let assumptions = self
            .replicas
            .iter()
            .filter_map(|replica| replica.0.test_assumptions(is_stopped));
        assumptions
            .dedup()
            .reduce(|all, next| format!("{all} {next}"))
    }

    /// If a replica answers from a memory of earlier steps, a copy of the cluster that takes each step
    /// of a run for real.
    pub fn without_memory(&self) -> Option<Self> {
        let fresh = self
            .replicas
            .iter()
            .map(|replica| replica.0.without_memory())
            .collect_vec();
        fresh.iter().any(Option::is_some).then(|| {
            let either =
                |(fresh, old): (Option<_>, &AnyReplica)| fresh.unwrap_or_else(|| old.clone());
            let replicas = fresh.into_iter().zip(&self.replicas).map(either).collect();
            Self {
                replicas,
                ..self.clone()
            }
        })
    }
}
