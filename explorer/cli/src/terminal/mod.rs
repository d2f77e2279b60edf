//! What the terminal shows.

mod grid;
mod meter;
mod story;
mod timeline;
mod verdict;

use std::io::Write;

use anstyle::{AnsiColor, Style};

pub use meter::Meter;
pub use story::{replay, story};
pub use verdict::{gate, reduction_name, summary, verdict, why_incomplete};

use crate::exit::Exit;
use crate::input::BadInput;

const GOOD: Style = AnsiColor::Green.on_default().bold();
const BAD: Style = AnsiColor::Red.on_default().bold();
const WARN: Style = AnsiColor::Yellow.on_default().bold();
const DIM: Style = Style::new().dimmed();

/// Prints to stdout. A reader that has gone away is no reason to fail the check.
pub fn say(text: &str) {
    let _ = writeln!(anstream::stdout(), "{text}");
}

pub fn warn(text: &str) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

/// What the terminal would show, without its colours.
pub fn plain(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

pub fn complain(error: &BadInput) -> Exit {
    let quote =
        error.quote.as_deref().map(|line| format!("\n  | {}", inert(line))).unwrap_or_default();
    let details: String = error.details.iter().map(|line| format!("\n{}", inert(line))).collect();
    warn(&format!("{BAD}error{BAD:#}: {}{details}{quote}", inert(&error.to_string())));
    Exit::BadInput
}

/// A user's text, with whatever a terminal would obey spelled out.
pub fn inert(text: &str) -> String {
    text.chars()
        .map(|letter| {
            if letter.is_control() {
                letter.escape_default().to_string()
            } else {
                letter.to_string()
            }
        })
        .collect()
}

/// 1234567 as "1,234,567".
pub fn count(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}
