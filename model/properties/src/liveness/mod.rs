//! The properties of steps that rest on an assumption about time.

pub mod split_votes;
pub mod stability;
