//! Turning files and flags into specs, or into errors that name their cause.

mod explain;
mod load;
mod suite;

pub use load::{Overrides, load, locate_invalid, spelling};
pub use suite::{BuiltInSpecs, Source, SuiteItem, files_under, find, is_spec_or_trace, is_trace};
