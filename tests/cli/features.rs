//! What the command line says of membership, clients and goals.

use serde_json::json;

use crate::{Desk, SMALL};

#[test]
fn a_stale_read_reads_as_the_classic_story() {
    let output = Desk::with(include_str!(
        "../../specs/faults/read-without-quorum-check.toml"
    ))
    .run("check a.toml")
    .exits(0);
    let story = output
        .stdout
        .lines()
        .skip_while(|line| !line.is_empty())
        .take_while(|line| !line.contains("Trace:"));
    insta::assert_snapshot!(story.collect::<Vec<_>>().join("\n"));
}

#[test]
fn a_forced_shrink_shows_the_entry_that_it_loses() {
    Desk::with(include_str!("../../specs/faults/forced-quorum-shrink.toml"))
        .run("check a.toml")
        .exits(0)
        .says("A is restarted by an operator with voters A.")
        .says("A was elected leader of term 2 without the committed entry at index 1 (term 1).");
}

#[test]
fn zones_are_judged_at_each_stage_of_a_change() {
    let spec = "bounds = { terms = 1, entries = 0 }\n[cluster]\nservers = 5\nvoters = ['a', 'b', 'c']\n\
                changes = [{ voters = ['C', 'D', 'E'] }]\nzones = { East = ['A', 'B'], mid = ['C'], west = ['D', 'E'] }";
    let desk = Desk::with(spec);
    assert_eq!(
        desk.run("check a.toml --json").exits(0).result()["zones"],
        json!([
            { "stage": "voters ABC", "survives": ["mid", "west"], "needs": ["East"] },
            { "stage": "joint voters ABC+CDE", "survives": ["mid"], "needs": ["East", "west"] },
            { "stage": "voters CDE", "survives": ["East", "mid"], "needs": ["west"] },
        ])
    );
    desk.run("check a.toml").says("With joint voters ABC+CDE, a quorum is left without mid; none is left without East or west.");
}

#[test]
fn a_lease_verdict_repeats_its_assumption() {
    let lease = "--set bounds.reads=1 --set protocol.reads=lease --set protocol.clocks=bounded-drift --set cluster.servers=2";
    Desk::with(SMALL)
        .run(&format!("check a.toml {lease}"))
        .exits(0)
        .says("clocks assumed to drift so little");
}

#[test]
fn a_goal_comes_with_its_run_and_its_order_matters() {
    let desk = Desk::with(format!(
        "{SMALL}expect.goals = [['commit', 'leader-crash']]"
    ));
    let result = desk
        .run("check a.toml --set bounds.terms=1 --json")
        .exits(0)
        .result();
    let trace = result["goals"][0]["trace"].as_str().unwrap();
    desk.run(&format!("replay {trace}"))
        .exits(0)
        .says("commits index 1 (term 1).\n    7. A crashes");
    desk.write(
        "b.toml",
        format!("{SMALL}expect.goals = [['leader-crash', 'commit']]"),
    );
    desk.run("check b.toml --set bounds.terms=1")
        .exits(1)
        .says("No run reaches the goal: leader-crash, then commit.");
}

#[test]
fn a_forbidden_milestone_fails_the_spec() {
    let desk = Desk::with(format!("{SMALL}expect.avoids = ['entry-overwritten']"));
    desk.run("check a.toml --set bounds.terms=1").exits(0);
    desk.run("check a.toml")
        .exits(1)
        .says("forbids entry-overwritten, which a run reached");
}
