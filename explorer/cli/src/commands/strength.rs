//! `raftcheck strength`: which faults a spec catches, and what it would take to catch the rest.

use raftcheck_runner::escape::inert;
use raftcheck_runner::exit::Exit;
use raftcheck_runner::input::{BuiltInSpecs, Source, SuiteItem};
use raftcheck_runner::job::Task;
use raftcheck_runner::method::Method;
use raftcheck_runner::model::Protocol;
use raftcheck_runner::report::Report;
use raftcheck_runner::strength::{Tester, Trial};
use raftcheck_runner::suite::{Observer, Suite};
use raftcheck_runner::{BadInput, files, signals, text};

use crate::args::StrengthArgs;
use crate::terminal::{self, Console};

/// The file under `--out` that gets the suggested spec.
const SUGGESTED: &str = "suggested.toml";

/// Its first line, by which an earlier one is known.
const HEADER: &str = "# Suggested by `raftcheck strength`, which writes this file afresh.\n";

pub fn run(
    protocol: &Protocol,
    built_in: BuiltInSpecs,
    args: &StrengthArgs,
) -> Result<Exit, BadInput> {
    let search = &args.search;
    let folder = search.output.open_afresh()?;
    let source = Source::named(&args.spec, built_in)?;
    let spec = raftcheck_runner::input::load(&source, &search.overrides()?)?;
    let obstacles = [
        (
            spec.adapter.is_some(),
            "faults are planted in the model, and cannot be in an adapter",
        ),
        (
            spec.expect.violates.is_some(),
            "it expects a violation, and only a spec that holds has a strength",
        ),
        (
            spec.bounds.walks.is_some(),
            "it is simulated, and only a spec that holds has a strength",
        ),
    ];
    if let Some((_, cause)) = obstacles.into_iter().find(|(is_so, _)| *is_so) {
        return Err(BadInput::new(&source.name, cause));
    }
    let method = search.method();
    let task = Task::prepare(
        protocol,
        SuiteItem::Spec(source),
        &search.overrides()?,
        &method,
    )?;
    let mut console = Console::new(search.output.json).hiding_reports();
    let mut suite = Suite::new(protocol, folder, None, &mut console)?;
    suite.begin()?;
    signals::catch();
    let mut report = match task {
        Task::Search(job) => suite.search(&job, &method)?,
        Task::Done(report) => *report,
    };
    let tell = if search.output.json {
        terminal::warn
    } else {
        terminal::say
    };
    tell(&text::verdict(&report, false));
    if report.violation.is_none() {
        report.strength = Some(try_each_fault(protocol, built_in, &report, &method, args)?);
    }
    let trials = report.strength.clone();
    suite.add(report, false);
    Ok(match (suite.finish()?, trials) {
        (Exit::BadInput, _) => Exit::BadInput,
        (_, None) => Exit::Failed,
        (_, Some(trials)) if trials.iter().any(|trial| trial.caught.is_none()) => Exit::Incomplete,
        _ => Exit::Ok,
    })
}

/// Shows each fault that is caught at once, and each miss once it is known what would catch it.
fn try_each_fault(
    protocol: &Protocol,
    built_in: BuiltInSpecs,
    report: &Report,
    method: &Method,
    args: &StrengthArgs,
) -> Result<Vec<Trial>, BadInput> {
    let output = &args.search.output;
    let show = |trial: &Trial| {
        terminal::say(&match output.json {
            true => serde_json::to_string(trial).expect("a trial is plain data"),
            false => text::strength::trial(trial),
        })
    };
    let is_missed = |trial: &&Trial| trial.caught == Some(false);
    let mut meter = |name: &str| Console::new(output.json).search_begins(name, None);
    let mut tester = Tester::new(protocol, built_in, report, method, &mut meter);
    let mut trials = Vec::new();
    for fault in tester.faults() {
        trials.push(tester.try_fault(fault));
        trials.last().filter(|trial| !is_missed(trial)).map(show);
    }
    let suggestion = tester.suggest(&mut trials);
    trials.iter().filter(is_missed).for_each(show);

    let tell = if output.json {
        terminal::warn
    } else {
        terminal::say
    };
    tell(&format!("\n{}", text::strength::tally(&trials)));
    if let Some(suggestion) = suggestion {
        tell(&text::strength::suggestion(&suggestion));
        let path = output.out.join(SUGGESTED);
        if !files::may_replace(&path, |text| text.starts_with(HEADER)) {
            return Err(BadInput::new(
                path.display(),
                "the suggested spec would replace it: move it, or choose another --out",
            ));
        }
        let spec = Source::of(SUGGESTED, &suggestion.report.resolved_spec);
        files::write(&path, &format!("{HEADER}{}", spec.text))?;
        tell(&inert(&format!("It is in {}.", path.display())));
    }
    Ok(trials)
}
