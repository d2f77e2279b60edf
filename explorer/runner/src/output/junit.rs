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
        let failure = inert(&failure);
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(failure.as_str());
        TestCase::new(failure, status)
    });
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
