//! `raftcheck schema` and `raftcheck completions`: help for editors and shells.

use clap::CommandFactory;
use clap_complete::Shell;
use raftcheck_spec::Spec;

use crate::args::Cli;
use crate::terminal;
use raftcheck_runner::exit::Exit;
use raftcheck_runner::files;

pub fn schema(of_adapter: bool, of_log: bool) -> Exit {
    let schema = if of_adapter {
        schemars::schema_for!(raftcheck_adapter::wire::Lines)
    } else if of_log {
        schemars::schema_for!(raftcheck_runner::conform::Record)
    } else {
        schemars::schema_for!(Spec)
    };
    terminal::say(files::json(&schema).trim_end());
    Exit::Ok
}

pub fn completions(shell: Shell) -> Exit {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "raftcheck", &mut script);
    terminal::say(String::from_utf8_lossy(&script).trim_end());
    Exit::Ok
}
