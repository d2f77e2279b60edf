//! A suite split among jobs, and merged again.

use serde_json::Value;

use crate::{Desk, FIGURE_8, SMALL};

const GATE: &str = "--baseline base.json";

fn sharded() -> Desk {
    let desk = Desk::with("");
    for entries in 0..4 {
        desk.write(
            &format!("suite/{entries}.toml"),
            format!("cluster.servers = 2\nbounds.terms = 2\nbounds.entries = {entries}"),
        );
    }
    desk.write(
        "suite/goal.toml",
        format!("{SMALL}expect.goals = [['commit']]"),
    );
    desk.write("suite/fault.toml", format!("{FIGURE_8}protocol.faults = ['commit-old-term-by-count']\nexpect.violates = 'leader-completeness'"));
    desk.run(&format!("check suite {GATE} --accept")).exits(0);
    for shard in 1..=3 {
        let results = desk
            .run(&format!(
                "check suite {GATE} --shard {shard}/3 --out {shard} --json"
            ))
            .exits(0)
            .results();
        assert!((1..6).contains(&results.len()));
    }
    desk
}

#[test]
fn three_shards_merge_into_the_report_of_one_run() {
    let desk = sharded();
    let reports = |command: &str| {
        std::fs::remove_dir_all(desk.path().join("reports")).unwrap();
        desk.run(&format!("{command} {GATE}"))
            .exits(0)
            .says("The gate passes");
        let mut results: Value =
            serde_json::from_str(&desk.read("reports/latest/results.json")).unwrap();
        for result in results["results"].as_array_mut().unwrap() {
            result.as_object_mut().unwrap().retain(|key, _| {
                ![
                    "seconds",
                    "audit_seconds",
                    "peak_memory",
                    "collision_chance",
                ]
                .contains(&&**key)
            });
        }
        (
            results,
            [
                "this-run.json",
                "index.html",
                "fault.trace.json",
                "goal-goal.trace.html",
            ]
            .map(|name| desk.read(&format!("reports/latest/{name}"))),
        )
    };
    assert!(reports("merge 3 1 2") == reports("check suite"));
}

#[test]
fn a_missing_shard_fails_the_gate() {
    let desk = sharded();
    desk.run(&format!("merge 1 3 {GATE}"))
        .exits(1)
        .says("Shard 2/3 is missing");
    desk.run("merge 1 3").exits(1).says("No shard has checked");
    desk.run("merge 1 2 3 4")
        .exits(1)
        .says("4 has no results.json");
    let baseline = desk.read("base.json");
    desk.run(&format!("merge 1 3 {GATE} --accept")).exits(1);
    assert_eq!(desk.read("base.json"), baseline);
}

#[test]
fn shards_that_do_not_belong_together_are_refused() {
    let desk = sharded();
    desk.run("merge 1 2 2 --out merged")
        .complains("given twice");
    desk.run("merge 1 reports/latest")
        .complains("not of a run with --shard");
    desk.run("check suite --shard 2/2 --out other").exits(0);
    desk.run("merge 1 other").complains("another split");
    for shard in ["0/3", "4/3", "2", "1/99999"] {
        desk.run(&format!("check suite --shard {shard}"))
            .complains("K/N");
    }
}
