//! On GitHub Actions, the job summary and an annotation for each failure.

use std::fs::OpenOptions;
use std::io::Write;

use super::streams::warn;
use raftcheck_runner::BadInput;
use raftcheck_runner::escape::inert;
use raftcheck_runner::output::{Results, complaint, summary};

pub fn publish(results: &Results) -> Result<(), BadInput> {
    if std::env::var_os("GITHUB_ACTIONS").is_none_or(|flag| flag != "true") {
        return Ok(());
    }
    // The runner reads commands from stderr too, which keeps stdout clean for --json.
    for report in results.reports.iter().filter(|report| !report.ok) {
        let file = escaped(&report.spec)
            .replace(':', "%3A")
            .replace(',', "%2C");
        let line = report.violation.as_ref().and_then(|found| found.line);
        let line = line.map(|line| format!(",line={line}")).unwrap_or_default();
        warn(&format!(
            "::error file={file}{line},title=raftcheck::{}",
            escaped(&complaint(report))
        ));
    }
    results
        .other_failures()
        .for_each(|failure| warn(&format!("::error title=raftcheck::{}", escaped(&failure))));
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY") else {
        return Ok(());
    };
    let written = OpenOptions::new()
        .create(true)
        .append(true)
        .open(&path)
        .and_then(|mut file| file.write_all(summary(results).as_bytes()));
    written.map_err(|error| BadInput::new(path.display(), format!("cannot write it: {error}")))
}

fn escaped(text: &str) -> String {
    let lines = text.lines().map(|line| inert(line).replace('%', "%25"));
    lines.collect::<Vec<_>>().join("%0A")
}
