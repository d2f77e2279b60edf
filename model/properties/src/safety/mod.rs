//! One file for each safety property.

pub mod committed_on_quorum;
pub mod election_safety;
pub mod leader_append_only;
pub mod leader_completeness;
pub mod log_matching;
pub mod monotonicity;
pub mod state_machine_safety;
