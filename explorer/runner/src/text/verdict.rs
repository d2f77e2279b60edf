//! A report in words.

use std::fmt;

use itertools::Itertools;
use raftcheck_engine::Reduction;
use raftcheck_properties::and_list;

use raftcheck_spec::Stage;

use super::log::log_lines;
use super::story::story;
use super::{BAD, DIM, GOOD, WARN, count, inert, plain, style};
use crate::gate::GateVerdict;
use crate::report::{GoalResult, Incomplete, Reason, Report, Simulation, Verdict};
use crate::review::Breach;

impl fmt::Display for Report {
    /// The verdict as the terminal shows it, with its story but without colours.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&plain(&verdict(self, true)))
    }
}

/// The verdict and its bounds. A failure, or a spec that is checked `alone`, gets the details too.
pub fn verdict(report: &Report, alone: bool) -> String {
    let mut lines = vec![
        headline(report),
        format!("  For {}.", inert(&report.bounds)),
    ];
    lines.extend(
        report
            .incomplete
            .iter()
            .map(|incomplete| format!("  {}", why_incomplete(incomplete))),
    );
    let resume = report
        .incomplete
        .iter()
        .flat_map(|incomplete| &incomplete.resume);
    lines.extend(resume.map(|command| format!("  Resume with: {}", inert(command))));
    lines.extend(
        report
            .unmet
            .iter()
            .map(|unmet| format!("  {BAD}{}{BAD:#}", inert(unmet))),
    );
    lines.extend(report.notes.iter().map(|note| format!("  {}", inert(note))));
    lines.extend(
        super::strength::worth(report)
            .iter()
            .map(|sentence| format!("  {sentence}")),
    );
    lines.extend(report.unchecked_breach.iter().map(breach_line));
    for abandoned in &report.abandoned {
        let name = reduction_name(abandoned.reduction);
        let reason = inert(&abandoned.reason);
        lines.push(format!(
            "  {WARN}Searched without {name}{WARN:#}, whose audit failed: {reason}."
        ));
    }
    match &report.log {
        Some(log) => lines.extend(log_lines(report, log)),
        None => lines.push(size(report)),
    }
    lines.extend(report.zones.iter().map(zone_line));
    if alone || !report.ok {
        lines.extend(
            details(report)
                .into_iter()
                .map(|line| format!("  {DIM}{line}{DIM:#}")),
        );
        lines.extend(
            report
                .trace
                .iter()
                .map(|trace| format!("\n{}", story(trace))),
        );
    }
    if let Some(path) = report
        .violation
        .as_ref()
        .and_then(|found| found.trace.as_ref())
    {
        lines.push(format!("  Trace: {}", inert(path)));
    }
    lines.extend(report.goals.iter().flat_map(|goal| goal_lines(goal, alone)));
    lines.push(String::new());
    lines.join("\n")
}

fn size(report: &Report) -> String {
    let Report {
        depth,
        seconds,
        collision_chance,
        ..
    } = report;
    let states = count(report.states);
    let steps = count(report.transitions);
    match report.simulation {
        Some(Simulation { seed, walks }) => format!(
            "  {} walks from seed {seed}, {steps} steps, depth {depth}, at least {states} states, in {seconds:.2} s.",
            count(walks)
        ),
        None => format!(
            "  {states} states, {steps} transitions, depth {depth}, in {seconds:.2} s. \
             Chance that a fingerprint collision hid a state: {collision_chance:.0e}."
        ),
    }
}

fn goal_lines(goal: &GoalResult, with_story: bool) -> Vec<String> {
    let Some(run) = &goal.run else {
        let stopped = format!(
            "  {WARN}The search for a goal did not finish{WARN:#}: {}.",
            inert(&goal.goal.to_string())
        );
        return goal
            .reached
            .is_none()
            .then_some(stopped)
            .into_iter()
            .collect();
    };
    let mut lines = vec![format!(
        "  Goal reached in {} steps: {}.",
        run.steps.len(),
        inert(&goal.goal.to_string())
    )];
    lines.extend(goal.breaks.iter().map(breach_line));
    lines.extend(with_story.then(|| format!("\n{}", story(run))));
    lines.extend(
        goal.trace
            .iter()
            .map(|path| format!("  Trace: {}", inert(path))),
    );
    lines
}

fn breach_line(breach: &Breach) -> String {
    format!("  {BAD}{}{BAD:#}", inert(&breach.in_words()))
}

fn zone_line(
    Stage {
        stage,
        survives,
        needs,
    }: &Stage,
) -> String {
    let losses = [
        (survives, "a quorum is left without"),
        (needs, "none is left without"),
    ];
    let losses = losses
        .iter()
        .filter(|(zones, _)| !zones.is_empty())
        .map(|(zones, what)| format!("{what} {}", zones.join(" or ")));
    inert(&format!("  With {stage}, {}.", losses.format("; ")))
}

