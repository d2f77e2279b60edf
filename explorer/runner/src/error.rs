//! The error for input that cannot be used.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BadInput {
    /// A file, a file and line, or a flag.
    pub place: String,
    pub cause: String,
    /// The offending line.
    pub quote: Option<String>,
    /// Lines that follow the cause, such as what would have been valid.
    pub details: Vec<String>,
}

impl BadInput {
    /// The lines of `cause` after the first become its details.
    pub fn at_length(place: impl fmt::Display, cause: &str) -> Self {
        let mut lines = cause.lines().map(String::from);
        let first = Self::new(place, lines.next().unwrap_or_default());
        Self {
            details: lines.collect(),
            ..first
        }
    }

    /// The place and the cause, and then each of the details on a line of its own.
    pub fn in_full(&self) -> String {
        [vec![self.to_string()], self.details.clone()]
            .concat()
            .join("\n")
    }

    pub fn new(place: impl fmt::Display, cause: impl Into<String>) -> Self {
        Self {
            place: place.to_string(),
            cause: cause.into(),
            quote: None,
            details: Vec::new(),
        }
    }
}

impl fmt::Display for BadInput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.cause)
    }
}

impl std::error::Error for BadInput {}
