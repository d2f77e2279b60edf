//! Progress, partitions and simulation.

use crate::{Desk, FIGURE_8, HUGE, SMALL};

#[test]
fn a_stuck_cluster_names_its_survivors_and_their_refusals() {
    let desk = Desk::with(SMALL);
    desk.run("check a.toml --set properties=[progress] --set bounds.entries=2 --fault vote-requires-term-and-length")
        .exits(1)
        .says("`progress` assumes that")
        .says("If A and B survive from here")
        .says("A refuses B its vote");
    desk.run("replay reports/latest/a.trace.json")
        .exits(1)
        .says("Reproduced a violation of progress");
}

#[test]
fn split_votes_are_shown_as_a_loop() {
    let desk = Desk::with(SMALL);
    desk.run("check a.toml --set properties=[split-votes-end] --set bounds.terms=unbounded")
        .exits(1)
        .says("┌▶  4. A times out")
        .says("from step 4 again");
}

#[test]
fn a_partition_falls_after_the_script() {
    let desk = Desk::with(format!(
        "script = ['A wins an election with B']\n{SMALL}failures.partition = [['a'], ['b', 'c']]\ngoals.alone = 'A.commit == 1'"
    ));
    desk.run("check a.toml")
        .exits(1)
        .says("a lasting partition into A | BC")
        .says("No run reaches the goal: alone");
    desk.run("check a.toml --set cluster.commit-quorum=1 --set properties=[minority-stays-silent]")
        .exits(0)
        .says("A is cut off from B and C");
}

#[test]
fn settings_that_would_ask_another_question_are_refused() {
    let desk = Desk::with(SMALL);
    for (flags, cause) in [
        (
            "properties=[progress] --set bounds.terms=unbounded",
            "rules out unbounded terms",
        ),
        (
            "properties=[leader-stability]",
            "needs rejections to arrive",
        ),
        (
            "properties=[minority-stays-silent]",
            "nothing to judge without failures.partition",
        ),
        ("failures.partition=[['A'],['B']]", "C is in no group"),
        ("failures.lost-zone=east", "no zone named \"east\""),
        ("bounds.walks=0", "1 or more"),
    ] {
        desk.run(&format!("check a.toml --set {flags}"))
            .complains(cause);
    }
}

#[test]
fn a_clean_simulation_is_incomplete_and_exits_0() {
    let result = Desk::with(HUGE)
        .run("simulate a.toml --seed 7 --timeout 1s --json")
        .exits(0)
        .result();
    assert_eq!(
        (&result["verdict"], &result["ok"]),
        (&"incomplete".into(), &true.into())
    );
    assert_eq!(result["simulation"]["seed"], 7);
    assert!(
        result["coverage"]["milestones"]
            .as_array()
            .unwrap()
            .contains(&"commit".into())
    );
}

#[test]
fn a_simulation_writes_a_trace_that_replays() {
    let desk = Desk::with(FIGURE_8);
    desk.run("simulate a.toml --fault commit-old-term-by-count")
        .exits(1)
        .says("walks from seed 0");
    desk.run("replay reports/latest/a.trace.json").exits(1);
}

#[test]
fn a_spec_with_walks_is_simulated_and_held_to_its_expectations() {
    let desk = Desk::with(format!("{HUGE}bounds.walks = 200"));
    desk.run("check a.toml").exits(0).says("200 walks");
    desk.run("check a.toml --set expect.reaches=[hand-over]")
        .exits(1)
        .says("requires hand-over");
    desk.run("check a.toml --set expect.violates=election-safety")
        .exits(1)
        .says("and it was not");
    desk.run("check a.toml --set bounds.walks=1000000000 --timeout 200ms")
        .exits(3);
}
