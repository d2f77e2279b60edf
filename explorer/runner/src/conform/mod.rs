//! Raft's rules for single steps, on recorded logs and on the runs of a model alike.
//!
//! [`check`] judges logs and gives a report like that of a search. [`first_broken_rule`] points at the
//! cause of a counterexample. [`trace_of_log`] and [`log_of_trace`] turn each form into the other.

mod story;
mod walk;

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use itertools::Itertools;
use raftcheck_conform::{BadLog, JudgedFiles, Place, judge_files, judge_in_order};
pub use raftcheck_conform::{Format, MILESTONES, Record, Rule, RuleCount};
use raftcheck_properties::{Change, Milestone};
use raftcheck_system::ServerId;
use serde::{Deserialize, Serialize};

pub use walk::walk;

use crate::escape::count;
use crate::method::Method;
use crate::report::{Incomplete, Reason, Report, Verdict};
use crate::trace::Trace;
use crate::{BadInput, signals};

/// The first line of an exported log.
const EXPORTED: &str = r#"{"written_by":"raftcheck"}"#;

/// The first step of a trace that broke one of Raft's rules.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BrokenRule {
    /// Steps count from 1.
    pub step: usize,
    pub rule: String,
    /// One sentence on what is wrong.
    pub detail: String,
}

/// What some logs held, and how far that let each rule be judged.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LogSummary {
    pub files: Vec<String>,
    pub servers: Vec<String>,
    /// The lines that were no events.
    pub skipped: u64,
    pub rules: BTreeMap<Rule, RuleCount>,
    /// The milestones that a log can show, and that these did not reach.
    pub missed: Vec<Milestone>,
}

/// Judges the logs at these `paths` as one run of one cluster.
pub fn check(
    paths: &[PathBuf],
    format: Option<Format>,
    timeout: Option<Duration>,
) -> Result<Report, BadInput> {
    let start = Instant::now();
    let is_late = || timeout.is_some_and(|timeout| start.elapsed() >= timeout);
    let judged = judge(paths, format, || signals::were_received() || is_late())?;
    let trace = story::trace(&judged, paths);
    let outcome = &judged.outcome;
    let files = paths
        .iter()
        .map(|path| path.display().to_string())
        .collect_vec();
    let culprit = outcome.breach.as_ref().map(|breach| breach.step.place);
    let name = &files[culprit.map_or(0, |place| place.file)];
    let mut report = Report::blank(name, &trace.spec, &trace.protocol, &Method::default());
    report.bounds = trace.bounds();
    report.properties.clear();
    report.coverage.milestones = outcome.milestones.clone();
    report.notes = notes(&judged, paths);
    report.events = Some(judged.events);
    report.seconds = start.elapsed().as_secs_f64();
    if let Some(place) = culprit {
        report.record_violation(trace);
        let violation = report.violation.as_mut().expect("it was just recorded");
        violation.file = Some(name.clone());
        violation.line = Some(place.line);
    } else if judged.was_stopped {
        report.incomplete = Some(Incomplete {
            reason: if is_late() {
                Reason::Timeout
            } else {
                Reason::Signal
            },
            after_seconds: report.seconds,
            in_log: true,
            ..Incomplete::default()
        });
    } else {
        report.verdict = Verdict::Conforms;
        report.ok = true;
    }
    let is_missed = |milestone: &Milestone| !outcome.milestones.contains(milestone);
    report.log = Some(LogSummary {
        files,
        servers: outcome.servers.iter().map(ToString::to_string).collect(),
        skipped: judged.skipped,
        rules: outcome.rules.clone(),
        missed: MILESTONES.into_iter().filter(is_missed).collect(),
    });
    Ok(report)
}

/// The steps that led to the first broken rule in these logs, or else their last few steps.
pub fn trace_of_log(paths: &[PathBuf]) -> Result<Trace, BadInput> {
    Ok(story::trace(&judge(paths, None, || false)?, paths))
}

/// As [`trace_of_log`], given the `contents` of the files with these `names`.
pub fn trace_of_contents(names: &[PathBuf], contents: Vec<&[u8]>) -> Result<Trace, BadInput> {
    let judged = judge_files(contents, None, || false).map_err(|bad| bad_input(names, bad))?;
    Ok(story::trace(&judged, names))
}

/// The run of a model or an adapter as its servers would have logged it, in raftcheck's own format.
pub fn log_of_trace(trace: &Trace) -> String {
    let lines = records(trace)
        .map(|(_, record)| serde_json::to_string(&record).expect("it is plain data") + "\n");
    [format!("{EXPORTED}\n")].into_iter().chain(lines).collect()
}

