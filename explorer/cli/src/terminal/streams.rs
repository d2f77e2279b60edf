//! Writing to stdout and stderr.

use std::io::{self, ErrorKind, Write};
use std::sync::OnceLock;

use raftcheck_runner::BadInput;
use raftcheck_runner::escape::inert;
use raftcheck_runner::text::BAD;

/// The first failure to write to stdout.
static STDOUT_FAILURE: OnceLock<io::Error> = OnceLock::new();

/// Prints a line to stdout. If that fails, the command goes on to write its reports, and then fails.
pub fn say(text: &str) {
    let mut stdout = anstream::stdout();
    note_write(writeln!(stdout, "{text}").and_then(|()| stdout.flush()));
}

/// Remembers a failed write to stdout. A reader that has gone away, as `head` does, is no failure.
pub fn note_write(result: io::Result<()>) {
    if let Err(error) = result
        && error.kind() != ErrorKind::BrokenPipe
    {
        STDOUT_FAILURE.get_or_init(|| error);
    }
}

/// Fails if any output was lost.
pub fn require_all_written() -> Result<(), BadInput> {
    match STDOUT_FAILURE.get() {
        Some(error) => Err(BadInput::new(
            "stdout",
            format!("cannot write to it: {error}"),
        )),
        None => Ok(()),
    }
}

/// Prints a line to stderr.
pub fn warn(text: &str) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub fn complain(error: &BadInput) {
    let quote = error
        .quote
        .as_deref()
        .map(|line| format!("\n  | {}", inert(line)))
        .unwrap_or_default();
    let details: String = error
        .details
        .iter()
        .map(|line| format!("\n{}", inert(line)))
        .collect();
    warn(&format!(
        "{BAD}error{BAD:#}: {}{details}{quote}",
        inert(&error.to_string())
    ));
}
