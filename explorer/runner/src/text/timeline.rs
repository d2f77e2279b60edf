//! The clients' operations as intervals over the steps of a trace.

use itertools::Itertools;
use raftcheck_properties::Roster;

use crate::export::{Operation, operations};
use crate::trace::Trace;

/// Empty if no client did anything.
pub fn timeline(trace: &Trace, roster: &Roster) -> String {
    let steps = trace.steps.len();
    let row = |Operation {
                   client,
                   command,
                   called,
                   answer,
               }| {
        let (bar, words) = match answer {
            Some((end, outcome)) => (
                format!("[{}]", "-".repeat(end - called - 1)),
                format!("steps {called} to {end}: {outcome}"),
            ),
            None => (
                format!("[{}", "-".repeat(steps - called)),
                format!("from step {called}: no answer"),
            ),
        };
        (
            format!("{} {command}", roster.name(client)),
            " ".repeat(called - 1) + &bar,
            words,
        )
    };
    let rows = operations(trace, roster).into_iter().map(row).collect_vec();
    let width = rows.iter().map(|(name, ..)| name.len()).max().unwrap_or(0);
    let lines = rows
        .iter()
        .map(|(name, bar, words)| format!("  {name:width$}  {bar:steps$}  {words}\n"));
    rows.first()
        .map(|_| "\n".to_owned())
        .into_iter()
        .chain(lines)
        .collect()
}
