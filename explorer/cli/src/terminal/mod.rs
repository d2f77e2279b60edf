//! What the terminal shows.

mod meter;

use std::io::Write;

use raftcheck_runner::BadInput;
use raftcheck_runner::escape::{count, inert};
use raftcheck_runner::exit::Exit;
use raftcheck_runner::text::BAD;

pub use meter::Meter;

/// Prints to stdout. A reader that has gone away is no reason to fail the check.
pub fn say(text: &str) {
    let _ = writeln!(anstream::stdout(), "{text}");
}

pub fn warn(text: &str) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub fn complain(error: &BadInput) -> Exit {
    let quote =
        error.quote.as_deref().map(|line| format!("\n  | {}", inert(line))).unwrap_or_default();
    let details: String = error.details.iter().map(|line| format!("\n{}", inert(line))).collect();
    warn(&format!("{BAD}error{BAD:#}: {}{details}{quote}", inert(&error.to_string())));
    Exit::BadInput
}
