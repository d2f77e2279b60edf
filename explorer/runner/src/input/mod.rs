//! Turning files and flags into specs, or into errors that name their cause.

mod explain;
mod load;
mod suite;

pub use load::{Overrides, load, prepare, spelling};
pub use suite::{BuiltInSpecs, Item, Source, files_under, find, is_trace};
