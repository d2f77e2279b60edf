//! `raftcheck replay`.

use serde_json::{Value, json};

use crate::{Desk, FIGURE_8, SMALL};

const TRACE: &str = "reports/latest/a.trace.json";

fn figure_8() -> (Desk, Value) {
    let desk = Desk::with(FIGURE_8);
    desk.run("check a.toml --fault commit-old-term-by-count --set bounds.terms=unbounded")
        .exits(1);
    std::fs::remove_file(desk.path().join("a.toml")).unwrap();
    let trace = serde_json::from_str(&desk.read(TRACE)).unwrap();
    (desk, trace)
}

#[test]
fn a_trace_needs_nothing_but_itself() {
    let (desk, _) = figure_8();
    desk.run(&format!("replay {TRACE}"))
        .exits(1)
        .says("becomes leader of term 4")
        .says("Reproduced a violation of leader-completeness");
}

#[test]
fn without_the_fault_it_says_where_the_run_parts() {
    let (desk, mut trace) = figure_8();
    trace["spec"]["protocol"]["faults"] = json!([]);
    desk.write("fixed.json", trace.to_string());
    desk.run("replay fixed.json")
        .exits(0)
        .says("now goes differently. It was:")
        .says("and commits index 1 (term 1)")
        .says("breaks nothing");
}

#[test]
fn a_message_that_was_never_sent_is_not_delivered() {
    let (desk, mut trace) = figure_8();
    trace["steps"].as_array_mut().unwrap().remove(0);
    desk.write("forged.json", trace.to_string());
    desk.run("replay forged.json")
        .exits(0)
        .says("can no longer happen");
}

#[test]
fn a_damaged_trace_is_bad_input() {
    let (desk, trace) = figure_8();
    let edited = |pointer: &str, value: Value| {
        let mut trace = trace.clone();
        *trace.pointer_mut(pointer).unwrap() = value;
        trace.to_string()
    };
    let cases = [
        (trace.to_string()[..900].to_owned(), "it is damaged"),
        (edited("/format", json!(99)), "format 99"),
        (edited("/spec/bounds/entries", json!(200)), "bounds.entries"),
        (edited("/steps/0/server", json!(7)), "step 1"),
    ];
    for (text, cause) in cases {
        desk.write("bad.json", text);
        desk.run("replay bad.json").complains(cause);
    }
}

#[test]
fn a_run_that_breaks_a_property_which_its_spec_does_not_check_says_so() {
    let desk = Desk::with(SMALL);
    desk.run("check a.toml --fault vote-not-durable").exits(1);
    let mut trace = desk.json(TRACE);
    trace["spec"]["properties"] = json!(["log-matching"]);
    desk.write("narrow.trace.json", trace.to_string());
    for command in ["replay", "check"] {
        let output = desk
            .run(&format!("{command} narrow.trace.json"))
            .exits(0)
            .says("breaks election-safety, which the spec does not check");
        assert!(
            !output.stdout.contains("breaks nothing.")
                && !output.stdout.contains("breaks nothing  ")
        );
    }
}

#[test]
fn a_run_to_a_goal_says_what_it_breaks_on_the_way() {
    let desk = Desk::with(format!(
        "{SMALL}expect.violates = 'invariants'\ninvariants.idle = 'servers.all(s, s.last_index == 0)'\n\
         expect.goals = [['commit']]"
    ));
    let result = desk.run("check a.toml --json").exits(0).result();
    assert_eq!(result["goals"][0]["breaks"]["property"], "invariants");
    assert!(
        desk.read("reports/latest/a-goal.trace.html")
            .contains("An invariant is broken at step")
    );
}
