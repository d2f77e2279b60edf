//! The plain data that every Raft has: logs, configurations, commands and a state machine.

mod command;
mod config;
mod entry;
mod ledger;
mod machine;
mod server_set;

pub use command::{Command, Key, Outcome, Request, RequestId};
pub use config::{Config, Generations, MAX_SERVERS};
pub use entry::{Entry, Index, Payload, common_prefix, holds, indexed};
pub use ledger::{Ledger, Snapshot};
pub use machine::{Intent, Machine, Record, Values};
pub use server_set::ServerSet;
