//! Reading the specs and traces of a suite, and searching one.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use raftcheck_engine::checkpoint::Saving;
use raftcheck_raft::spec::Terms;

use super::tally::Tally;
use crate::args::Common;
use crate::terminal::{self, Meter};
use raftcheck_runner::BadInput;
use raftcheck_runner::checkpoint;
use raftcheck_runner::exit::Exit;
use raftcheck_runner::gate::Gate;
use raftcheck_runner::input::{self, Item, Overrides};
use raftcheck_runner::job::Job;
use raftcheck_runner::method::{Engine, Method};
use raftcheck_runner::model::Protocol;
use raftcheck_runner::report::{Reason, Report};

pub enum Task {
    Search(Job),
    /// A replay takes no time, so it is done as it is read.
    Replayed(Box<Report>),
}

impl Task {
    pub fn name(&self) -> &str {
        match self {
            Self::Search(job) => &job.name,
            Self::Replayed(report) => &report.spec,
        }
    }
}

/// Every spec is read first, so that bad input shows at once and not after a long search.
pub fn read(
    protocol: &Protocol,
    items: Vec<Result<Item, BadInput>>,
    args: &Common,
    method: &Method,
    tally: &mut Tally,
) -> Result<Vec<Task>, BadInput> {
    let overrides = Overrides::new(&args.set, &args.fault)?;
    let mut tasks = Vec::new();
    for item in items {
        if let Ok(Item::Trace(path, _)) = &item {
            tally.output.spare(path.as_ref());
        }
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

pub fn search(job: &Job, method: Method, out: &Path) -> Result<Report, BadInput> {
    let (saving, resumed, control) = (method.saving.clone(), method.resume.clone(), Arc::default());
    let mut meter = Meter::new(
        &job.name,
        saving.as_ref().map(|saving| checkpoint::command(job, &saving.path, out)),
    );
    let mut report = job.check(method, &control, |sample| meter.show(sample));
    super::replay::trust(&job.name, &*job.model)?;
    let is_goal_open = report.goals.iter().any(|goal| goal.reached.is_none());
    match &mut report.incomplete {
        Some(stopped) if stopped.reason == Reason::Checkpoint => {
            let cause = format!("cannot resume from it: {}", control.failure().unwrap_or_default());
            return Err(BadInput::new(resumed.unwrap_or_default().display(), cause));
        }
        Some(stopped) if !matches!(stopped.reason, Reason::FallbackTerms | Reason::Undecided) => {
            let last: Option<PathBuf> =
                saving.map(|Saving { path, .. }| path).filter(|path| path.exists()).or(resumed);
            stopped.resume = last.as_deref().map(|path| checkpoint::command(job, path, out));
            stopped.checkpoint = last.map(|path| path.display().to_string());
        }
        // The spec must be checked again, which need not start from nothing.
        _ if is_goal_open => {}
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
