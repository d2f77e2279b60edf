//! `raftcheck sweep`: how a spec grows with one of its bounds.

use std::time::Duration;

use bytesize::ByteSize;

use super::tally::Tally;
use crate::args::SweepArgs;
use crate::terminal;
use raftcheck_runner::BadInput;
use raftcheck_runner::escape::count;
use raftcheck_runner::exit::Exit;
use raftcheck_runner::input::{self, BuiltInSpecs, Overrides, Source};
use raftcheck_runner::job::Job;
use raftcheck_runner::model::Protocol;
use raftcheck_runner::report::{Report, Verdict};
use raftcheck_runner::watch;

const STEP_TIME: Duration = Duration::from_secs(60);

pub fn run(
    protocol: &Protocol,
    built_in: BuiltInSpecs,
    args: &SweepArgs,
) -> Result<Exit, BadInput> {
    let (common, key, source) =
        (&args.common, input::spelling(&args.key), Source::named(&args.spec, built_in)?);
    let mut method = common.method();
    method.limits.timeout.get_or_insert(STEP_TIME);
    let job = |value: u64| {
        let overrides = Overrides::new(
            &[&common.set[..], &[format!("{key}={value}")]].concat(),
            &common.fault,
        )?;
        let (model, opening) = input::prepare(protocol, &source, &overrides)?;
        Ok::<_, BadInput>(Job { name: source.name.clone(), model, opening })
    };
    let first = first_value(&source, args, &key)?;
    job(first)?;

    watch::catch_signals();
    let (mut tally, mut earlier) = (Tally::new(protocol, &common.outlet, None)?, None);
    let tell = if common.outlet.json { terminal::warn } else { terminal::say };
    tell(&format!(
        "{key}  {:>15}  {:>7}  {:>8}  {:>10}  verdict",
        "states", "growth", "seconds", "memory"
    ));
    let mut has_failed = false;
    for value in first..=args.to.unwrap_or(u64::MAX) {
        let job = match job(value) {
            Ok(job) => job,
            Err(error) if error.cause.starts_with("adapter.") => {
                tally.refuse(error);
                break;
            }
            Err(error) => {
                tell(&raftcheck_runner::escape::inert(&format!(
                    "It goes no higher: {}.",
                    error.cause
                )));
                break;
            }
        };
        let report = super::tasks::search(&job, method.clone(), &common.outlet.out)?;
        let (verdict, states) = (report.verdict, report.states);
        has_failed = report.ran_out_of_disk();
        tally.add(report, |report| row(key.len(), value, report, earlier));
        earlier = Some(states);
        if verdict != Verdict::Holds {
            break;
        }
    }
    // Finding where it gets too large is what a sweep is for.
    tally.finish().map(|exit| {
        if exit == Exit::Incomplete && !has_failed && !watch::was_signalled() {
            Exit::Ok
        } else {
            exit
        }
    })
}

fn first_value(source: &Source, args: &SweepArgs, key: &str) -> Result<u64, BadInput> {
    let spec = input::load(source, &Overrides::new(&args.common.set, &args.common.fault)?)?;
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

fn row(width: usize, value: u64, report: &Report, earlier: Option<u64>) -> String {
    let over = if report.verdict == Verdict::Incomplete { ">" } else { "" };
    let growth =
        earlier.map(|earlier| format!("{over}{:.1}×", report.states as f64 / earlier as f64));
    let trace = report
        .violation
        .iter()
        .flat_map(|found| &found.trace)
        .map(|path| format!(", in {}", raftcheck_runner::escape::inert(path)));
    format!(
        "{value:>width$}  {:>15}  {:>7}  {:>8.2}  {:>10}  {}{}",
        format!("{over}{}", count(report.states)),
        growth.unwrap_or_default(),
        report.seconds,
        ByteSize(report.peak_memory).to_string(),
        report.in_a_word(),
        trace.collect::<String>()
    )
}
