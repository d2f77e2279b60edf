//! The safety rules by name, so that a fault or a variant can replace one and leave the rest.

use std::collections::BTreeSet;

use raftcheck_properties::{
    Config, Index, LeaseId, RequestId, ServerSet, Snapshot, StateMachine, state_machine,
};
use raftcheck_system::ServerId;

use crate::{Append, Body, ChunkId, Disk, Log, Message, Position, Progress, Raft, Server, Tally};
use crate::{bad_disk, check_quorum, chunks, pipeline, read_batch, repair, saved_commit, witness};
use crate::{commit, disk, election, identity, lease, membership, read, replication, snapshot};

macro_rules! rules {
    ($($file:ident::$rule:ident: $type:ty,)*) => {
        /// The safety rules. Each is the function of the same name, which explains why it must hold.
        #[derive(Clone, Copy, Debug)]
        pub struct Rules {
            $(pub $rule: $type,)*
        }

        impl Rules {
            pub const CORRECT: Self = Self { $($rule: $file::$rule,)* };

            /// The names of the rules that differ from those of `other`, which it was copied from.
            pub fn replaced_since(&self, other: &Self) -> Vec<&'static str> {
                let rules = [$((stringify!($rule), self.$rule as usize != other.$rule as usize),)*];
                rules.into_iter().filter_map(|(name, differs)| differs.then_some(name)).collect()
            }
        }
    };
}

rules! {
    election::is_stale: fn(&Server, &Message) -> bool,
    election::vote_is_free: fn(&Server, ServerId) -> bool,
    election::is_up_to_date: fn(&Server, Position) -> bool,
    election::count_vote: fn(&mut Tally, ServerId),
    election::elects: fn(&Raft, &Config, &Tally) -> bool,
    replication::follows_on: fn(&Log, Position) -> bool,
    replication::store_entries: fn(&mut Log, &Append),
    replication::acknowledged: fn(&Server, &Append) -> Index,
    commit::commits: fn(&Raft, &Config, ServerSet) -> bool,
    commit::own_copy: fn(&Server, Index) -> Index,
    commit::commits_by_count: fn(&Server, Position) -> bool,
    commit::commit_learned: fn(&Server, &Append) -> Index,
    disk::durable: fn(&Server) -> Disk,
    disk::waits_for_disk: fn(&Body) -> bool,
    membership::is_quorum: fn(&Config, Option<u8>, &Tally) -> bool,
    membership::first_stage: fn(&Config, Config) -> Config,
    membership::last_change_is_over: fn(Index, Index) -> bool,
    membership::may_change_one_server: fn(&Server) -> bool,
    membership::config_in_force: fn(&Raft, &Server) -> Config,
    membership::has_applied_changes: fn(&Raft, &Server) -> bool,
    membership::may_promote: fn(&Server, ServerId) -> bool,
    identity::may_be_forced: fn(&Raft, &Server) -> bool,
    identity::generation: fn(&Server) -> u8,
    snapshot::snapshot_at: fn(&Raft, &Server, Position) -> Snapshot,
    snapshot::install_snapshot: fn(&mut Server, Snapshot),
    state_machine::apply: StateMachine,
    read::may_give_read_index: fn(&Server) -> bool,
    read::confirms: fn(&Raft, &Config, ServerSet) -> bool,
    read::has_reached: fn(&Server, Index) -> bool,
    lease::promises_after_restart: fn(&Server) -> BTreeSet<LeaseId>,
    lease::trusts_lease: fn(&Server) -> bool,
    pipeline::heartbeat_commit: fn(Index, Progress) -> Index,
    pipeline::probes_when_full: fn() -> bool,
    check_quorum::is_in_touch: fn(&Raft, &Config, ServerSet) -> bool,
    read_batch::note_arrival: fn(&mut Vec<RequestId>, RequestId),
    read_batch::round_covers: fn(&[RequestId], RequestId, RequestId) -> bool,
    saved_commit::commit_to_save: fn(Index) -> Index,
    saved_commit::commit_before_entries: fn(Index, Index) -> Index,
    witness::may_lead: fn(&Raft, ServerId) -> bool,
    witness::may_serve_reads: fn(&Raft, ServerId) -> bool,
    chunks::continues: fn(&[ChunkId], ChunkId) -> bool,
    repair::is_repaired: fn(&Server, Position) -> bool,
    bad_disk::after_torn_write: fn(&Disk, &Disk) -> Disk,
}
