//! The clients' operations as intervals over the steps of a trace.

use raftcheck_properties::{Cluster, What};

use crate::trace::Trace;

/// Empty if no client did anything.
pub fn timeline(trace: &Trace, cluster: &Cluster) -> String {
    let steps = || trace.steps.iter().enumerate();
    let operations = steps().filter_map(|(start, step)| {
        let What::Invoke { request } = step.cause.what else { return None };
        let answer = steps().find_map(|(end, step)| match step.cause.what {
            What::Answer { request: answered, outcome } if answered == request => {
                Some((end, outcome))
            }
            _ => None,
        });
        let (bar, words) = match answer {
            Some((end, outcome)) => (
                format!("[{}]", "-".repeat(end - start - 1)),
                format!("steps {} to {}: {}", start + 1, end + 1, cluster.outcome(outcome)),
            ),
            None => (
                format!("[{}", "-".repeat(trace.steps.len() - start - 1)),
                format!("from step {}: no answer", start + 1),
            ),
        };
        Some((
            format!("{} {}", cluster.name(step.server), cluster.command(request.command)),
            " ".repeat(start) + &bar,
            words,
        ))
    });
    let operations: Vec<_> = operations.collect();
    let (name_width, bar_width) =
        (operations.iter().map(|(name, ..)| name.len()).max().unwrap_or(0), trace.steps.len());
    let lines = operations
        .iter()
        .map(|(name, bar, words)| format!("  {name:name_width$}  {bar:bar_width$}  {words}\n"));
    operations.first().map(|_| "\n".to_owned()).into_iter().chain(lines).collect()
}
