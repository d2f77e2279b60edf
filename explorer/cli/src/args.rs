//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use clap::{Args, Parser, Subcommand, ValueEnum};
use serde::{Deserialize, Serialize};

const EXIT_CODES: &str = "\
Exit codes:
  0  every spec did what it expects
  1  a violation, or an expectation that was not met
  2  bad input
  3  stopped by time, memory or a signal, with no violation so far";

#[derive(Parser)]
#[command(name = "raftcheck", version, about, after_help = EXIT_CODES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Explore every state of each spec
    Check(CheckArgs),
    /// Run a saved counterexample on the plain handlers and tell its story
    Replay(ReplayArgs),
}

#[derive(Args)]
#[command(after_help = EXIT_CODES)]
pub struct CheckArgs {
    /// Spec files, or folders of them [default: the built-in quick suite]
    #[arg(value_name = "SPEC|FOLDER")]
    pub specs: Vec<PathBuf>,
    /// Override a spec key, as in --set bounds.terms=3 (repeatable)
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Switch a fault on (repeatable)
    #[arg(long, value_name = "NAME")]
    pub fault: Vec<String>,
    /// Which checker searches
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    pub engine: Engine,
    /// In which order states are explored
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    pub order: Order,
    /// Use no reduction
    #[arg(long)]
    pub no_reduce: bool,
    /// [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Stop each spec after this long, as in 60s or 2h
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    pub timeout: Option<Duration>,
    /// Stop at this much memory, as in 8GiB [default: 80% of what is available]
    #[arg(long, value_name = "SIZE")]
    pub max_memory: Option<ByteSize>,
    /// Print one result object a line, and nothing else
    #[arg(long)]
    pub json: bool,
    /// Where traces are written
    #[arg(long, value_name = "FOLDER", default_value = "reports/latest")]
    pub out: PathBuf,
}

#[derive(Args)]
pub struct ReplayArgs {
    /// A .trace.json file that `check` wrote
    pub trace: PathBuf,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Engine {
    #[default]
    Fast,
    /// The reference, which never reduces
    Stateright,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Order {
    /// Breadth first: the shortest counterexample
    #[default]
    Bfs,
    /// Depth first: no queue of a whole level
    Dfs,
}
