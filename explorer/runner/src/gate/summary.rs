//! The Markdown page that lists what a baseline verifies.

use itertools::Itertools;

use super::Baseline;
use crate::escape::{count, markdown as text};
use crate::files::FORMAT;
use crate::report::{Verdict, never_happened};

/// How a baseline's summary begins.
pub const VERIFIED: &str = "<!-- raftcheck baseline summary";

pub fn verified(baseline: &Baseline) -> String {
    let with = |verdict| {
        baseline
            .specs
            .iter()
            .filter(move |(_, entry)| entry.verdict == verdict)
    };
    let title = |name: &str, title: &Option<String>| {
        [name]
            .into_iter()
            .chain(title.as_deref())
            .map(text)
            .join("<br>")
    };
    let held = with(Verdict::Holds).map(|(name, entry)| {
        let never = entry
            .coverage
            .iter()
            .flat_map(|coverage| never_happened(&entry.spec, coverage));
        let catches = entry
            .catches
            .iter()
            .map(|faults| format!("it catches {} faults", faults.len()));
        format!(
            "| {} | {} | {} | {} |\n",
            title(name, &entry.spec.title),
            text(&entry.spec.in_words()),
            text(&catches.chain(never).join("; ")),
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
         # What is verified\n\n## Holds\n\n| spec | for | its worth | states |\n|---|---|---|--:|\n{}\n\
         ## Is caught\n\n| spec | for | breaks |\n|---|---|---|\n{}",
        held.format(""),
        caught.format("")
    )
}
