//! `raftcheck check`: search each spec, and report.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use raftcheck_engine::{self as engine, Control, Options};
use raftcheck_raft::Raft;
use raftcheck_raft::spec::{Spec, Terms};

use crate::args::{CheckArgs, Engine, Order};
use crate::exit::Exit;
use crate::input::{self, BadInput, Overrides, Source};
use crate::report::{Circumstances, Goal, Report};
use crate::terminal::{self, Meter};
use crate::watch::{self, Limits};

pub fn run(args: &CheckArgs) -> Result<Exit, BadInput> {
    let overrides = Overrides::new(&args.set, &args.fault)?;
    let (mut specs, mut exit) = (Vec::new(), Exit::Ok);
    // Every spec is read first, so that bad input shows at once and not after a long search.
    let sources = input::find(&args.specs);
    let given = sources.len();
    for source in sources {
        match source.and_then(|source| Ok((runnable(&source, &overrides, args)?, source.name))) {
            Ok(spec) => specs.push(spec),
            Err(error) => exit = terminal::complain(&error),
        }
    }

    watch::catch_signals();
    let limits = Limits {
        timeout: args.timeout,
        memory: args.max_memory.map_or_else(watch::default_memory, |size| size.0),
    };
    let (mut reports, mut trace_names) = (Vec::new(), HashSet::new());
    for (spec, name) in specs {
        let mut report = search(&name, spec, args, limits);
        let found = report.violation.iter_mut().map(|found| ("", &report.trace, &mut found.trace));
        for (ending, trace, written) in
            found.chain(report.goals.iter_mut().map(|goal| ("-goal", &goal.run, &mut goal.trace)))
        {
            let Some(trace) = trace else { continue };
            let path = trace_path(&args.out, &name, ending, &mut trace_names);
            match trace.write(&path) {
                Ok(()) => *written = Some(path.display().to_string()),
                Err(error) => exit = terminal::complain(&error),
            }
        }
        if args.json {
            terminal::say(&serde_json::to_string(&report).expect("a report is plain data"));
        } else {
            terminal::say(&terminal::verdict(&report, given == 1));
        }
        exit = exit.max(report.exit());
        reports.push(report);
    }
    if given > 1 && !args.json {
        terminal::say(&terminal::summary(&reports, given));
    }
    Ok(exit)
}

fn runnable(source: &Source, overrides: &Overrides, args: &CheckArgs) -> Result<Spec, BadInput> {
    let spec = input::load(source, overrides)?;
    let flag = match args.engine {
        Engine::Stateright => Some("--engine stateright"),
        Engine::Fast => args.no_reduce.then_some("--no-reduce"),
    };
    match flag {
        Some(flag) if spec.bounds.terms == Terms::Unbounded => Err(BadInput::new(
            &source.name,
            format!(
                "unbounded terms need a reduction, which {flag} rules out: add a bound, as in --set bounds.terms=2"
            ),
        )),
        _ => Ok(spec),
    }
}

fn search(name: &str, spec: Spec, args: &CheckArgs, limits: Limits) -> Report {
    let defaults = Options::default();
    let options = Options {
        order: match args.order {
            Order::Bfs => engine::Order::Bfs,
            Order::Dfs => engine::Order::Dfs,
        },
        threads: args.threads.map_or(defaults.threads, usize::from),
        reductions: if args.no_reduce { [].into() } else { defaults.reductions },
        fallback_terms: spec.bounds.fallback_terms.into(),
        census: false,
    };
    let (raft, control) = (Arc::new(Raft::new(spec)), Arc::new(Control::default()));
    let mut meter = Meter::new(name);
    let explore = |raft: &Arc<Raft>| match args.engine {
        Engine::Fast => engine::check(&**raft, &options, &control),
        Engine::Stateright => engine::check_with_stateright(raft, &options, &control),
    };
    let search = || {
        let outcome = explore(&raft);
        let met_violation = control.progress().violated;
        let is_as_expected = match &outcome.verdict {
            engine::Verdict::Violated(_) => raft.spec.expect.violates.is_some(),
            verdict => matches!(verdict, engine::Verdict::Holds),
        };
        let seekers = raft
            .spec
            .expect
            .goals
            .iter()
            .filter(|_| is_as_expected)
            .map(|goal| Arc::new(raft.seeking(goal)));
        (
            outcome,
            seekers.map(|seeker| Goal::new(&seeker, &explore(&seeker))).collect(),
            met_violation,
        )
    };
    let ((outcome, goals, met_violation), usage) =
        watch::watch(&control, limits, |sample| meter.show(sample), search);
    Report::new(
        name,
        &raft,
        outcome,
        goals,
        Circumstances { engine: args.engine, order: args.order, usage, met_violation },
    )
}

/// A path under `out` that no other trace of this run has, even where letter case is ignored.
fn trace_path(out: &Path, spec: &str, ending: &str, taken: &mut HashSet<String>) -> PathBuf {
    let stem = Path::new(spec).file_stem().unwrap_or_default().to_string_lossy() + ending;
    let mut names =
        std::iter::once(stem.to_string()).chain((2..).map(|number| format!("{stem}-{number}")));
    let name = names.find(|name| taken.insert(name.to_lowercase())).expect("some number is free");
    out.join(format!("{name}.trace.json"))
}
