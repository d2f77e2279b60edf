//! The sequence diagram as Mermaid, which draws each message at the step that delivers it.

use itertools::Itertools;
use raftcheck_properties::Roster;

use super::diagram::{conclusion, loop_start};
use crate::escape::inert;
use crate::trace::Trace;

/// A user's text, in which nothing is Mermaid's syntax. Mermaid takes any character by its number.
fn text(words: &str) -> String {
    let escape = |letter: char| {
        if letter.is_alphanumeric() || " .,'=+()-".contains(letter) {
            letter.to_string()
        } else {
            format!("#{};", u32::from(letter))
        }
    };
    inert(words).chars().map(escape).collect()
}

pub fn mermaid(trace: &Trace, roster: &Roster) -> String {
    let title = trace
        .spec
        .title
        .as_deref()
        .map(str::trim)
        .filter(|title| !title.is_empty());
    let mut lines: Vec<String> = title
        .iter()
        .map(|title| format!("title {}", text(title)))
        .collect();
    for (actor, name) in roster.names.iter().enumerate() {
        lines.push(format!("participant a{actor} as {}", text(name)));
    }
    for (number, step) in (1..).zip(&trace.steps) {
        if loop_start(trace) == Some(number) {
            lines.push("loop for ever, in ever higher terms".to_owned());
        }
        lines.push(match step.cause.from {
            Some(from) => {
                format!(
                    "a{}->>a{}: {number}. {}",
                    from.0,
                    step.server.0,
                    text(&step.says)
                )
            }
            None => format!(
                "Note over a{}: {number}. {}",
                step.server.0,
                text(&step.says)
            ),
        });
    }
    lines.extend(loop_start(trace).map(|_| "end".to_owned()));
    let last_lane = roster.names.len() - 1;
    lines.extend(
        conclusion(trace).map(|words| format!("Note over a0,a{last_lane}: {}", text(&words))),
    );
    format!(
        "sequenceDiagram\n{}",
        lines.iter().map(|line| format!("    {line}\n")).join("")
    )
}
