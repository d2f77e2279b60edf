//! Markdown: the summary for a pull request, and the list of what a baseline verifies.

use itertools::Itertools;

use super::{Results, complaint};
use crate::files::FORMAT;
use crate::gate::Baseline;
use crate::report::{Report, Verdict};
use crate::terminal::{self, count, inert};

/// How a baseline's summary begins.
pub const VERIFIED: &str = "<!-- raftcheck baseline summary";

/// Words that stay words: no markup, no mention, no link and no end of a table's cell.
fn text(words: &str) -> String {
    let escape = |letter: char| match letter {
        '@' | ':' => format!("{letter}&#8203;"),
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '|' | '~' | '#' | '!' | '$' => {
            format!("\\{letter}")
        }
        _ => letter.to_string(),
    };
    // A colon before a space starts neither a link nor an emoji.
    inert(words)
        .chars()
        .map(escape)
        .join("")
        .replace(":&#8203; ", ": ")
        .replace("www.", "www&#8203;.")
}

fn bullets(title: &str, lines: impl Iterator<Item = String>) -> String {
    let lines = lines.map(|line| format!("- {}\n", text(&line))).join("");
    if lines.is_empty() { lines } else { format!("\n### {title}\n\n{lines}") }
}

pub fn summary(results: &Results) -> String {
    let failed = || results.reports.iter().filter(|report| !report.ok);
    let failures = failed()
        .map(|report| format!("{}: {}", report.spec, complaint(report)))
        .chain(results.other_failures());
    let row = |report: &Report| {
        format!(
            "| {} | {} | {} | {:.1} |\n",
            text(&report.spec),
            text(&report.in_a_word()),
            count(report.states),
            report.seconds
        )
    };
    [
        format!("<!-- raftcheck summary, format {FORMAT} -->\n## {}\n", results.headline()),
        bullets("Failures", failures),
        failed().filter_map(story).join(""),
        bullets("Changes", results.gate.iter().flat_map(|gate| gate.changes.clone())),
        "\n<details><summary>Every verdict</summary>\n\n| spec | verdict | states | seconds |\n|---|---|--:|--:|\n".to_owned(),
        results.reports.iter().map(row).join(""),
        "\n</details>\n".to_owned(),
    ]
    .concat()
}

fn story(report: &Report) -> Option<String> {
    // Indented, since nothing in an indented block can end it.
    let lines = terminal::plain(&terminal::story(report.trace.as_ref()?))
        .lines()
        .map(|line| format!("    {line}\n"))
        .join("");
    Some(format!("\n### {}\n\nFor {}.\n\n{lines}", text(&report.spec), text(&report.bounds)))
}

pub fn verified(baseline: &Baseline) -> String {
    let with = |verdict| baseline.specs.iter().filter(move |(_, entry)| entry.verdict == verdict);
    let title = |name: &str, title: &Option<String>| {
        [name].into_iter().chain(title.as_deref()).map(text).join("<br>")
    };
    let held = with(Verdict::Holds).map(|(name, entry)| {
        format!(
            "| {} | {} | {} |\n",
            title(name, &entry.spec.title),
            text(&entry.spec.in_words()),
            count(entry.states)
        )
    });
    let caught = with(Verdict::Violated).map(|(name, entry)| {
        format!(
            "| {} | {} | {} |\n",
            title(name, &entry.spec.title),
            text(&entry.spec.in_words()),
            entry.spec.expect.violates.iter().join("")
        )
    });
    format!(
        "{VERIFIED}, format {FORMAT}. `raftcheck check --accept` writes it. -->\n\
         # What is verified\n\n## Holds\n\n| spec | for | states |\n|---|---|--:|\n{}\n\
         ## Is caught\n\n| spec | for | breaks |\n|---|---|---|\n{}",
        held.format(""),
        caught.format("")
    )
}
