//! A trace as numbered sentences.

use std::collections::BTreeMap;

use itertools::Itertools;
use raftcheck_properties::Expression;

use super::grid::grid;
use super::timeline::timeline;
use super::{BAD, DIM, GOOD, WARN, inert};
use crate::conform::{BrokenRule, first_broken_rule};
use crate::review::Review;
use crate::trace::{Trace, TraceStep};

/// The longest expression that stays on the line that names it.
const SHORT_EXPRESSION: usize = 50;
/// A longer one is broken before `&&` and `||`, into lines of about this length.
const EXPRESSION_WIDTH: usize = 90;

/// The steps, then the logs at the end, then what is wrong with them.
pub fn story(trace: &Trace) -> String {
    let line = |(number, step): (usize, &TraceStep)| {
        let bracket = match trace.loops_from {
            Some(first) if number == first => "┌▶",
            Some(first) if number > first => "│ ",
            _ => "  ",
        };
        let place = trace
            .recording
            .as_ref()
            .and_then(|log| log.places.get(number - 1));
        let place = place.map(|place| format!("  {DIM}{}{DIM:#}", inert(place)));
        format!(
            "{bracket}{number:>3}. {}{}\n",
            inert(&step.says),
            place.unwrap_or_default()
        )
    };
    let again = trace.loops_from.map(|first| {
        format!("└───── and from step {first} again, in ever higher terms, for ever.\n")
    });
    let left_out = trace
        .recording
        .iter()
        .filter(|log| log.left_out > 0)
        .map(|log| {
            format!(
                "       Steps of other servers that are left out: {}.\n",
                log.left_out
            )
        });
    let steps = (1..)
        .zip(&trace.steps)
        .map(line)
        .chain(again)
        .chain(left_out);
    let is_counterexample = trace.violation.is_some() && trace.recording.is_none();
    let cause = is_counterexample
        .then(|| first_broken_rule(trace))
        .flatten();
    let cause = cause.map(|BrokenRule { step, rule, detail }| {
        format!(
            "  Step {step} is the first to break a rule, {rule}: {}\n",
            inert(&detail)
        )
    });
    let wrong = trace.violation.iter().map(|wrong| {
        format!(
            "\n  {BAD}{}{BAD:#}: {}\n",
            inert(&wrong.property),
            detail(trace, &wrong.detail)
        )
    });
    let roster = trace.roster();
    steps
        .chain([
            "\n".to_owned(),
            grid(trace, &roster),
            timeline(trace, &roster),
        ])
        .chain(wrong)
        .chain(cause)
        .collect()
}

/// What is wrong. If that ends in a long expression of the spec's, the expression gets lines of its own.
fn detail(trace: &Trace, detail: &str) -> String {
    let spec = &trace.spec;
    let tables = [&spec.invariants, &spec.transitions, &spec.goals];
    let mut sources = tables.into_iter().flat_map(BTreeMap::values);
    let quoted = sources.find_map(|source| {
        let source = Expression::one_line(source);
        let words = detail.strip_suffix(&format!(": {source}"))?;
        (source.len() > SHORT_EXPRESSION).then_some((words, source))
    });
    let Some((words, source)) = quoted else {
        return inert(detail);
    };
    let clauses = source.replace(" && ", "\n&& ").replace(" || ", "\n|| ");
    let mut lines = clauses.lines().map(inert).coalesce(|line, clause| {
        match line.len() + clause.len() < EXPRESSION_WIDTH {
            true => Ok(format!("{line} {clause}")),
            false => Err((line, clause)),
        }
    });
    format!("{}:\n      {}", inert(words), lines.join("\n      "))
}

/// The story of `replayed`, how it compares with what was `saved`, and what its `review` found.
pub fn replay(saved: &Trace, replayed: &Trace, review: &Review) -> String {
    let mut lines = vec![
        format!("For {}.\n", inert(&saved.spec.in_words())),
        story(replayed),
    ];
    if saved.protocol != replayed.protocol {
        lines.push(format!(
            "{WARN}The protocol has changed since the trace was made.{WARN:#}"
        ));
    }
    lines.extend(saved.parts_from(replayed).map(|(_, how)| inert(&how)));
    lines.push(match review.worst() {
        Some(breach) if breach.checked => {
            format!("{BAD}Reproduced a violation of {}.{BAD:#}", breach.property)
        }
        Some(breach) => format!("{BAD}{}{BAD:#}", inert(&breach.in_words())),
        None => format!(
            "{GOOD}This run breaks nothing.{GOOD:#} Only `raftcheck check` can say so of every run."
        ),
    });
    lines.join("\n")
}
