//! `raftcheck check` and `raftcheck simulate`: search each spec, hold the results against the baseline,
//! and report.

use super::tally::Tally;
use super::tasks::{Task, read, search};
use crate::args::{CheckArgs, SimulateArgs};
use raftcheck_runner::BadInput;
use raftcheck_runner::checkpoint::{self, Checkpoint};
use raftcheck_runner::exit::Exit;
use raftcheck_runner::input::{self, BuiltInSpecs, Item};
use raftcheck_runner::method::{Engine, Method, Order};
use raftcheck_runner::model::Protocol;
use raftcheck_runner::shard::Part;
use raftcheck_runner::watch;

pub fn run(
    protocol: &Protocol,
    built_in: BuiltInSpecs,
    args: &CheckArgs,
) -> Result<Exit, BadInput> {
    let (common, out) = (&args.common, &args.common.outlet.out);
    let method = Method {
        engine: args.engine,
        order: args.order,
        reduce: !args.no_reduce,
        ..common.method()
    };
    let mut tally = Tally::new(protocol, &common.outlet, args.gate.open()?)?;
    let mut resumed =
        args.resume.as_deref().map(|path| Checkpoint::open(protocol, path)).transpose()?;
    let items = match &resumed {
        Some(saved) if args.specs.is_empty() => {
            vec![Ok(Item::Spec(input::Source::of(&saved.name, &saved.spec)))]
        }
        _ => input::find(&args.specs, out, built_in),
    };
    let mut tasks = read(protocol, items, common, &method, &mut tally)?;
    resumed.iter().try_for_each(|saved| check_fit(saved, &tasks, args))?;
    if tasks.is_empty() && tally.gate.is_none() {
        return tally.finish_unchecked();
    }
    let alone = tasks.len() == 1 && tally.exit == Exit::Ok;
    let size = |task: &Task| tally.gate.as_ref().map_or(0, |gate| gate.size_of(task.name()));
    if let Some(shard) = args.shard {
        let mut is_own = shard.takes(&tasks.iter().map(size).collect::<Vec<_>>()).into_iter();
        let suite = tasks.iter().map(|task| task.name().to_owned()).collect();
        tally.part = Some(Part { shard, suite, failures: tally.failures.clone() });
        tasks.retain(|_| is_own.next() == Some(true));
    }
    if args.fail_fast {
        tasks.sort_by_cached_key(size);
    }

    watch::catch_signals();
    for task in tasks {
        let report = match task {
            Task::Replayed(report) => Ok(*report),
            Task::Search(job) => {
                let resume = resumed
                    .take_if(|saved| saved.spec == job.model.raft().spec)
                    .map(|saved| saved.path);
                let saving = (!args.no_checkpoint).then(|| {
                    checkpoint::saving(&job, out, args.checkpoint_every, resume.as_deref())
                });
                search(&job, Method { resume, saving, ..method.clone() }, out)
            }
        };
        tally.take(report, alone);
        if args.fail_fast && tally.exit != Exit::Ok {
            break;
        }
    }
    tally.finish()
}

pub fn simulate(
    protocol: &Protocol,
    built_in: BuiltInSpecs,
    args: &SimulateArgs,
) -> Result<Exit, BadInput> {
    let (common, out) = (&args.common, &args.common.outlet.out);
    let method = Method { engine: Engine::Simulation, seed: args.seed, ..common.method() };
    let mut tally = Tally::new(protocol, &common.outlet, None)?;
    let tasks =
        read(protocol, input::find(&args.specs, out, built_in), common, &method, &mut tally)?;
    let alone = match tasks.len() {
        0 => return tally.finish_unchecked(),
        count => count == 1,
    };
    watch::catch_signals();
    for task in tasks {
        let report = match task {
            Task::Replayed(report) => Ok(*report),
            Task::Search(job) => search(&job, method.clone(), out),
        };
        tally.take(report, alone);
    }
    tally.finish()
}

fn check_fit(saved: &Checkpoint, tasks: &[Task], args: &CheckArgs) -> Result<(), BadInput> {
    let is_its_own =
        |task: &Task| matches!(task, Task::Search(job) if job.model.raft().spec == saved.spec);
    let cause = if args.engine != Engine::Fast || args.order != Order::Bfs || args.no_reduce {
        "it is searched as it was begun, so leave out --engine, --order and --no-reduce".to_owned()
    } else if !tasks.is_empty() && !tasks.iter().any(is_its_own) {
        format!(
            "it is of another spec: {}, for {}. Name no spec to resume that one",
            saved.name,
            saved.spec.in_words()
        )
    } else {
        return Ok(());
    };
    Err(BadInput::new(saved.path.display(), format!("cannot resume from it: {cause}")))
}