fn headline(report: &Report) -> String {
    let style = style(report.tone());
    let what = report.in_a_word();
    let title = report
        .resolved_spec
        .title
        .as_deref()
        .map(|title| format!(" ({})", inert(title)))
        .unwrap_or_default();
    format!("{style}{what}{style:#}  {}{title}", inert(&report.place()))
}

pub fn why_incomplete(incomplete: &Incomplete) -> String {
    let cause = match incomplete.reason {
        Reason::Timeout => "at the timeout",
        Reason::Memory => "at the memory limit (--max-memory)",
        Reason::Signal => "by a signal",
        Reason::Disk => "by the disk",
        Reason::Checkpoint => "by its checkpoint",
        Reason::Replay => return "This is one run replayed, and not a search.".to_owned(),
        Reason::FallbackTerms => "at bounds.fallback-terms",
        Reason::Undecided => "at a state that it could not judge",
        Reason::Simulation => {
            return "These were random walks. A run that they missed may still break a property."
                .to_owned();
        }
    };
    let known = match incomplete.holds_to_term {
        _ if incomplete.in_log => "It found no violation, but has not read every line.".to_owned(),
        _ if incomplete.in_goals => {
            "No state breaks a property, but the search for a goal did not finish.".to_owned()
        }
        _ if incomplete.met_violation => {
            "It had met a violation, and was working out the way to it.".to_owned()
        }
        Some(term) => format!("It holds up to term {term}. Nothing is known of higher terms."),
        None => "It found no violation, but has not explored every state.".to_owned(),
    };
    let failure = incomplete
        .failure
        .iter()
        .map(|failure| format!(" ({})", inert(failure)))
        .join("");
    let given_up = match incomplete.given_up {
        true => {
            " The search did not come back, and was given up: a handler, an adapter or an expression is very slow, or never returns."
        }
        false => "",
    };
    format!("Stopped {cause}{failure}.{given_up} {known}")
}

fn details(report: &Report) -> Vec<String> {
    if report.log.is_some() {
        return Vec::new();
    }
    let or_none = |list: String| {
        if list.is_empty() {
            "none".to_owned()
        } else {
            list
        }
    };
    let reductions = report
        .reductions
        .iter()
        .map(|&reduction| reduction_name(reduction));
    let mut lines = vec![
        format!("Properties: {}.", report.properties.iter().join(", ")),
        format!("Reductions: {}.", or_none(and_list(reductions))),
    ];
    if report.verdict != Verdict::Violated {
        lines.extend([
            format!(
                "Steps fired: {}.",
                or_none(report.coverage.steps.iter().join(", "))
            ),
            format!(
                "Milestones reached: {}.",
                or_none(report.coverage.milestones.iter().join(", "))
            ),
        ]);
    }
    lines
}

pub fn reduction_name(reduction: Reduction) -> &'static str {
    match reduction {
        Reduction::IdleMessages => "idle messages",
        Reduction::Symmetry => "symmetry",
        Reduction::OneTermAtATime => "one term at a time",
        Reduction::LazyActors => "lazy actors",
    }
}

/// One line on all the `given` specs, of which the `skipped` and those with bad input have no report.
pub fn summary(reports: &[Report], given: usize, skipped: usize) -> String {
    let ok = reports.iter().filter(|report| report.ok).count();
    let incomplete = reports
        .iter()
        .filter(|report| report.is_unfinished())
        .count();
    let others = [
        (reports.len() - ok - incomplete, "failed"),
        (incomplete, "incomplete"),
        (given - reports.len() - skipped, "with bad input"),
        (skipped, "skipped"),
    ];
    let others = others
        .iter()
        .filter(|(specs, _)| *specs > 0)
        .map(|(specs, what)| format!(", {specs} {what}"))
        .join("");
    let style = if ok == given { GOOD } else { BAD };
    let states = reports.iter().map(|report| report.states).sum();
    let seconds = reports.iter().fold(0.0, |sum, report| sum + report.seconds);
    format!(
        "{style}{ok} of {given} specs as expected{others}{style:#}. {} states in {seconds:.2} s.",
        count(states)
    )
}

/// What the gate has to say besides each spec's own verdict.
pub fn gate(gate: &GateVerdict) -> String {
    let changes = gate
        .changes
        .iter()
        .map(|change| format!("{DIM}changed{DIM:#}  {}", inert(change)));
    let failures = gate
        .failures
        .iter()
        .map(|failure| format!("{BAD}gate{BAD:#}  {}", inert(failure)));
    let style = if gate.passed { GOOD } else { BAD };
    changes
        .chain(failures)
        .chain([format!("{style}{}{style:#}", gate.in_words())])
        .join("\n")
}
