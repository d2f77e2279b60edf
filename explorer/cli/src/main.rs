//! The `raftcheck` command.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // Huge pages, but freed memory goes back within milliseconds, even if that splits one.
    mimalloc::option_set(mimalloc::sys::mi_option_allow_thp, 1);
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 10);
    raftcheck::main()
}
