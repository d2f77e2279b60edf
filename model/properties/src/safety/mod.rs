//! One file for each safety property.

pub mod at_most_once;
pub mod committed_on_quorum;
pub mod committed_reads;
pub mod election_safety;
pub mod forced_shrink;
pub mod invariants;
pub mod leader_append_only;
pub mod leader_completeness;
pub mod linearizability;
pub mod log_matching;
pub mod minority;
pub mod monotonicity;
pub mod one_change_at_a_time;
pub mod only_voters_count;
pub mod snapshot_integrity;
pub mod state_machine_safety;
pub mod transitions;
pub mod validity;
