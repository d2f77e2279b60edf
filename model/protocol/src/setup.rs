//! What every server of a cluster is set up with: its rules, its options and its members.

use std::sync::Arc;

use raftcheck_properties::Config;
use raftcheck_spec::{
    Appends, Apply, BackOff, DiskMode, LeaderSends, LoneVoterReads, Membership, Plan, Reads,
    RemovedLeader, SaveCommit, Spec, StaleRequests, TakeEffect,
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
    pub pipelining: bool,
    pub max_in_flight: u8,
    pub pre_vote: bool,
    pub sticky_leader: bool,
    pub check_quorum: bool,
    pub transfer: bool,
    pub membership: Membership,
    pub early_finish: bool,
    pub take_effect: TakeEffect,
    pub removed_leader: RemovedLeader,
    pub snapshot_chunks: u8,
    /// How many votes elect a leader, if not a majority.
    pub election_quorum: Option<u8>,
    /// How many copies commit an entry, if not a majority.
    pub commit_quorum: Option<u8>,
    pub disk: DiskMode,
    /// How many writes a queued disk holds.
    pub queue_length: u8,
    pub leader_sends: LeaderSends,
    pub step_down_when_stalled: bool,
    /// `None` if nothing depends on the commit index being kept.
    pub save_commit: Option<SaveCommit>,
    pub repair: bool,
    pub apply: Apply,
    pub reads: Reads,
    /// Whether a leader asks for leases.
    pub takes_leases: bool,
    pub batch_reads: bool,
    pub lone_voter_reads: LoneVoterReads,
    pub forward: bool,
    /// Whether a forced shrink gives the survivors a new cluster id.
    pub new_cluster_id: bool,
}

impl Options {
    /// Whether a voter may ignore a candidate for the sake of a leader that it has heard from.
    pub fn voters_stand_by_leader(&self) -> bool {
        self.sticky_leader || self.reads == Reads::Lease
    }

    /// Whether a server refuses pre-votes while it believes that there is a leader.
    pub fn pre_voters_stand_by_leader(&self) -> bool {
        self.sticky_leader || self.pre_vote && self.check_quorum
    }
}

impl Raft {
    /// Correct Raft, with the options of a `spec` that has passed [`Spec::validate`].
    pub fn new(spec: &Spec) -> Self {
        let plan = Plan::of(spec).expect("a valid spec");
        let protocol = &spec.protocol;
        let shrink = spec.failures.forced_shrink.as_ref();
        let needs_commit =
            protocol.take_effect == TakeEffect::OnApply && !spec.cluster.changes.is_empty();
        let options = Options {
            appends: protocol.appends,
            back_off: protocol.back_off,
            stale_requests: protocol.stale_requests,
            tell_commit: spec.bounds.tell_commit,
            pipelining: protocol.pipelining,
            max_in_flight: protocol.max_in_flight,
            pre_vote: protocol.pre_vote,
            check_quorum: protocol.check_quorum,
            sticky_leader: protocol.sticky_leader,
            transfer: protocol.transfer,
            membership: protocol.membership,
            early_finish: protocol.early_finish,
            take_effect: protocol.take_effect,
            removed_leader: protocol.removed_leader,
            snapshot_chunks: protocol.snapshot_chunks,
            election_quorum: spec.cluster.election_quorum,
            commit_quorum: spec.cluster.commit_quorum,
            disk: protocol.disk,
            queue_length: spec.bounds.unflushed,
            leader_sends: protocol.leader_sends,
            step_down_when_stalled: protocol.step_down_when_stalled,
            save_commit: needs_commit.then_some(protocol.save_commit),
            repair: protocol.repair,
            apply: protocol.apply,
            reads: protocol.reads,
            takes_leases: spec.takes_leases(),
            batch_reads: protocol.batch_reads,
            lone_voter_reads: protocol.lone_voter_reads,
            forward: protocol.forward,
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
