//! Turning files and flags into specs, or into errors that name their cause.

mod explain;
mod load;
mod suite;

use std::fmt;

pub use load::{Overrides, load};
pub use suite::{Source, find};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BadInput {
    /// A file, a file and line, or a flag.
    pub place: String,
    pub cause: String,
    /// The offending line.
    pub quote: Option<String>,
}

impl BadInput {
    pub fn new(place: impl fmt::Display, cause: impl Into<String>) -> Self {
        Self { place: place.to_string(), cause: cause.into(), quote: None }
    }
}

impl fmt::Display for BadInput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.cause)
    }
}

impl std::error::Error for BadInput {}