/// Whether `text` is a log as [`log_of_trace`] writes one. A log that a real cluster wrote is not.
pub fn is_exported_log(text: &str) -> bool {
    text.lines().next() == Some(EXPORTED)
}

/// The first step of `trace` that broke a rule. This reads only what the trace has saved, so it replays
/// nothing and starts no adapter.
pub fn first_broken_rule(trace: &Trace) -> Option<BrokenRule> {
    if let Some(recording) = &trace.recording {
        return trace.violation.as_ref().map(|violation| BrokenRule {
            step: recording.broken_at.unwrap_or(trace.steps.len()),
            rule: violation.property.clone(),
            detail: violation.detail.clone(),
        });
    }
    // A variant may keep its configuration outside the log by design.
    let is_variant =
        trace.spec.adapter.is_none() && trace.start.iter().any(|view| !view.own.is_nothing());
    judge_in_order(records(trace))
        .breach
        .filter(|breach| !is_variant || breach.rule != raftcheck_conform::Rule::ConfigFromLog)
        .map(|breach| BrokenRule {
            step: breach.step.place.line as usize,
            rule: breach.rule.to_string(),
            detail: breach.detail,
        })
}

/// Each record of a trace, with the number of its step. Those of the first state have 0.
fn records(trace: &Trace) -> impl Iterator<Item = (u64, Record)> {
    let roster = trace.roster();
    let mut views = trace.start.clone();
    let first = ServerId::all(roster.servers)
        .flat_map(|id| raftcheck_conform::transcribe_start(&roster, id, &views[id.index()]))
        .map(|record| (0, record))
        .collect_vec();
    let later = (1..).zip(&trace.steps).flat_map(move |(number, step)| {
        let change = Change {
            server: step.server,
            cause: step.cause.clone(),
            before: std::mem::replace(&mut views[step.server.index()], step.view.clone()),
            after: step.view.clone(),
            sent: step.sent.clone(),
            across_shrink: false,
            took_effect: false,
        };
        let records = raftcheck_conform::transcribe(&roster, &change);
        records.into_iter().map(move |record| (number, record))
    });
    first.into_iter().chain(later)
}

fn judge(
    paths: &[PathBuf],
    format: Option<Format>,
    should_stop: impl Fn() -> bool,
) -> Result<JudgedFiles, BadInput> {
    let open = |path: &PathBuf| {
        File::open(path)
            .map_err(|error| BadInput::new(path.display(), format!("cannot read it: {error}")))
    };
    let files = paths.iter().map(open).try_collect()?;
    judge_files(files, format, should_stop).map_err(|bad| bad_input(paths, bad))
}

fn bad_input(paths: &[PathBuf], bad: BadLog) -> BadInput {
    BadInput::new(place_in(&paths[bad.place.file], bad.place), bad.cause)
}

/// "a.log:17", or the path alone for line 0.
fn place_in(path: &Path, place: Place) -> String {
    match place.line {
        0 => path.display().to_string(),
        line => format!("{}:{line}", path.display()),
    }
}

fn notes(judged: &JudgedFiles, paths: &[PathBuf]) -> Vec<String> {
    let cut_short = judged.cut_short.iter().map(|&place| {
        let place = place_in(&paths[place.file], place);
        format!("The last line, {place}, is cut short, and was left out.")
    });
    let absent = &judged.outcome.absent;
    let absent = (!absent.is_empty() && judged.outcome.breach.is_none()).then(|| {
        format!(
            "These voters recorded nothing: {}.",
            absent.iter().join(", ")
        )
    });
    let digests =
        (!judged.outcome.compared_digests && judged.outcome.breach.is_none()).then(|| {
            "No two digests could be compared, so entries were told apart only by index and term."
                .to_owned()
        });
    cut_short.chain(absent).chain(digests).collect()
}

/// "4,888 events of 10 servers in 1 file".
fn in_words(judged: &JudgedFiles, files: usize) -> String {
    let counted = |number: u64, noun: &str| {
        format!(
            "{} {noun}{}",
            count(number),
            if number == 1 { "" } else { "s" }
        )
    };
    format!(
        "{} of {} in {}",
        counted(judged.events, "event"),
        counted(judged.outcome.servers.len() as u64, "server"),
        counted(files as u64, "file")
    )
}
