//! `raftcheck check`.

use serde_json::json;

use crate::{Desk, FIGURE_8, HUGE, SMALL};

#[test]
fn a_verdict_names_its_bounds_and_every_limit() {
    let limits =
        "--set bounds.candidates=1 --set bounds.tell-commit=false --set protocol.appends=whole-log";
    Desk::with(SMALL).run(&format!("check a.toml {limits} --set failures.crashes=false")).exits(0).says("holds  a.toml").says(
        "For 3 servers, up to 2 terms, at most 1 candidate a term, up to 1 entry in a log, only whole-log appends, \
         followers never told the commit index and no crashes.",
    );
}

#[test]
fn figure_8_reads_as_a_story() {
    let output = Desk::with(FIGURE_8)
        .run("check a.toml --fault commit-old-term-by-count")
        .exits(1);
    let untimed: Vec<&str> = output
        .stdout
        .lines()
        .filter(|line| !line.contains("transitions"))
        .collect();
    insta::assert_snapshot!(untimed.join("\n").replace('\\', "/"));
}

#[test]
fn json_is_one_object_a_spec_and_nothing_else() {
    let desk = Desk::with(SMALL);
    desk.write("b.toml", FIGURE_8);
    let [held, broke] = desk
        .run("check . --json --fault commit-old-term-by-count --out o")
        .exits(1)
        .results()
        .try_into()
        .unwrap();
    assert_eq!(
        (&held["verdict"], &held["ok"]),
        (&json!("holds"), &json!(true))
    );
    assert_eq!(
        held["reductions"],
        json!([
            "idle-messages",
            "symmetry",
            "one-term-at-a-time",
            "lazy-actors"
        ])
    );
    assert_eq!(
        held["resolved_spec"]["protocol"]["faults"],
        json!(["commit-old-term-by-count"])
    );
    assert!(
        held["coverage"]["milestones"]
            .as_array()
            .unwrap()
            .contains(&json!("split-vote"))
    );
    assert_eq!(
        (&broke["verdict"], &broke["ok"]),
        (&json!("violated"), &json!(false))
    );
    assert_eq!(broke["violation"]["property"], "leader-completeness");
    let trace: serde_json::Value =
        serde_json::from_str(&desk.read(broke["violation"]["trace"].as_str().unwrap())).unwrap();
    assert_eq!(
        broke["violation"]["steps"],
        trace["steps"].as_array().unwrap().len()
    );
}

#[test]
fn the_flags_pick_the_engine_and_the_reductions() {
    let desk = Desk::with(SMALL);
    let states = |flags: &str| {
        desk.run(&format!("check a.toml --json --set bounds.terms=1 {flags}"))
            .exits(0)
            .result()["states"]
            .as_u64()
    };
    let whole = states("--no-reduce");
    assert_eq!(
        [
            "--engine stateright",
            "--engine stateright --order dfs",
            "--no-reduce --order dfs --threads 3"
        ]
        .map(states),
        [whole; 3]
    );
    assert!(states("") < whole);
}

#[test]
fn an_expectation_decides_the_exit_code() {
    let desk = Desk::with(FIGURE_8);
    let expecting = "check a.toml --set expect.violates=leader-completeness";
    desk.run(&format!("{expecting} --fault commit-old-term-by-count"))
        .exits(0)
        .says("violated, as expected");
    desk.run(expecting)
        .exits(1)
        .says("expects leader-completeness to be violated");
    desk.run("check a.toml --set expect.reaches=[commit]")
        .exits(0);
    desk.run("check a.toml --set expect.reaches=[commit] --set bounds.entries=0")
        .exits(1)
        .says("requires commit, which no run reached");
}

#[test]
fn with_several_specs_bad_input_wins_over_a_violation_and_that_over_a_stop() {
    let desk = Desk::with(SMALL);
    desk.write("huge.toml", HUGE);
    desk.write(
        "broken.toml",
        format!("{SMALL}protocol.faults = ['vote-not-durable']"),
    );
    desk.run("check a.toml huge.toml --timeout 2s")
        .exits(3)
        .says("1 of 2 specs as expected, 1 incomplete");
    desk.run("check broken.toml huge.toml --timeout 2s")
        .exits(1);
    desk.run("check missing.toml broken.toml")
        .complains("missing.toml: cannot read it")
        .says("violated: election-safety");
}

#[test]
fn traces_of_specs_with_one_name_do_not_overwrite_each_other() {
    let desk = Desk::with(SMALL);
    desk.write("more/a.toml", FIGURE_8);
    let results = desk
        .run("check . --json --fault vote-not-durable")
        .exits(1)
        .results();
    assert_ne!(
        results[0]["violation"]["trace"],
        results[1]["violation"]["trace"]
    );
}

#[test]
fn a_story_is_told_even_if_its_trace_cannot_be_written() {
    let desk = Desk::with(SMALL);
    desk.write("out/.raftcheck-traces.json/in-the-way", "");
    desk.run("check a.toml --fault vote-not-durable --out out")
        .says("has forgotten its vote")
        .complains("cannot write it");
}

#[test]
fn time_and_memory_end_it_incomplete() {
    let desk = Desk::with(HUGE);
    for engine in [
        "--engine fast",
        "--order dfs",
        "--engine stateright --threads 1",
    ] {
        for (limit, reason) in [
            ("--timeout 200ms", "timeout"),
            ("--max-memory 40MB", "memory"),
        ] {
            let result = desk
                .run(&format!("check a.toml --json {engine} {limit}"))
                .exits(3)
                .result();
            assert_eq!(
                (&result["verdict"], &result["incomplete"]["reason"]),
                (&json!("incomplete"), &json!(reason))
            );
        }
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_it_incomplete_after_live_progress() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    let desk = Desk::with(HUGE);
    let mut child = desk
        .command("check a.toml --threads 1")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let progress = BufReader::new(child.stderr.as_mut().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap();
    assert!(
        ["states", "a second", "depth", "queue", "iB"]
            .iter()
            .all(|word| progress.contains(word)),
        "{progress}"
    );
    assert!(
        Command::new("sh")
            .arg("-c")
            .arg(format!("kill -INT {}", child.id()))
            .status()
            .unwrap()
            .success()
    );
    crate::Output::from(child.wait_with_output().unwrap())
        .exits(3)
        .says("incomplete  a.toml")
        .says("Stopped by a signal");
}

#[test]
fn a_failed_audit_is_explained_and_the_search_goes_on() {
    let desk = Desk::with(SMALL);
    let unbounded = "check a.toml --set bounds.terms=unbounded --set cluster.servers=2 --set bounds.fallback-terms=2";
    desk.run(&format!("{unbounded} --set bounds.wipes=1"))
        .exits(3)
        .says("incomplete  a.toml")
        .says("Searched without one term at a time, whose audit failed: a term that has reached the disk must stay")
        .says("given its wipe, which bounds.wipes allows, ends in term 0.")
        .says("It holds up to term 2.");
}

#[test]
fn a_script_with_a_client_says_why_terms_stay_open() {
    let desk = Desk::with(format!(
        "script = [\"Client sends put x=2 as request 1\"]
{SMALL}"
    ));
    desk.run("check a.toml --set bounds.terms=unbounded --set bounds.writes=1 --set bounds.fallback-terms=1")
        .exits(3)
        .says("no client may take a step in the script");
}

#[test]
fn a_title_cannot_drive_the_terminal() {
    let desk = Desk::with(format!("title = \"a\\u001b[2Jb\\nholds\"\n{SMALL}"));
    desk.run("check a.toml")
        .exits(0)
        .says(r"(a\u{1b}[2Jb\nholds)");
}
