//! What a report on recorded logs says besides its verdict.

use itertools::Itertools;

use super::{DIM, WARN, count, inert};
use crate::conform::{LogSummary, RuleCount};
use crate::report::{Report, Verdict};

/// A rule counts as kept only if it was judged at every step to which it applies, and there was one.
pub fn log_lines(report: &Report, log: &LogSummary) -> Vec<String> {
    let mut lines = vec![format!(
        "  Other lines skipped: {}. In {:.2} s.",
        count(log.skipped),
        report.seconds
    )];
    if report.verdict == Verdict::Violated {
        return lines;
    }
    let rules = |is_wanted: fn(&RuleCount) -> bool| {
        let wanted = log.rules.iter().filter(|(_, steps)| is_wanted(steps));
        wanted.map(|(rule, _)| rule).join(", ")
    };
    let list = |title: &str, items: String| {
        (!items.is_empty()).then(|| format!("  {DIM}{title}: {items}.{DIM:#}"))
    };
    let thin = log.rules.iter().filter_map(|(rule, steps)| {
        Some(format!(
            "  {WARN}Too thin to judge {rule}{WARN:#} at {} of {} steps: {}.",
            count(steps.unjudged),
            count(steps.kept + steps.unjudged),
            inert(steps.why.as_ref()?)
        ))
    });
    lines.extend(thin);
    let reached = report.coverage.milestones.iter().join(", ");
    let lists = [
        list(
            "Rules kept",
            rules(|steps| steps.kept > 0 && steps.unjudged == 0),
        ),
        list(
            "Rules that no step tested",
            rules(|steps| steps.kept + steps.unjudged == 0),
        ),
        list(
            "Not in any log",
            "what clients and the outside world see".to_owned(),
        ),
        list(
            "Milestones reached",
            if reached.is_empty() {
                "none".to_owned()
            } else {
                reached
            },
        ),
        list("Milestones not reached", log.missed.iter().join(", ")),
    ];
    lines.extend(lists.into_iter().flatten());
    lines
}
