//! The Markdown summary of a check, for a pull request.

use itertools::Itertools;

use super::results::{Results, complaint};
use crate::escape::{count, markdown as text};
use crate::files::FORMAT;
use crate::report::{Failure, Report};

const HEADER: &str = "<!-- raftcheck summary";

pub fn is_summary(text: &str) -> bool {
    text.starts_with(HEADER)
}

fn bullets(title: &str, lines: impl Iterator<Item = String>) -> String {
    let lines = lines
        .map(|line| format!("- {}\n", line.lines().map(text).join("\\\n  ")))
        .join("");
    if lines.is_empty() {
        lines
    } else {
        format!("\n### {title}\n\n{lines}")
    }
}

pub fn summary(results: &Results) -> String {
    let failed = || results.failed();
    let complaints = |failure| {
        let reports = failed().filter(move |report| report.failure == failure);
        reports.map(|report| format!("{}: {}", report.spec, complaint(report)))
    };
    let worth = results.reports.iter().filter_map(|report| {
        let sentences = crate::text::strength::worth(report);
        (!sentences.is_empty()).then(|| format!("{}: {}", report.spec, sentences.join(" ")))
    });
    let row = |report: &Report| {
        format!(
            "| {} | {} | {} | {:.1} |\n",
            text(&report.place()),
            text(&report.in_a_word()),
            report.events.map_or(count(report.states), |events| format!(
                "{} events",
                count(events)
            )),
            report.seconds
        )
    };
    [
        format!("{HEADER}, format {FORMAT} -->\n## {}\n", results.headline()),
        bullets("Violations", complaints(Some(Failure::Violation))),
        failed().filter_map(story).join(""),
        bullets("Checks that need updating", complaints(Some(Failure::ChecksNeedUpdating))),
        bullets("Failures", complaints(None).chain(results.other_failures())),
        bullets("Skipped", results.skipped.iter().cloned()),
        bullets("Changes", results.gate.iter().flat_map(|gate| gate.changes.clone())),
        "\n<details><summary>Every verdict</summary>\n\n| spec | verdict | states | seconds |\n|---|---|--:|--:|\n".to_owned(),
        results.reports.iter().map(row).join(""),
        bullets("What each pass leaves out", worth),
        "\n</details>\n".to_owned(),
    ]
    .concat()
}

fn story(report: &Report) -> Option<String> {
    // Indented, since nothing in an indented block can end it.
    let lines = crate::text::plain(&crate::text::story(report.trace.as_ref()?))
        .lines()
        .map(|line| format!("    {line}\n"))
        .join("");
    Some(format!(
        "\n### {}\n\nFor {}.\n\n{lines}",
        text(&report.spec),
        text(&report.bounds)
    ))
}
