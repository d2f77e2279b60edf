//! What the terminal shows.

mod console;
mod github;
mod meter;
mod streams;
mod sweep_table;

pub use console::Console;
pub use streams::{complain, note_write, require_all_written, say, warn};
pub use sweep_table::SweepTable;
