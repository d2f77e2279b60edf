//! A page that lists the results and links to each trace's own page. It needs no server.

use std::path::Path;

use maud::{DOCTYPE, Html, html};

use super::results::{Results, complaint};
use crate::escape::count;
use crate::files::FORMAT;
use crate::report::Report;
use raftcheck_page::STYLE;

const TITLE: &str = "raftcheck results";

pub fn is_index(text: &str) -> bool {
    text.contains(&format!("<title>{TITLE}</title>")) && text.contains(" data-format=")
}

pub fn index(results: &Results) -> String {
    let fine = results.reports.iter().filter(|report| report.ok);
    let page = html! {
        (DOCTYPE)
        html lang="en" data-format=(FORMAT) {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (TITLE) }
                link rel="icon" href="data:,";
                style { (Html::from_already_escaped_const(STYLE)) }
            }
            body { main.sheet {
                h1 { (results.headline()) }
                @if let Some(diagnosis) = results.diagnosis() { p { (diagnosis) } }
                @for failure in results.other_failures() { p.answer.bad.lines { (failure) } }
                @for change in results.gate.iter().flat_map(|gate| &gate.changes) { p.dim { (change) } }
                div.panel { ul.rows {
                    @for report in results.failed() { (row(report)) }
                    @for name in &results.skipped { li { div { span.chip { "skipped" } } div.body { strong { (name) } } } }
                    @for report in fine { (row(report)) }
                } }
            } }
        }
    };
    page.into_string()
}

fn row(report: &Report) -> Html {
    let counterexample = report
        .violation
        .iter()
        .map(|found| ("Counterexample".to_owned(), &found.trace));
    let runs = counterexample.chain(
        report
            .goals
            .iter()
            .map(|goal| (goal.goal.to_string(), &goal.trace)),
    );
    let tone: &str = report.tone().into();
    html! {
        li {
            div { span.chip.(tone) { (if report.ok { "✓ " } else { "✗ " }) (report.in_a_word()) } }
            div.body {
                strong { (report.resolved_spec.title.as_ref().unwrap_or(&report.spec)) }
                p.dim { (report.place()) ": " (report.bounds) "." @if report.events.is_none() { " " (count(report.states)) " states." } }
                @for sentence in crate::text::strength::worth(report) { p.dim { (sentence) } }
                @if !report.ok { p.problem { (complaint(report)) } }
            }
            div.links { @for (name, path) in runs { @if let Some(path) = path { a href=(link(path)) { (name) } } } }
        }
    }
}

/// The address, from this folder, of the page of the trace at `path`.
fn link(path: &str) -> String {
    let page = Path::new(path).with_extension("html");
    format!(
        "./{}",
        urlencoding::encode(&page.file_name().unwrap_or_default().to_string_lossy())
    )
}
