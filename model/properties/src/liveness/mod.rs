//! The properties that rest on an assumption about time. `progress` needs a search of its own, and so
//! lives with the protocol.

pub mod split_votes;
pub mod stability;
