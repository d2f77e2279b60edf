//! An adapter for raft-rs, the `raft` crate.

mod disk;
mod key;
mod messages;
mod server;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::io::Result<()> {
    raftcheck_kit::serve::<server::Node>()
}
