//! What the terminal shows.

mod grid;
mod meter;
mod story;
mod timeline;
mod verdict;

use std::io::Write;

use anstyle::{AnsiColor, Style};

pub use meter::Meter;
pub use story::replay;
pub use verdict::{summary, verdict};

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

pub fn complain(error: &BadInput) -> Exit {
    let quote =
        error.quote.as_deref().map(|line| format!("\n  | {}", inert(line))).unwrap_or_default();
    let _ = writeln!(anstream::stderr(), "{BAD}error{BAD:#}: {}{quote}", inert(&error.to_string()));
    Exit::BadInput
}

/// A user's text, with whatever a terminal would obey spelled out.
fn inert(text: &str) -> String {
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
fn count(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}
