//! `raftcheck check` and `raftcheck simulate`: search each spec, hold the results against the baseline,
//! and report.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use raftcheck_engine::checkpoint::Saving;
use raftcheck_raft::spec::Terms;

use super::tally::Tally;
use crate::args::{CheckArgs, Common, Engine, Order, SimulateArgs};
use crate::checkpoint::{self, Checkpoint};
use crate::exit::Exit;
use crate::gate::Gate;
use crate::input::{self, BadInput, Item, Overrides};
use crate::job::{Job, Method};
use crate::model::Protocol;
use crate::report::{Reason, Report};
use crate::shard::Part;
use crate::terminal::{self, Meter};
use crate::watch;

enum Task {
    Search(Job),
    /// A replay takes no time, so it is done as it is read.
    Replayed(Box<Report>),
}

impl Task {
    fn name(&self) -> &str {
        match self {
            Self::Search(job) => &job.name,
            Self::Replayed(report) => &report.spec,
        }
    }
}

pub fn run(protocol: &Protocol, args: &CheckArgs) -> Result<Exit, BadInput> {
    let (common, out) = (&args.common, &args.common.outlet.out);
    let method =
        Method { engine: args.engine, order: args.order, reduce: !args.no_reduce, ..common.into() };
    let mut tally = Tally::new(protocol, &common.outlet, Gate::open(&args.gate)?);
    let mut resumed =
        args.resume.as_deref().map(|path| Checkpoint::open(protocol, path)).transpose()?;
    let items = match &resumed {
        Some(saved) if args.specs.is_empty() => {
            vec![Ok(Item::Spec(input::Source::of(&saved.name, &saved.spec)))]
        }
        _ => input::find(&args.specs, out),
    };
    let mut tasks = read(protocol, items, common, &method, &mut tally)?;
    resumed.iter().try_for_each(|saved| check_fit(saved, &tasks, args))?;
    if tasks.is_empty() && tally.gate.is_none() {
        return Ok(tally.exit);
    }
    let alone = tasks.len() == 1 && tally.exit == Exit::Ok;
    let size = |task: &Task| tally.gate.as_ref().map_or(0, |gate| gate.size_of(task.name()));
    if let Some(shard) = args.shard {
        let mut is_own = shard.takes(&tasks.iter().map(size).collect::<Vec<_>>()).into_iter();
        tally.part =
            Some(Part { shard, suite: tasks.iter().map(|task| task.name().to_owned()).collect() });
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

pub fn simulate(protocol: &Protocol, args: &SimulateArgs) -> Result<Exit, BadInput> {
    let (common, out) = (&args.common, &args.common.outlet.out);
    let method = Method { engine: Engine::Simulation, seed: args.seed, ..common.into() };
    let mut tally = Tally::new(protocol, &common.outlet, None);
    let tasks = read(protocol, input::find(&args.specs, out), common, &method, &mut tally)?;
    let alone = match tasks.len() {
        0 => return Ok(tally.exit),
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

/// Every spec is read first, so that bad input shows at once and not after a long search.
fn read(
    protocol: &Protocol,
    items: Vec<Result<Item, BadInput>>,
    args: &Common,
    method: &Method,
    tally: &mut Tally,
) -> Result<Vec<Task>, BadInput> {
    let overrides = Overrides::new(&args.set, &args.fault)?;
    let mut tasks = Vec::new();
    for item in items {
        let source = item.as_ref().ok().and_then(|item| {
            if let Item::Spec(source) = item { Some(source.clone()) } else { None }
        });
        // A script that the baseline could play, unchanged, is no bad input: the protocol has changed.
        let was_played = |gate: &Gate| {
            source.is_some_and(|source| {
                input::load(&source, &overrides).is_ok_and(|spec| gate.has(&source.name, &spec))
            })
        };
        match item.and_then(|item| task(protocol, item, &overrides, method)) {
            Ok(task) => tasks.push(task),
            Err(error)
                if error.cause.starts_with("script[")
                    && tally.gate.as_ref().is_some_and(was_played) =>
            {
                terminal::complain(&error);
                tally.failures.push(format!(
                    "{}: the baseline's protocol could take this step.",
                    error.place
                ));
                tally.exit = tally.exit.max(Exit::Failed);
            }
            Err(error) => tally.refuse(error),
        }
    }
    Ok(tasks)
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

pub(super) fn search(job: &Job, method: Method, out: &Path) -> Result<Report, BadInput> {
    let (saving, resumed, control) = (method.saving.clone(), method.resume.clone(), Arc::default());
    let mut meter = Meter::new(
        &job.name,
        saving.as_ref().map(|saving| checkpoint::command(job, &saving.path, out)),
    );
    let mut report = job.check(method, &control, |sample| meter.show(sample));
    super::replay::trust(&job.name, &*job.model)?;
    match &mut report.incomplete {
        Some(stopped) if stopped.reason == Reason::Checkpoint => {
            let cause = format!("cannot resume from it: {}", control.failure().unwrap_or_default());
            return Err(BadInput::new(resumed.unwrap_or_default().display(), cause));
        }
        Some(stopped) if stopped.reason != Reason::FallbackTerms => {
            let last: Option<PathBuf> =
                saving.map(|Saving { path, .. }| path).filter(|path| path.exists()).or(resumed);
            stopped.resume = last.as_deref().map(|path| checkpoint::command(job, path, out));
            stopped.checkpoint = last.map(|path| path.display().to_string());
        }
        _ => saving.iter().for_each(checkpoint::discard),
    }
    Ok(report)
}

fn task(
    protocol: &Protocol,
    item: Item,
    overrides: &Overrides,
    method: &Method,
) -> Result<Task, BadInput> {
    let source = match item {
        Item::Spec(source) => source,
        Item::Trace(name, saved) => {
            let model = super::replay::model_of(protocol, &name, &saved)?;
            let report = Report::of_replay(&name, &*model, &saved);
            return super::replay::trust(&name, &*model).map(|()| Task::Replayed(Box::new(report)));
        }
    };
    let (model, opening) = input::prepare(protocol, &source, overrides)?;
    let flag = match method.engine {
        Engine::Stateright => Some("--engine stateright"),
        Engine::Fast => (!method.reduce).then_some("--no-reduce"),
        Engine::Simulation => None,
    };
    if let Some(flag) = flag.filter(|_| model.raft().spec.bounds.terms == Terms::Unbounded) {
        let cause = format!(
            "unbounded terms need a reduction, which {flag} rules out: add a bound, as in --set bounds.terms=2"
        );
        return Err(BadInput::new(&source.name, cause));
    }
    Ok(Task::Search(Job { name: source.name, model, opening }))
}
