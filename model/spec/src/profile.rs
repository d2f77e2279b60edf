//! The settings of the paper, of etcd and of TiKV. docs/production.md gives the source of each.

use std::collections::BTreeSet;

use crate::Protocol;
use crate::options::*;

impl Profile {
    /// The value of each key that a spec with this profile leaves out.
    pub fn defaults(self) -> Protocol {
        match self {
            Self::Paper => paper(),
            Self::Etcd => etcd(),
            Self::Tikv => tikv(),
        }
    }
}

fn paper() -> Protocol {
    Protocol {
        profile: Profile::Paper,
        appends: Appends::One,
        back_off: BackOff::One,
        stale_requests: StaleRequests::Ignore,
        pipelining: false,
        max_in_flight: 2,
        pre_vote: false,
        sticky_leader: false,
        check_quorum: false,
        transfer: false,
        membership: Membership::Joint,
        early_finish: false,
        take_effect: TakeEffect::OnAppend,
        removed_leader: RemovedLeader::StepsDown,
        snapshots: false,
        snapshot_chunks: 1,
        disk: DiskMode::Instant,
        leader_sends: LeaderSends::WhileWriting,
        step_down_when_stalled: false,
        save_commit: SaveCommit::AtOnce,
        repair: false,
        apply: Apply::Instant,
        reads: Reads::ReadIndex,
        batch_reads: false,
        lone_voter_reads: LoneVoterReads::Usual,
        forward: false,
        faults: BTreeSet::new(),
        clocks: None,
    }
}

/// etcd's Raft library, as the etcd server configures it.
fn etcd() -> Protocol {
    Protocol {
        profile: Profile::Etcd,
        appends: Appends::Any,
        back_off: BackOff::Hint,
        stale_requests: StaleRequests::Reject,
        pipelining: true,
        pre_vote: true,
        sticky_leader: true,
        check_quorum: true,
        transfer: true,
        membership: Membership::SingleServer,
        early_finish: true,
        take_effect: TakeEffect::OnApply,
        removed_leader: RemovedLeader::Stays,
        snapshots: true,
        disk: DiskMode::Queued,
        save_commit: SaveCommit::Late,
        apply: Apply::Lagging,
        reads: Reads::Follower,
        batch_reads: true,
        lone_voter_reads: LoneVoterReads::AtOnce,
        forward: true,
        ..paper()
    }
}

/// raft-rs, which is a port of etcd's library, as TiKV's raftstore drives it.
fn tikv() -> Protocol {
    Protocol {
        profile: Profile::Tikv,
        membership: Membership::Joint,
        removed_leader: RemovedLeader::StepsDown,
        reads: Reads::Lease,
        clocks: Some(Clocks::BoundedDrift),
        lone_voter_reads: LoneVoterReads::Unconfirmed,
        forward: false,
        ..etcd()
    }
}
