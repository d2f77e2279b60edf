//! The `raftcheck` command.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // In milliseconds: how soon freed memory goes back.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 10);
    // The heap does without huge pages, which would leave a tenth of it idle. For that the allocator has
    // barred them from the whole process, but the visited set is faster with them.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(false);
    raftcheck::main()
}
