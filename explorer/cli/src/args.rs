//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use raftcheck_properties::MAX_SERVERS;
use raftcheck_runner::export::Format;
use raftcheck_runner::gate::Gate;
use raftcheck_runner::input::Overrides;
use raftcheck_runner::method::{Engine, Method, Order};
use raftcheck_runner::output::OutputFolder;
use raftcheck_runner::shard::Shard;
use raftcheck_runner::{BadInput, conform};
use raftcheck_spec::Profile;
use serde::Deserialize;
use strum::{EnumMessage, VariantArray};

const EXIT_CODES: &str = "\
Exit codes:
  0  every spec did what it expects
  1  a violation, or an expectation that was not met
  2  bad input
  3  stopped by time, memory, the disk or a signal, with no violation so far";

#[derive(Parser)]
#[command(name = "raftcheck", version, about = "An exhaustive model checker for Raft", after_help = EXIT_CODES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Let a spec or trace start the command that it names
    #[arg(long, global = true)]
    pub allow_adapter: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Explore every state of each spec
    Check(CheckArgs),
    /// Say which faults a spec would catch, and which bounds would catch the rest
    Strength(StrengthArgs),
    /// Take random walks through a spec that is too large to check
    Simulate(SimulateArgs),
    /// Judge the logs that a running cluster has recorded
    Conform(ConformArgs),
    /// Raise one bound step by step, and tabulate states, time and memory
    Sweep(SweepArgs),
    /// Join the reports of a suite's shards, and gate them as one run
    Merge(MergeArgs),
    /// Run a saved counterexample on the plain handlers and tell its story
    Replay(ReplayArgs),
    /// Open a spec, a trace or a folder of them in the browser
    Explore(ExploreArgs),
    /// Write a trace as a page, a diagram, ITF, a spec or a log
    Export(ExportArgs),
    /// List the faults that can be switched on
    Faults(FaultsArgs),
    /// Write a starter spec, a crate that checks a variant of Raft, or an adapter
    Init(InitArgs),
    /// Print the JSON Schema of a spec, for editors
    Schema {
        /// Print that of the adapter protocol instead
        #[arg(long)]
        adapter: bool,
        /// Print that of a line of a log instead
        #[arg(long, conflicts_with = "adapter")]
        log: bool,
    },
    /// Print the script that completes commands in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
#[command(after_help = EXIT_CODES)]
pub struct CheckArgs {
    /// Specs, traces to replay, or folders of them [default: the built-in quick suite]
    #[arg(value_name = "SPEC|FOLDER")]
    pub specs: Vec<PathBuf>,
    #[command(flatten)]
    pub search: SearchArgs,
    /// Which checker searches
    #[arg(long, value_parser = one_of(&[Engine::Fast, Engine::Stateright]), ignore_case = true, default_value = "fast")]
    pub engine: Engine,
    /// In which order states are explored
    #[arg(long, value_parser = one_of(&[Order::Bfs, Order::Dfs]), ignore_case = true, default_value = "bfs")]
    pub order: Order,
    /// Use no reduction
    #[arg(long)]
    pub no_reduce: bool,
    #[command(flatten)]
    pub gate: GateArgs,
    /// Check only this share of the specs, as in 2/8
    #[arg(long, value_name = "K/N", conflicts_with_all = ["accept", "resume"])]
    pub shard: Option<Shard>,
    /// Go on from this checkpoint. It knows its spec
    #[arg(long, value_name = "FILE")]
    pub resume: Option<PathBuf>,
    /// How often a search is saved under --out. It is also saved when it is stopped
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration, default_value = "5m")]
    pub checkpoint_every: Duration,
    /// Never save a search
    #[arg(long, conflicts_with = "checkpoint_every")]
    pub no_checkpoint: bool,
    /// Stop at the first violation. With a baseline, check the smallest specs first
    #[arg(long, conflicts_with = "accept")]
    pub fail_fast: bool,
    /// Also try each fault on each spec that holds. A baseline then keeps those that are caught
    #[arg(long)]
    pub strength: bool,
}

