//! JUnit XML, which most CI systems show as tests.

use std::time::Duration;

use itertools::Itertools;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::results::{Results, complaint};
use crate::escape::inert;
use crate::files::FORMAT;
use crate::report::Report;

pub fn is_junit(text: &str) -> bool {
    text.contains("<testsuites name=\"raftcheck\"")
}

pub fn junit(results: &Results) -> String {
    let others = results.other_failures().map(|failure| {
        let first = inert(failure.lines().next().unwrap_or_default());
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status
            .set_message(first.as_str())
            .set_description(failure.lines().map(inert).join("\n"));
        TestCase::new(first, status)
    });
    let skipped = |name: &String| TestCase::new(inert(name), TestCaseStatus::skipped());
    let others = others.chain(results.skipped.iter().map(skipped));
    let mut suite = TestSuite::new("raftcheck");
    suite
        .add_property(("format", FORMAT.to_string().as_str()))
        .add_test_cases(results.reports.iter().map(case).chain(others));
    let mut report = quick_junit::Report::new("raftcheck");
    report.add_test_suite(suite);
    report.to_string().expect("XML can be written to a string")
}

fn case(report: &Report) -> TestCase {
    let mut status = TestCaseStatus::success();
    if !report.ok {
        status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        status
            .set_message(inert(&complaint(report)))
            .set_description(report.to_string().lines().map(inert).join("\n"));
    }
    let mut case = TestCase::new(inert(&report.spec), status);
    case.set_classname("raftcheck")
        .set_time(Duration::from_secs_f64(report.seconds));
    case
}
