//! Checking a spec from a test, with no command line.

use std::time::Duration;

use raftcheck::report::Verdict;

use crate::{Desk, HUGE, SMALL};

#[test]
fn a_checker_gives_the_report_of_the_command_line() {
    let desk = Desk::with(SMALL);
    let printed = desk
        .run("check a.toml --json --set bounds.entries=2")
        .exits(0)
        .result();
    let checker = raftcheck::checker().set("bounds.entries", 2);
    let reports = [
        checker.check_text(SMALL),
        checker.check_file(desk.path().join("a.toml")),
    ];
    for report in reports.map(Result::unwrap) {
        assert!(report.ok && report.verdict == Verdict::Holds, "{report}");
        assert_eq!(printed["states"], report.states);
    }
}

#[test]
fn a_failed_check_tells_its_story_and_bad_input_is_an_error() {
    let report = raftcheck::checker()
        .fault("vote-not-durable")
        .check_text(SMALL)
        .unwrap();
    assert!(!report.ok);
    assert!(
        report.to_string().contains("has forgotten its vote"),
        "{report}"
    );

    let error = raftcheck::checker()
        .set("terms", 2)
        .check_text(SMALL)
        .unwrap_err();
    assert!(
        error.to_string().contains("Did you mean `bounds.terms`?"),
        "{error}"
    );
}

#[test]
fn a_check_that_runs_out_of_time_is_not_ok() {
    let checker = raftcheck::checker()
        .threads(1)
        .timeout(Duration::from_millis(50));
    let report = checker.check_text(HUGE).unwrap();
    assert_eq!((report.ok, report.verdict), (false, Verdict::Incomplete));
}

#[test]
fn a_built_in_spec_is_found_by_name() {
    let report = raftcheck::checker()
        .check_file("faults/vote-not-durable")
        .unwrap();
    assert_eq!(report.in_a_word(), "violated, as expected: election-safety");
}
