//! `raftcheck conform`, and the commands that write logs for it.

use crate::{Desk, FIGURE_8, SMALL};

/// A desk with the log of a counterexample as bad.log.
fn with_bad_log() -> Desk {
    let desk = Desk::with(FIGURE_8);
    desk.run("check a.toml --fault commit-old-term-by-count")
        .exits(1)
        .says("is the first to break a rule, commit-in-own-term");
    desk.run("export reports/latest/a.trace.json --format log --out bad.log")
        .exits(0);
    desk
}

#[test]
fn a_violation_names_its_line_and_leaves_a_story_and_the_reports() {
    let desk = with_bad_log();
    let result = desk.run("conform bad.log --json").exits(1).result();
    assert_eq!(result["verdict"], "violated");
    let violation = &result["violation"];
    assert_eq!(violation["property"], "commit-in-own-term");
    assert_eq!(violation["file"], "bad.log");
    let line = violation["line"].as_u64().unwrap();
    let log = desk.read("bad.log");
    assert!(
        log.lines()
            .nth(line as usize - 1)
            .unwrap()
            .contains("\"commit\"")
    );
    assert!(violation["steps"].as_u64().unwrap() < result["events"].as_u64().unwrap() / 2);
    assert_eq!(
        desk.json("reports/latest/results.json")["results"][0],
        result
    );
    for report in ["junit.xml", "summary.md", "index.html", "bad.trace.html"] {
        assert!(
            desk.read(&format!("reports/latest/{report}"))
                .contains("commit-in-own-term")
        );
    }
    desk.run("conform bad.log")
        .exits(1)
        .says(&format!("violated: commit-in-own-term  bad.log:{line}"))
        .says("becomes leader of term");

    let trace = violation["trace"].as_str().unwrap();
    desk.run(&format!("export {trace} --format svg")).exits(0);
    for command in [
        "replay",
        "check",
        "export --format spec",
        "export --format log",
    ] {
        desk.run(&format!("{command} {trace}"))
            .complains("recorded log");
    }
}

#[test]
fn a_simulation_writes_a_walk_that_conforms_or_its_counterexample() {
    let desk = Desk::with(format!("{FIGURE_8}bounds.walks = 200"));
    desk.run("simulate a.toml --log a.log").exits(0);
    let result = desk.run("conform a.log --json").exits(0).result();
    assert_eq!(result["verdict"], "conforms");
    assert_eq!(result["events"], desk.read("a.log").lines().count() - 1);
    assert_eq!(result["log"]["skipped"], 1);
    desk.run("conform a.log --format RAFTCHECK")
        .exits(0)
        .says("Milestones reached: leader-elected")
        .says("Milestones not reached:")
        .says("Rules that no step tested:");

    desk.run("simulate a.toml --log a.log --fault vote-not-durable --set bounds.walks=100000")
        .exits(1);
    desk.run("conform a.log").exits(1).says("nothing-forgotten");
    desk.run("simulate a.toml --log a.toml")
        .complains("would replace it");
    desk.run("simulate a.toml a.toml --log b.log")
        .complains("give one spec");
}

#[test]
fn a_thin_log_says_which_rule_it_cannot_show() {
    let desk = Desk::with(SMALL);
    desk.write(
        "a.log",
        "{\"raftcheck\":\"lead\",\"server\":7,\"term\":3}\n{\"raftcheck\":\"app",
    );
    let output = desk
        .run("conform a.log")
        .exits(0)
        .says("Too thin to judge elected-by-quorum at 1 of 1 steps")
        .says("a.log:2, is cut short");
    let kept = output
        .stdout
        .lines()
        .find(|line| line.contains("Rules kept"));
    assert!(!kept.unwrap().contains("elected-by-quorum"));
}

#[test]
fn bad_input_exits_2_and_a_timeout_3() {
    let desk = with_bad_log();
    desk.write("empty.log", "");
    desk.run("conform empty.log")
        .complains("empty.log: it has no event");
    desk.run("conform bad.log --format etcd")
        .complains("it has no event");
    desk.run("conform a.toml bad.log")
        .complains("a.toml: it has no event");
    desk.run("conform missing.log").complains("cannot read it");
    desk.run("conform reports").complains("cannot read it");
    desk.run("conform bad.log bad.log")
        .complains("is in another of the files too");
    let result = desk
        .run("conform bad.log --timeout 0s --json")
        .exits(3)
        .result();
    assert_eq!(result["verdict"], "incomplete");
}

#[test]
fn a_servers_name_stays_text() {
    let desk = Desk::with(SMALL);
    let line =
        |term| format!(r#"{{"raftcheck":"follow","server":"\u001b[2J<img src=x>","term":{term}}}"#);
    desk.write("a.log", [line(2), line(1)].join("\n"));
    let output = desk
        .command("conform a.log")
        .env("CLICOLOR_FORCE", "1")
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(
        !String::from_utf8(output.stdout)
            .unwrap()
            .contains("\x1b[2J")
    );
    for page in ["index.html", "a.trace.html"] {
        assert!(
            !desk
                .read(&format!("reports/latest/{page}"))
                .contains("<img")
        );
    }
}

#[test]
fn the_schema_has_each_event_that_the_manual_lists() {
    let output = Desk::with(SMALL).run("schema --log").exits(0);
    let schema: serde_json::Value = serde_json::from_str(&output.stdout).unwrap();
    let events = schema["oneOf"].as_array().unwrap();
    assert_eq!(events.len(), 15);
    for event in events {
        let name = event["properties"]["raftcheck"]["const"].as_str().unwrap();
        assert!(
            include_str!("../../docs/conform.md").contains(&format!("| `{name}` |")),
            "{name}"
        );
    }
}
