//! The properties that rest on an assumption about time.

pub mod progress;
pub mod split_votes;
pub mod stability;