#[derive(Args)]
#[command(
    after_help = "It exits with 0 if it has an answer for every fault, 1 if the spec fails with none, 2 for bad input, and 3 if a search ran out. \
                  --timeout is for each search."
)]
pub struct StrengthArgs {
    pub spec: PathBuf,
    #[command(flatten)]
    pub search: SearchArgs,
}

#[derive(Args)]
#[command(
    after_help = "It stops at a violation, after bounds.walks if the spec has that, or else after 60s unless --timeout says otherwise."
)]
pub struct SimulateArgs {
    /// Specs, or folders of them
    #[arg(value_name = "SPEC", required = true)]
    pub specs: Vec<PathBuf>,
    /// Which walks to take. A seed finds the same on any number of threads
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Write the counterexample, or else one walk, as a log for `conform`
    #[arg(long, value_name = "FILE")]
    pub log: Option<PathBuf>,
    #[command(flatten)]
    pub search: SearchArgs,
}

#[derive(Args)]
#[command(
    after_help = "It exits with 0 if the logs conform, 1 at a violation, 2 for bad input, and 3 if it was stopped."
)]
pub struct ConformArgs {
    /// One run of one cluster: a file for all servers, or a file for each
    #[arg(value_name = "LOG", required = true)]
    pub logs: Vec<PathBuf>,
    /// [default: that of each file's first event]
    #[arg(long, value_parser = one_of(conform::Format::VARIANTS), ignore_case = true)]
    pub format: Option<conform::Format>,
    /// Stop after this long, as in 60s or 2h
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    pub timeout: Option<Duration>,
    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(Args)]
pub struct GateArgs {
    /// Fail unless all that this baseline verified is verified still
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Rewrite the baseline, if every spec does what it expects
    #[arg(long, requires = "baseline")]
    pub accept: bool,
    /// Report the changes from this baseline instead, such as that of a pull request's target
    #[arg(long, value_name = "FILE", requires = "baseline")]
    pub compare: Option<PathBuf>,
}

#[derive(Args)]
#[command(
    after_help = "It ends at the first step that does not hold, or that takes longer than --timeout [default: 60s]."
)]
pub struct SweepArgs {
    pub spec: PathBuf,
    /// The number to raise from the spec's own, as in bounds.entries
    pub key: String,
    /// The last value
    #[arg(long, value_name = "N")]
    pub to: Option<u64>,
    #[command(flatten)]
    pub search: SearchArgs,
}

#[derive(Args)]
pub struct MergeArgs {
    /// The --out folder of each shard
    #[arg(value_name = "FOLDER", required = true)]
    pub folders: Vec<PathBuf>,
    #[command(flatten)]
    pub gate: GateArgs,
    #[command(flatten)]
    pub output: OutputArgs,
}

// The flags of every command that searches. A doc comment here would show in their help.
#[derive(Args)]
pub struct SearchArgs {
    /// Override a spec key, as in --set bounds.terms=3 (repeatable)
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Switch a fault on (repeatable)
    #[arg(long, value_name = "NAME")]
    pub fault: Vec<String>,
    #[command(flatten)]
    pub resources: Resources,
    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(Args)]
pub struct OutputArgs {
    /// Print one result object a line, and nothing else
    #[arg(long)]
    pub json: bool,
    /// Where reports and traces are written
    #[arg(long, value_name = "FOLDER", default_value = "reports/latest")]
    pub out: PathBuf,
}

#[derive(Args, Clone, Copy)]
pub struct Resources {
    /// [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Stop each spec after this long, as in 60s or 2h
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    pub timeout: Option<Duration>,
    /// The most memory to use, as in 8GiB. Near it, a check spills to disk [default: 80% of what is available]
    #[arg(long, value_name = "SIZE")]
    pub max_memory: Option<ByteSize>,
}

#[derive(Args)]
#[command(
    after_help = "A check that the page starts stops after 10 minutes, unless --timeout says otherwise."
)]
pub struct ExploreArgs {
    /// What to open. Nothing outside it is read
    #[arg(value_name = "SPEC|TRACE|LOG|FOLDER", default_value = ".")]
    pub path: PathBuf,
    /// The port on this machine [default: any free one]
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    pub port: u16,
    /// Only print the address
    #[arg(long)]
    pub no_open: bool,
    #[command(flatten)]
    pub resources: Resources,
}

