//! Searches that are stopped: by time, by a signal, in their goals, or against their will.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::{Desk, SMALL};

/// An expression that takes minutes to evaluate once any server has left term 0.
fn endless() -> String {
    let list = format!("[{}]", ["1"; 90].join(","));
    let nest = |inner: String, name: char| format!("{list}.all({name}, {inner})");
    format!(
        "servers.exists(s, s.term > 0) && {}",
        "vwxyz".chars().fold("true".to_owned(), nest)
    )
}

#[test]
fn a_search_that_does_not_come_back_is_given_up_and_the_rest_still_run() {
    let desk = Desk::with(format!(
        "{SMALL}invariants.slow = '!({}) || true'",
        endless()
    ));
    desk.write("b.toml", SMALL.replace("terms = 2", "terms = 1"));
    let start = Instant::now();
    desk.run("check a.toml b.toml --timeout 2s --threads 1")
        .exits(3)
        .says("incomplete  a.toml")
        .says("Stopped at the timeout. The search did not come back, and was given up")
        .says("holds  b.toml");
    assert!(start.elapsed() < Duration::from_secs(20));
    let results = desk.json("reports/latest/results.json");
    assert_eq!(results["results"][0]["incomplete"]["given_up"], true);
    assert_eq!(results["finished"], true);
}

#[test]
fn a_script_that_does_not_come_back_is_given_up() {
    let desk = Desk::with(format!(
        "script = ['A times out', 'assert {}']\n{SMALL}",
        endless()
    ));
    desk.run("check a.toml --timeout 100ms")
        .exits(3)
        .says("was given up");
}

#[cfg(unix)]
#[test]
fn an_adapter_that_is_slow_to_start_is_given_up() {
    let desk = Desk::with(format!(
        "{SMALL}adapter = {{ command = ['sleep', '60'], timeout = 60 }}"
    ));
    let start = Instant::now();
    desk.run("check a.toml --allow-adapter --timeout 100ms")
        .exits(3)
        .says("was given up");
    assert!(start.elapsed() < Duration::from_secs(20));
}

#[test]
fn a_spec_whose_goal_search_was_stopped_is_never_shown_as_holding() {
    let spec = SMALL.replace("terms = 2", "terms = 1");
    let desk = Desk::with(format!("{spec}goals.slow = '{}'", endless()));
    let result = desk
        .run("check a.toml --json --timeout 2s --threads 1")
        .exits(3)
        .result();
    assert_eq!(
        [&result["verdict"], &result["ok"]],
        [&json!("incomplete"), &json!(false)]
    );
    assert_eq!(result["incomplete"]["reason"], "timeout");
    assert_eq!(result["incomplete"]["in_goals"], true);
    for name in ["index.html", "summary.md", "junit.xml"] {
        let text = desk.read(&format!("reports/latest/{name}"));
        assert!(
            text.contains("the search for a goal did not finish"),
            "{name}"
        );
        assert!(!text.contains("holds"), "{name}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_hang_up_stops_a_run_unless_it_is_under_nohup() {
    for (prefix, reason) in [("", "signal"), ("nohup", "timeout")] {
        let desk = Desk::with(crate::HUGE);
        let script = format!("exec {prefix} \"$0\" check a.toml --json --threads 1 --timeout 2s");
        let mut shell = std::process::Command::new("env");
        shell.args([
            "--default-signal=HUP",
            "sh",
            "-c",
            &script,
            env!("CARGO_BIN_EXE_raftcheck"),
        ]);
        shell.current_dir(desk.path()).env_remove("GITHUB_ACTIONS");
        let running = desk.start_searching(shell, "a");
        running.signal("HUP");
        assert_eq!(
            running.wait().exits(3).result()["incomplete"]["reason"],
            reason
        );
    }
}
