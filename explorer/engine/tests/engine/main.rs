//! The engine on systems that are not Raft.

mod agreement;
mod audits;
mod closing;
mod lazy;
mod prompt_stops;
mod spilling;
mod stopping;
mod systems;
mod twins;
