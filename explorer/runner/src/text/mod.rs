//! Reports and traces in words, with colours for a terminal.

mod grid;
mod log;
mod story;
pub mod strength;
mod timeline;
mod verdict;

use anstyle::{AnsiColor, Style};

pub use story::{replay, story};
pub use verdict::{gate, reduction_name, summary, verdict, why_incomplete};

use crate::escape::{count, inert};
use crate::report::Tone;

const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
const WARN: Style = AnsiColor::Yellow.on_default().bold();
const DIM: Style = Style::new().dimmed();

fn style(tone: Tone) -> Style {
    match tone {
        Tone::Good => GOOD,
        Tone::Plain => Style::new().bold(),
        Tone::Unfinished => WARN,
        Tone::Bad => BAD,
    }
}

/// What the terminal would show, without its colours.
pub fn plain(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}
