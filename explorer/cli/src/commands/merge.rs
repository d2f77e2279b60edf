//! `raftcheck merge`: the reports of a suite's shards, as if one run had checked it all.

use std::path::Path;

use itertools::Itertools;
use serde::Deserialize;

use super::tally::Tally;
use crate::args::MergeArgs;
use raftcheck_runner::BadInput;
use raftcheck_runner::exit::Exit;
use raftcheck_runner::files;
use raftcheck_runner::gate::Gate;
use raftcheck_runner::model::Protocol;
use raftcheck_runner::output::{MAX_RESULTS, RESULTS};
use raftcheck_runner::report::Report;
use raftcheck_runner::shard::Part;
use raftcheck_runner::trace::Trace;

#[derive(Deserialize)]
struct Results {
    results: Vec<Report>,
    bad_input: Vec<String>,
    shard: Option<Part>,
}

pub fn run(protocol: &Protocol, args: &MergeArgs) -> Result<Exit, BadInput> {
    let (mut parts, mut reports, mut refused) = (Vec::<Part>::new(), Vec::new(), Vec::new());
    let (present, absent): (Vec<_>, Vec<_>) =
        args.folders.iter().partition(|folder| folder.join(RESULTS).exists());
    for folder in present {
        let path = folder.join(RESULTS);
        let bad = |cause: &str| Err(BadInput::new(path.display(), cause));
        let Results { results, bad_input, shard } = files::read_json(&path, "report", MAX_RESULTS)?;
        let Some(part) = shard else { return bad("it is not of a run with --shard") };
        if parts.iter().any(|other| (other.shard.of, &other.suite) != (part.shard.of, &part.suite))
        {
            return bad("it is a shard of another suite, or of another split");
        } else if parts.contains(&part) {
            return bad("that shard is given twice");
        } else if results.iter().any(|report| report.protocol.digest != protocol.identity.digest) {
            return bad("it checked another build of the protocol");
        }
        for report in results {
            reports.push(with_traces(report, folder)?);
        }
        parts.push(part);
        refused.extend(bad_input);
    }

    let mut tally = Tally::new(protocol, &args.outlet, args.gate.open()?)?;
    let (suite, of) = parts.first().map_or((&[][..], 0), |part| (&part.suite, part.shard.of));
    let missing = (1..=of).filter(|&number| parts.iter().all(|part| part.shard.number != number));
    tally
        .failures
        .extend(absent.iter().map(|folder| format!("{} has no {RESULTS}.", folder.display())));
    tally.failures.extend(missing.map(|number| format!("Shard {number}/{of} is missing.")));
    tally.failures.extend(parts.iter().flat_map(|part| part.failures.clone()).unique());
    for error in refused.into_iter().unique() {
        let (place, cause) = error.split_once(": ").unwrap_or(("a shard", &error));
        tally.refuse(BadInput::new(place, cause));
    }
    for name in suite {
        match reports.iter().position(|report| report.spec == *name) {
            Some(place) => tally.take(Ok(reports.remove(place)), false),
            None => tally.failures.push(format!("No shard has checked {name}.")),
        }
    }
    if !tally.failures.is_empty() {
        tally.gate.get_or_insert_with(Gate::bare);
    }
    tally.finish()
}

/// A shard's folder may have moved, so a trace is found by its name alone.
fn with_traces(mut report: Report, folder: &Path) -> Result<Report, BadInput> {
    let read = |path: &String| {
        Trace::read(&folder.join(path.rsplit(['/', '\\']).next().unwrap_or_default()))
    };
    report.trace =
        report.violation.as_ref().and_then(|found| found.trace.as_ref()).map(read).transpose()?;
    for sought in &mut report.goals {
        sought.run = sought.trace.as_ref().map(read).transpose()?;
    }
    Ok(report)
}