#[derive(Args)]
pub struct ExportArgs {
    pub trace: PathBuf,
    #[arg(long, value_parser = one_of(Format::VARIANTS), ignore_case = true, default_value = "html")]
    pub format: Format,
    /// The file to write. It may replace only an earlier export [default: stdout]
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
}

#[derive(Args)]
pub struct FaultsArgs {
    /// Print one object a line
    #[arg(long)]
    pub json: bool,
    /// Print a page of Markdown, with the lengths of traces that this baseline gives
    #[arg(long, value_name = "BASELINE", conflicts_with = "json")]
    pub page: Option<PathBuf>,
}

#[derive(Args)]
pub struct InitArgs {
    /// Write a crate with a variant of Raft, its specs and a workflow
    #[arg(long, group = "folder")]
    pub variant: bool,
    /// Write an adapter in this language, with its kit, specs and a workflow
    #[arg(long, value_name = "LANGUAGE", group = "folder")]
    pub adapter: Option<Language>,
    /// The Git repository from which that crate or workflow takes raftcheck [default: the source of this program]
    #[arg(long, value_name = "URL", requires = "folder")]
    pub git: Option<String>,
    /// Whose settings the spec starts from. On a terminal, it is asked for [default: paper]
    #[arg(long, value_parser = profile, conflicts_with = "folder", value_name = "paper|etcd|tikv")]
    pub profile: Option<Profile>,
    /// How many servers the spec has. On a terminal, it is asked for [default: 3]
    #[arg(long, value_parser = servers, conflicts_with = "folder", value_name = "COUNT")]
    pub servers: Option<u8>,
    /// [default: raft.toml, or the folder raft-variant or raft-adapter]
    pub path: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Language {
    Go,
    Rust,
    Python,
}

#[derive(Args)]
pub struct ReplayArgs {
    /// A .trace.json file that `check` wrote
    pub trace: PathBuf,
}

impl GateArgs {
    /// The gate, if a baseline was given.
    pub fn open(&self) -> Result<Option<Gate>, BadInput> {
        let open = |path| Gate::open(path, self.accept, self.compare.as_deref());
        self.baseline.as_deref().map(open).transpose()
    }
}

impl Resources {
    pub fn method(self) -> Method {
        let mut method = Method {
            threads: self.threads,
            ..Method::default()
        };
        method.limits.timeout = self.timeout;
        if let Some(size) = self.max_memory {
            method.limits.memory = size.0;
        }
        method
    }
}

impl OutputArgs {
    /// Opens the folder, and withdraws the reports of any earlier run.
    pub fn open_afresh(&self) -> Result<OutputFolder, BadInput> {
        let folder = OutputFolder::open(&self.out)?;
        folder.withdraw_reports()?;
        Ok(folder)
    }
}

impl SearchArgs {
    pub fn overrides(&self) -> Result<Overrides, BadInput> {
        Overrides::new(&self.set, &self.fault)
    }

    pub fn method(&self) -> Method {
        Method {
            scratch: Some(self.output.out.clone()),
            ..self.resources.method()
        }
    }
}

/// Parses the name of one of `values`. The help shows each one's doc comment.
fn one_of<T>(values: &'static [T]) -> impl TypedValueParser<Value = T>
where
    T: Copy + EnumMessage + Into<&'static str> + Send + Sync,
{
    let described = |&value: &T| {
        let possible = PossibleValue::new(value.into());
        value
            .get_documentation()
            .into_iter()
            .fold(possible, PossibleValue::help)
    };
    PossibleValuesParser::new(values.iter().map(described)).map(|name| {
        let is_named = |&value: &T| name.eq_ignore_ascii_case(value.into());
        values
            .iter()
            .copied()
            .find(is_named)
            .expect("the parser admits only these names")
    })
}

pub fn profile(name: &str) -> Result<Profile, String> {
    Profile::deserialize(serde_json::Value::from(name.to_lowercase()))
        .map_err(|error| error.to_string())
}

pub fn servers(count: &str) -> Result<u8, String> {
    let count = count
        .parse()
        .ok()
        .filter(|count| (1..=MAX_SERVERS).contains(&usize::from(*count)));
    count.ok_or(format!("a cluster has 1 to {MAX_SERVERS} servers"))
}
