//! `raftcheck check` and `raftcheck simulate`: search each spec, hold the results against the baseline,
//! and report.

use raftcheck_runner::exit::Exit;
use raftcheck_runner::input::BuiltInSpecs;
use raftcheck_runner::method::{Engine, Method};
use raftcheck_runner::model::Protocol;
use raftcheck_runner::suite::{CheckOptions, Suite};
use raftcheck_runner::{BadInput, signals};

use crate::args::{CheckArgs, SimulateArgs};
use crate::terminal::Console;

pub fn run(
    protocol: &Protocol,
    built_in: BuiltInSpecs,
    args: &CheckArgs,
) -> Result<Exit, BadInput> {
    let search = &args.search;
    let folder = search.output.open_afresh()?;
    let options = CheckOptions {
        paths: args.specs.clone(),
        built_in,
        overrides: search.overrides()?,
        method: Method {
            engine: args.engine,
            order: args.order,
            reduce: !args.no_reduce,
            ..search.method()
        },
        shard: args.shard,
        resume: args.resume.clone(),
        checkpoint_every: (!args.no_checkpoint).then_some(args.checkpoint_every),
        fail_fast: args.fail_fast,
        strength: args.strength,
    };
    let mut console = Console::new(search.output.json);
    Suite::new(protocol, folder, args.gate.open()?, &mut console)?.check(&options, signals::catch)
}

pub fn simulate(
    protocol: &Protocol,
    built_in: BuiltInSpecs,
    args: &SimulateArgs,
) -> Result<Exit, BadInput> {
    if args.log.is_some() && !matches!(&args.specs[..], [spec] if !spec.is_dir()) {
        return Err(BadInput::new("--log", "a log is one run: give one spec"));
    }
    let search = &args.search;
    let folder = search.output.open_afresh()?;
    let options = CheckOptions {
        paths: args.specs.clone(),
        built_in,
        overrides: search.overrides()?,
        method: Method {
            engine: Engine::Simulation,
            seed: args.seed,
            ..search.method()
        },
        shard: None,
        resume: None,
        checkpoint_every: None,
        fail_fast: false,
        strength: false,
    };
    let mut console = Console::new(search.output.json);
    Suite::new(protocol, folder, None, &mut console)?
        .with_log(args.log.clone())?
        .check(&options, signals::catch)
}
