//! The sequence diagram as Mermaid, which draws each message at the step that delivers it.

use itertools::Itertools;
use raftcheck_properties::Cluster;

use crate::trace::Trace;

/// Words that stay words. Mermaid takes any character by its number.
fn text(words: &str) -> String {
    let escape = |letter: char| {
        if letter.is_alphanumeric() || " .,'=+()".contains(letter) {
            letter.to_string()
        } else {
            format!("#{};", u32::from(letter))
        }
    };
    words.chars().map(escape).collect()
}

pub fn mermaid(trace: &Trace, cluster: &Cluster) -> String {
    let title = trace.spec.title.iter().map(|title| format!("title {}", text(title)));
    let lanes = cluster
        .names
        .iter()
        .enumerate()
        .map(|(actor, name)| format!("participant a{actor} as {}", text(name)));
    let steps = (1..).zip(&trace.steps).map(|(number, step)| match step.cause.from {
        Some(from) => format!("a{}->>a{}: {number}. {}", from.0, step.server.0, text(&step.says)),
        None => format!("Note over a{}: {number}. {}", step.server.0, text(&step.says)),
    });
    let wrong = trace
        .violation
        .iter()
        .map(|wrong| format!("Note over a0,a{}: {}", cluster.names.len() - 1, text(&wrong.detail)));
    format!(
        "sequenceDiagram\n{}",
        title.chain(lanes).chain(steps).chain(wrong).map(|line| format!("    {line}\n")).join("")
    )
}
