//! One file for each command.

pub mod check;
pub mod conform;
pub mod editors;
pub mod explore;
pub mod export;
pub mod faults;
pub mod init;
mod init_adapter;
mod init_spec;
pub mod merge;
pub mod replay;
pub mod strength;
pub mod sweep;
