//! What every server of a cluster is set up with: its rules, its options and its members.

use std::sync::Arc;

use raftcheck_properties::Config;
use raftcheck_spec::{
    Appends, Apply, BackOff, DiskMode, Membership, Plan, Reads, Spec, StaleRequests, TakeEffect,
};

use crate::Rules;

/// Raft, as one cluster runs it. It is the same for every server, and never changes.
#[derive(Clone, Debug)]
pub struct Raft {
    pub rules: Rules,
    pub options: Options,
    /// The first configuration, and the changes that a leader may begin.
    pub plan: Arc<Plan>,
    /// The configuration that an operator forces on the survivors.
    pub forced_config: Config,
}

/// The choices among ways that Raft allows. docs/model.md explains each.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub appends: Appends,
    pub back_off: BackOff,
    pub stale_requests: StaleRequests,
    /// Whether a leader tells its followers the commit index.
    pub tell_commit: bool,
    pub pre_vote: bool,
    pub sticky_leader: bool,
    pub transfer: bool,
    pub membership: Membership,
    pub early_finish: bool,
    pub take_effect: TakeEffect,
    /// How many votes elect a leader, if not a majority.
    pub election_quorum: Option<u8>,
    /// How many copies commit an entry, if not a majority.
    pub commit_quorum: Option<u8>,
    pub disk: DiskMode,
    /// How many writes a queued disk holds.
    pub queue_length: u8,
    pub apply: Apply,
    pub reads: Reads,
    /// Whether a forced shrink gives the survivors a new cluster id.
    pub new_cluster_id: bool,
}

impl Options {
    /// Whether a voter may ignore a candidate for the sake of a leader that it has heard from.
    pub fn voters_stand_by_leader(&self) -> bool {
        self.sticky_leader || self.reads == Reads::Lease
    }
}

impl Raft {
    /// Correct Raft, with the options of a `spec` that has passed [`Spec::validate`].
    pub fn new(spec: &Spec) -> Self {
        let plan = Plan::of(spec).expect("a valid spec");
        let protocol = &spec.protocol;
        let shrink = spec.failures.forced_shrink.as_ref();
        let options = Options {
            appends: protocol.appends,
            back_off: protocol.back_off,
            stale_requests: protocol.stale_requests,
            tell_commit: spec.bounds.tell_commit,
            pre_vote: protocol.pre_vote,
            sticky_leader: protocol.sticky_leader,
            transfer: protocol.transfer,
            membership: protocol.membership,
            early_finish: protocol.early_finish,
            take_effect: protocol.take_effect,
            election_quorum: spec.cluster.election_quorum,
            commit_quorum: spec.cluster.commit_quorum,
            disk: protocol.disk,
            queue_length: spec.bounds.unflushed,
            apply: protocol.apply,
            reads: protocol.reads,
            new_cluster_id: shrink.is_some_and(|shrink| shrink.new_cluster_id),
        };
        let forced_config = Config::of(plan.survivors);
        Self {
            rules: Rules::CORRECT,
            options,
            plan: Arc::new(plan),
            forced_config,
        }
    }
}
