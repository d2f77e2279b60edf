//! What a `holds` is worth, and telling a violation from checks that need updating.

use serde_json::Value;

use crate::{Desk, FIGURE_8, SMALL};

#[test]
fn each_miss_gets_the_bounds_that_catch_it_and_the_suggested_spec_catches_it() {
    let desk = Desk::with(SMALL);
    desk.run("strength a.toml")
        .exits(0)
        .says("caught   vote-not-durable: election-safety")
        .says("missed   commit-old-term-by-count: caught with bounds.terms")
        .says("Suggested: ");
    let suggested = desk.read("reports/latest/suggested.toml");
    desk.write("b.toml", suggested);
    desk.run("check b.toml").exits(0);
    desk.run("check b.toml --fault commit-old-term-by-count")
        .exits(1);
}

#[test]
fn each_answer_is_that_of_a_check_with_the_fault() {
    let desk = Desk::with(SMALL);
    let run = desk.run("strength a.toml --json").exits(0);
    let trials = run
        .stdout
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let trials: Vec<_> = trials.collect();
    assert!(trials.len() > 10);
    for trial in trials {
        let fault = trial["fault"].as_str().unwrap();
        let is_caught = trial["caught"].as_bool().unwrap();
        desk.run(&format!("check a.toml --fault {fault}"))
            .exits(is_caught.into());
    }
}

#[test]
fn only_a_spec_that_holds_has_a_strength() {
    let desk = Desk::with(SMALL);
    desk.run("strength a.toml --fault vote-not-durable")
        .exits(1)
        .says("were both elected");
    desk.run("strength faults/vote-not-durable")
        .complains("only a spec that holds");
}

#[test]
fn a_thin_pass_says_what_never_happened() {
    let desk = Desk::with(SMALL);
    let never = "no second leader was ever elected";
    desk.run("check a.toml --set bounds.terms=1")
        .exits(0)
        .says(never);
    assert!(desk.read("reports/latest/results.json").contains(never));
    let roomy = desk
        .run("check a.toml --json --set bounds.terms=3 --set bounds.entries=2")
        .exits(0)
        .result();
    assert_eq!(roomy["never"], Value::Null);
}

#[test]
fn a_baseline_keeps_the_faults_that_a_spec_catches() {
    let desk = Desk::with(SMALL);
    desk.run("check a.toml --strength --baseline base.json --accept")
        .exits(0);
    assert!(desk.read("base.json").contains("vote-not-durable"));
    desk.write("a.toml", format!("{SMALL}failures.crashes = false"));
    desk.run("check a.toml --strength --baseline base.json")
        .exits(1)
        .says("vote-not-durable");
}

#[test]
fn fail_fast_goes_on_past_checks_that_need_updating() {
    let desk = Desk::with(format!(
        "{SMALL}expect.reaches = ['snapshot-installed', 'hand-over']"
    ));
    let results =
        || serde_json::from_str::<Value>(&desk.read("reports/latest/results.json")).unwrap();
    desk.write("b.toml", format!("{SMALL}script = ['A appends an entry']"));
    desk.write(
        "c.toml",
        format!("{SMALL}protocol.faults = ['vote-not-durable']"),
    );
    desk.write("d.toml", SMALL);
    desk.run("check a.toml d.toml")
        .exits(1)
        .says("No violation was found, but the checks need updating");
    assert_eq!(results()["failure"], "checks-need-updating");
    desk.run("check a.toml b.toml c.toml d.toml --fail-fast")
        .says("A property is violated in c");
    assert_eq!(results()["failure"], "violation");
    assert_eq!(results()["results"].as_array().unwrap().len(), 2);
}

#[test]
fn an_exported_counterexample_fails_until_the_fix_and_then_says_where_it_differs() {
    let desk = Desk::with(format!("{FIGURE_8}protocol.faults = ['vote-not-durable']"));
    desk.run("check a.toml").exits(1);
    desk.run("export reports/latest/a.trace.json --format spec --out b.toml")
        .exits(0);
    desk.run("check b.toml").exits(1).says("were both elected");
    desk.run("check b.toml --set protocol.faults=[]")
        .exits(0)
        .says("The run now differs at line");
}
