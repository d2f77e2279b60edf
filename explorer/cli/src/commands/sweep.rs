//! `raftcheck sweep`: how a spec grows with one of its bounds.

use std::time::Duration;

use raftcheck_runner::escape::inert;
use raftcheck_runner::exit::Exit;
use raftcheck_runner::input::{self, BuiltInSpecs, Overrides, Source, SuiteItem};
use raftcheck_runner::job::Task;
use raftcheck_runner::model::Protocol;
use raftcheck_runner::report::Verdict;
use raftcheck_runner::suite::Suite;
use raftcheck_runner::{BadInput, signals};

use crate::args::SweepArgs;
use crate::terminal::{self, Console, SweepTable};

/// How long each step may take, unless `--timeout` says otherwise.
const STEP_TIME: Duration = Duration::from_secs(60);

pub fn run(
    protocol: &Protocol,
    built_in: BuiltInSpecs,
    args: &SweepArgs,
) -> Result<Exit, BadInput> {
    let search = &args.search;
    let folder = search.output.open_afresh()?;
    let key = input::spelling(&args.key);
    let source = Source::named(&args.spec, built_in)?;
    let mut method = search.method();
    method.limits.timeout.get_or_insert(STEP_TIME);
    let task_for = |value: u64| {
        let settings = [&search.set[..], &[format!("{key}={value}")]].concat();
        let overrides = Overrides::new(&settings, &search.fault)?;
        Task::prepare(
            protocol,
            SuiteItem::Spec(source.clone()),
            &overrides,
            &method,
        )
    };
    let first = first_value(&source, args, &key)?;
    let mut first_task = Some(task_for(first)?);

    let tell = if search.output.json {
        terminal::warn
    } else {
        terminal::say
    };
    let table = SweepTable::new(&key, first);
    let header = table.header();
    let mut console = Console::new(search.output.json).with_table(table);
    let mut suite = Suite::new(protocol, folder, None, &mut console)?;
    suite.begin()?;
    signals::catch();
    tell(&header);
    let mut ran_out_of_disk = false;
    for value in first..=args.to.unwrap_or(u64::MAX) {
        let report = match first_task.take().map_or_else(|| task_for(value), Ok) {
            Ok(Task::Search(job)) => suite.search(&job, &method),
            Ok(Task::Done(report)) => Ok(*report),
            Err(error) if error.cause.starts_with("adapter.") => Err(error),
            Err(error) => {
                tell(&inert(&format!("It goes no higher: {}.", error.cause)));
                break;
            }
        };
        let holds = report
            .as_ref()
            .is_ok_and(|report| report.verdict == Verdict::Holds);
        match report {
            Ok(report) => {
                ran_out_of_disk = report.ran_out_of_disk();
                suite.add(report, false);
            }
            Err(error) => suite.refuse(error),
        }
        if !holds {
            break;
        }
    }
    Ok(match suite.finish()? {
        // Finding where the spec gets too large is what a sweep is for.
        Exit::Incomplete if !ran_out_of_disk && !signals::were_received() => Exit::Ok,
        exit => exit,
    })
}

fn first_value(source: &Source, args: &SweepArgs, key: &str) -> Result<u64, BadInput> {
    let spec = input::load(source, &args.search.overrides()?)?;
    let settings = serde_json::to_value(&spec).expect("a spec is plain data");
    let first = match settings.pointer(&format!("/{}", key.replace('.', "/"))) {
        _ if key == "cluster.servers" => spec.cluster.servers.0.len() as u64,
        Some(value) => value.as_u64().unwrap_or(1),
        None => 1,
    };
    match args.to {
        Some(last) if last < first => Err(BadInput::new(
            format!("--to {last}"),
            format!("the spec's {key} is {first} already"),
        )),
        _ => Ok(first),
    }
}
