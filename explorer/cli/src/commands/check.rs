//! `raftcheck check` and `raftcheck simulate`: search each spec, hold the results against the baseline, and report.

use std::path::PathBuf;
use std::sync::Arc;

use raftcheck_raft::spec::Terms;

use crate::args::{CheckArgs, Common, Engine, SimulateArgs};
use crate::exit::Exit;
use crate::gate::Gate;
use crate::input::{self, BadInput, Item, Overrides};
use crate::job::{Job, Method};
use crate::model::Protocol;
use crate::output::Output;
use crate::report::Report;
use crate::terminal::{self, Meter};
use crate::watch;

enum Task {
    Search(Job),
    /// A replay takes no time, so it is done as it is read.
    Replayed(Box<Report>),
}

pub fn run(protocol: &Protocol, args: &CheckArgs) -> Result<Exit, BadInput> {
    let method = Method {
        engine: args.engine,
        order: args.order,
        reduce: !args.no_reduce,
        ..args.common.resources.into()
    };
    work(protocol, &args.specs, &args.common, method, Gate::open(args)?, args.fail_fast)
}

pub fn simulate(protocol: &Protocol, args: &SimulateArgs) -> Result<Exit, BadInput> {
    let method =
        Method { engine: Engine::Simulation, seed: args.seed, ..args.common.resources.into() };
    work(protocol, &args.specs, &args.common, method, None, false)
}

fn work(
    protocol: &Protocol,
    specs: &[PathBuf],
    args: &Common,
    method: Method,
    gate: Option<Gate>,
    fail_fast: bool,
) -> Result<Exit, BadInput> {
    let overrides = Overrides::new(&args.set, &args.fault)?;
    // Every spec is read first, so that bad input shows at once and not after a long search.
    let (mut tasks, mut refused) = (Vec::new(), Vec::new());
    for item in input::find(specs, &args.out) {
        match item.and_then(|item| task(protocol, item, &overrides, method)) {
            Ok(task) => tasks.push(task),
            Err(error) => refused.push(error),
        }
    }
    let mut exit = refused.iter().map(terminal::complain).max().unwrap_or(Exit::Ok);
    let given = tasks.len() + refused.len();
    if tasks.is_empty() && gate.is_none() {
        return Ok(exit);
    }

    if let Some(gate) = gate.as_ref().filter(|_| fail_fast) {
        tasks.sort_by_cached_key(|task| {
            if let Task::Search(job) = task { gate.size_of(&job.name) } else { 0 }
        });
    }
    watch::catch_signals();
    let (mut reports, mut output) = (Vec::new(), Output::new(protocol, &args.out));
    for task in tasks {
        let mut report = match task {
            Task::Replayed(report) => *report,
            Task::Search(job) => {
                let mut meter = Meter::new(&job.name);
                let mut report = job.check(method, &Arc::default(), |sample| meter.show(sample));
                gate.iter().for_each(|gate| gate.hold(&mut report));
                report
            }
        };
        if let Err(error) = output.write_traces(&mut report) {
            exit = terminal::complain(&error);
        }
        terminal::say(&if args.json {
            serde_json::to_string(&report).expect("a report is plain data")
        } else {
            terminal::verdict(&report, given == 1)
        });
        exit = exit.max(report.exit());
        reports.push(report);
        if fail_fast && exit != Exit::Ok {
            break;
        }
    }

    let tell = if args.json { terminal::warn } else { terminal::say };
    if given > 1 && !args.json {
        tell(&terminal::summary(&reports, reports.len() + refused.len()));
    }
    let judgement = gate.map(|gate| gate.close(&reports, refused.len())).transpose()?;
    if let Some(judgement) = &judgement {
        tell(&terminal::gate(judgement));
        exit = exit.max(if judgement.passed { Exit::Ok } else { Exit::Failed });
    }
    output.write_reports(&reports, &refused, judgement.as_ref())?;
    Ok(exit)
}

fn task(
    protocol: &Protocol,
    item: Item,
    overrides: &Overrides,
    method: Method,
) -> Result<Task, BadInput> {
    let source = match item {
        Item::Spec(source) => source,
        Item::Trace(name, saved) => {
            let model = super::replay::model_of(protocol, &name, &saved)?;
            return Ok(Task::Replayed(Box::new(Report::of_replay(&name, &*model, &saved))));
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
