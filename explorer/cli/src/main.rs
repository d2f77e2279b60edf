//! The `raftcheck` command.

fn main() -> std::process::ExitCode {
    raftcheck::main()
}
