//! Specs that open with a script.

use serde_json::json;

use crate::{Desk, FIGURE_8, SMALL};

fn scripted(lines: &[&str], rest: &str) -> Desk {
    Desk::with(format!(
        "script = [\n{}]\n{rest}",
        lines
            .iter()
            .map(|line| format!("  {line:?},\n"))
            .collect::<String>()
    ))
}

const FIRST_TERM: [&str; 3] = [
    "A wins an election with B",
    "a appends an entry.",
    "A replicates to B",
];

#[test]
fn the_search_starts_where_the_script_ends_on_either_engine() {
    let desk = scripted(
        &FIRST_TERM,
        &format!(
            "{SMALL}invariants.kept = 'B.last_index == 1 || A.commit == 0'\ngoals.late = 'C.commit == 1'"
        ),
    );
    let states = |flags: &str| {
        desk.run(&format!(
            "check a.toml --json --set bounds.candidates=1 {flags}"
        ))
        .exits(0)
        .result()["states"]
            .clone()
    };
    assert_eq!(states("--no-reduce"), states("--engine stateright"));
    desk.run("check a.toml")
        .exits(0)
        .says("runs that open with the script's 3 lines")
        .says("    6. A learns that B has its log up to index 1");
    desk.run("check a.toml --set goals.at-once=A.commit==1")
        .says("Goal reached in 6 steps: at-once.");
    desk.run("check a.toml --set expect.goals=[[commit]] --set bounds.terms=1")
        .says("No run reaches the goal: commit.");
    desk.run("check a.toml --set goals.undone=A.last_index==0")
        .exits(1)
        .says("No run reaches the goal: undone.");
}

#[test]
fn a_counterexample_keeps_its_script_whole() {
    let lines = ["C times out", "A wins term 2 with B", "A appends an entry"];
    let desk = scripted(
        &lines,
        &FIGURE_8.replace("terms = 4", "terms = 'unbounded'"),
    );
    desk.run("check a.toml --fault commit-old-term-by-count")
        .exits(1)
        .says("    1. C times out and stands for term 1.")
        .says("leader of term 5");
    desk.run("replay reports/latest/a.trace.json").exits(1);
}

#[test]
fn a_step_that_cannot_happen_is_an_error_that_lists_what_can() {
    let lines = [&FIRST_TERM[..], &["C wins an election with B"]].concat();
    scripted(&lines, SMALL)
        .run("check a.toml")
        .complains("a.toml:5: script[3]: \"C wins an election with B\" cannot happen here")
        .complains("\n  A steps down.\n");
    scripted(&["A dances"], SMALL)
        .run("check a.toml")
        .complains("none of these forms")
        .complains("\n  B times out and stands for term 1.");
    scripted(
        &["A times out", "B times out"],
        &format!("{SMALL}bounds.candidates = 1"),
    )
    .run("check a.toml")
    .complains("goes past one of the spec's [bounds]");
}

#[test]
fn a_false_assertion_shows_the_servers() {
    let lines = [
        &FIRST_TERM[..],
        &["assert A.commit == 1", "assert B.commit == 1"],
    ]
    .concat();
    scripted(&lines, SMALL)
        .run("check a.toml")
        .complains("a.toml:6: script[4]: the assertion is false")
        .complains("B (follower in term 1, voted for A");
}

#[test]
fn every_trace_can_be_saved_as_a_spec_that_takes_the_same_steps() {
    for spec in [
        include_str!("../../specs/faults/commit-old-term-by-count.toml"),
        include_str!("../../specs/faults/ack-before-fsync.toml"),
        include_str!("../../specs/faults/read-without-quorum-check.toml"),
    ] {
        let desk = Desk::with(spec);
        desk.run("check a.toml").exits(0);
        desk.run("export reports/latest/a.trace.json --format spec --out b.toml")
            .exits(0);
        assert_eq!(
            desk.run("check b.toml --json").exits(0).result()["states"],
            json!(1)
        );
        let steps = |name: &str| {
            serde_json::from_str::<serde_json::Value>(
                &desk.read(&format!("reports/latest/{name}.trace.json")),
            )
            .unwrap()["steps"]
                .take()
        };
        assert_eq!(steps("a"), steps("b"));
    }
}
