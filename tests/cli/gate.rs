//! The gate, and the reports that a check leaves.

use serde_json::{Value, json};

use crate::{Desk, FIGURE_8, HUGE, SMALL};

const GATE: &str = "check specs --baseline base.json";

fn accepted() -> Desk {
    let desk = Desk::with("");
    desk.write("specs/holds.toml", SMALL);
    desk.write(
        "specs/fault.toml",
        format!(
            "{SMALL}protocol.faults = ['vote-not-durable']\nexpect.violates = 'election-safety'"
        ),
    );
    desk.run(&format!("{GATE} --accept"))
        .exits(0)
        .says("The baseline is rewritten.");
    desk
}

fn edit_baseline(desk: &Desk, edit: impl FnOnce(&mut Value)) {
    let mut baseline: Value = serde_json::from_str(&desk.read("base.json")).unwrap();
    edit(&mut baseline["specs"]["specs/holds.toml"]);
    desk.write("base.json", baseline.to_string());
}

#[test]
fn a_baseline_is_the_same_on_every_run_however_its_specs_are_named() {
    let desk = accepted();
    desk.run("check ./specs/ --baseline base.json --threads 3")
        .exits(0)
        .says("The gate passes.");
    assert_eq!(
        desk.read("reports/latest/this-run.json"),
        desk.read("base.json")
    );
    assert_eq!(
        desk.read("reports/latest/this-run.md"),
        desk.read("base.md")
    );
    assert!(
        desk.read("base.md")
            .contains("| specs/holds.toml | 3 servers, up to 2 terms")
    );
}

#[test]
fn a_spec_that_is_weaker_in_any_way_fails() {
    let desk = accepted();
    let weaker = [
        ("bounds.terms=1", "bounds.terms was 2 and is 1"),
        ("bounds.entries=0", "bounds.entries was 1 and is 0"),
        (
            "bounds.candidates=2",
            "bounds.candidates was not set and is 2",
        ),
        (
            "bounds.tell-commit=false",
            "bounds.tell-commit was true and is false",
        ),
        ("cluster.servers=2", "cluster.servers was"),
        (
            "protocol.appends=whole-log",
            "protocol.appends was \"one\" and is \"whole-log\"",
        ),
        (
            "properties=[election-safety]",
            "The baseline checked log-matching",
        ),
    ];
    for (setting, cause) in weaker {
        desk.run(&format!("{GATE} --set {setting}"))
            .exits(1)
            .says(cause)
            .says("The gate fails.");
    }
    for (line, cause) in [
        ("failures.crashes = false", "failures.crashes was true"),
        ("script = ['A times out']", "script was not set"),
    ] {
        desk.write("specs/holds.toml", format!("{SMALL}{line}"));
        desk.run(GATE).exits(1).says(cause);
    }
}

#[test]
fn a_stronger_spec_and_a_new_one_pass_and_are_reported() {
    let desk = accepted();
    desk.write(
        "specs/holds.toml",
        format!(
            "title = 'new'\n{}",
            SMALL.replace("terms = 2", "terms = 'unbounded'")
        ),
    );
    desk.write("specs/more.toml", SMALL);
    desk.run(GATE)
        .exits(0)
        .says("specs/holds.toml: ")
        .says(" states, now ")
        .says("specs/more.toml is new.");
}

#[test]
fn a_spec_that_is_gone_fails_until_that_is_accepted_and_a_pull_request_still_shows_it() {
    let desk = accepted();
    desk.write("target.json", desk.read("base.json"));
    std::fs::remove_file(desk.path().join("specs/fault.toml")).unwrap();
    desk.run(GATE)
        .exits(1)
        .says("specs/fault.toml is in the baseline and was not checked.");
    desk.run(&format!("{GATE} --accept --set bounds.terms=1"))
        .exits(0);
    desk.run(&format!(
        "{GATE} --set bounds.terms=1 --compare target.json"
    ))
    .exits(0);
    let summary = desk.read("reports/latest/summary.md");
    assert!(
        summary.contains("specs/fault.toml is in the baseline")
            && summary.contains("bounds.terms was 2 and is 1"),
        "{summary}"
    );
}

#[test]
fn what_the_baseline_reached_must_be_reached_still() {
    let desk = accepted();
    edit_baseline(&desk, |entry| {
        entry["coverage"] = json!({ "steps": ["flush"], "milestones": ["hand-over"] })
    });
    desk.run(GATE)
        .exits(1)
        .says("The baseline reached hand-over, and")
        .says("The baseline took the steps flush, and");
}

#[test]
fn an_unfinished_spec_fails_the_gate_and_the_rest_still_run() {
    let desk = accepted();
    let before = desk.read("base.json");
    desk.write("specs/a-huge.toml", HUGE);
    desk.run(&format!("{GATE} --timeout 2s"))
        .exits(1)
        .says("holds  specs/holds.toml");
    desk.run(&format!("{GATE} --timeout 2s --accept"))
        .exits(1)
        .says("left as it was");
    assert_eq!(desk.read("base.json"), before);
}

#[test]
fn a_missing_or_damaged_baseline_is_bad_input() {
    let desk = accepted();
    desk.run("check specs --baseline other.json")
        .complains("write one by adding --accept");
    desk.write("notes.md", "mine");
    desk.run("check specs --baseline notes.json --accept")
        .complains("would replace it");
    assert_eq!(desk.read("notes.md"), "mine");
    desk.write("base.json", "{ \"format\": 1");
    desk.run(&format!("{GATE} --accept"))
        .complains("it is not a baseline, or it is damaged");
}

#[cfg(unix)]
#[test]
fn every_report_tells_the_failure_and_keeps_a_users_text_as_text() {
    let desk = Desk::with("");
    desk.write(
        "x/@team<b>.toml",
        format!("title = '</script><img src=x>'\n{FIGURE_8}"),
    );
    let mut command = desk.command("check x --json --fault commit-old-term-by-count --out o");
    let output = crate::Output::from(
        command
            .env("GITHUB_ACTIONS", "true")
            .env("GITHUB_STEP_SUMMARY", "job.md")
            .output()
            .unwrap(),
    )
    .exits(1);
    let detail = output.result()["violation"]["detail"]
        .as_str()
        .unwrap()
        .to_owned();
    assert!(output.stderr.contains(&format!(
        "::error file=x/@team<b>.toml,title=raftcheck::violated: leader-completeness. {detail}"
    )));
    assert_eq!(desk.read("job.md"), desk.read("o/summary.md"));
    assert!(
        desk.read("o/summary.md")
            .contains("### x/@&#8203;team\\<b\\>.toml")
            && desk.read("o/summary.md").contains("    1. A times out")
    );
    assert!(
        desk.read("o/index.html")
            .contains("href=\"./%40team%3Cb%3E.trace.html\"")
    );
    assert!(desk.read("o/junit.xml").contains("failures=\"1\""));
    for file in ["junit.xml", "index.html", "@team<b>.trace.html"] {
        let text = desk.read(&format!("o/{file}"));
        assert!(
            text.contains(&detail) && !text.contains("<img") && !text.contains("team<b>"),
            "{file}"
        );
    }
    let results: Value = serde_json::from_str(&desk.read("o/results.json")).unwrap();
    assert_eq!(
        (&results["format"], &results["results"][0]),
        (&json!(1), &output.result())
    );
}

#[test]
fn a_trace_in_a_checked_folder_is_a_regression_test() {
    let desk = Desk::with(FIGURE_8);
    desk.run("check a.toml --fault commit-old-term-by-count")
        .exits(1);
    let mut trace: Value = serde_json::from_str(&desk.read("reports/latest/a.trace.json")).unwrap();
    desk.write("kept/bug.trace.json", trace.to_string());
    desk.run("check kept")
        .exits(1)
        .says("violated: leader-completeness  kept/bug.trace.json");
    trace["spec"]["protocol"]["faults"] = json!([]);
    desk.write("kept/bug.trace.json", trace.to_string());
    desk.run("check kept")
        .exits(0)
        .says("breaks nothing  kept/bug.trace.json");
    // What an earlier check left in its own folder is not one.
    assert_eq!(desk.run("check . --json").exits(0).results().len(), 2);
}

#[test]
fn a_script_that_no_longer_plays_fails_the_gate_unless_it_was_edited() {
    let desk = accepted();
    desk.write(
        "specs/holds.toml",
        format!("script = ['A appends an entry']\n{SMALL}"),
    );
    desk.run(GATE).complains("cannot happen here");
    edit_baseline(&desk, |entry| {
        entry["spec"]["script"] = json!(["A appends an entry"])
    });
    desk.run(GATE)
        .exits(1)
        .says("the baseline's protocol could take this step");
}

#[test]
fn a_script_that_no_longer_plays_fails_the_merged_shards() {
    let desk = accepted();
    desk.write(
        "specs/holds.toml",
        format!("script = ['A appends an entry']\n{SMALL}"),
    );
    edit_baseline(&desk, |entry| {
        entry["spec"]["script"] = json!(["A appends an entry"])
    });
    desk.run(&format!("{GATE} --shard 1/1 --out one")).exits(1);
    desk.run("merge one --baseline base.json --accept")
        .exits(1)
        .says("could take this step");
}

#[test]
fn zones_may_change_unless_one_is_lost() {
    for (failures, code) in [("", 0), ("failures.lost-zone = 'east'", 1)] {
        let zoned = |zones: &str| format!("{SMALL}cluster.zones = {{ {zones} }}\n{failures}");
        let desk = Desk::with(zoned("east = ['A'], west = ['B', 'C']"));
        desk.run("check a.toml --baseline base.json --accept")
            .exits(0);
        desk.write("a.toml", zoned("east = ['B'], west = ['A', 'C']"));
        desk.run("check a.toml --baseline base.json").exits(code);
    }
}

#[test]
fn a_kept_trace_with_an_unknown_input_fails() {
    let desk = Desk::with(FIGURE_8);
    desk.run("check a.toml --fault commit-old-term-by-count")
        .exits(1);
    let mut trace: Value = serde_json::from_str(&desk.read("reports/latest/a.trace.json")).unwrap();
    trace["steps"][2]["input"] = json!("renamed");
    desk.write("kept/bug.trace.json", trace.to_string());
    desk.run("check kept")
        .exits(1)
        .says("Step 3 has an input that this protocol does not have");
}

#[test]
fn reports_replace_only_reports_and_hide_no_spec() {
    let desk = Desk::with(FIGURE_8);
    desk.write("site/index.html", "mine");
    desk.run("check a.toml --out site")
        .complains("choose another --out");
    assert_eq!(desk.read("site/index.html"), "mine");

    desk.run("check a.toml --fault commit-old-term-by-count --out o")
        .exits(1);
    let kept = desk.read("o/a.trace.json");
    desk.write(
        "o/a.toml",
        format!("{SMALL}protocol.faults = ['vote-not-durable']"),
    );
    desk.run("check o --out o").exits(1);
    assert_eq!(desk.read("o/a.trace.json"), kept);
    assert_eq!(
        desk.run("check . --out o --json").exits(1).results().len(),
        2
    );

    desk.run("check missing.toml --out o").exits(2);
    assert!(desk.read("o/junit.xml").contains("missing.toml"));
}

#[test]
fn a_change_that_can_take_runs_or_checks_away_fails() {
    let cases = [
        ("bounds.tell-commit = false", "bounds.tell-commit=true"),
        ("", "bounds.values=2"),
        ("bounds.walks = 10", "bounds.entries=2"),
        ("script = ['A times out']", "protocol.appends=any"),
        ("properties = ['progress']", "protocol.appends=any"),
        (
            "invariants.old = 'A.commit == 0'\nexpect.violates = 'invariants'",
            "invariants.new=A.commit<0",
        ),
    ];
    for (line, setting) in cases {
        let desk = Desk::with(format!(
            "cluster.servers = 2\nbounds.terms = 1\nbounds.entries = 1\n{line}"
        ));
        desk.run("check a.toml --baseline base.json --accept")
            .exits(0);
        let (key, _) = setting.split_once('=').unwrap();
        desk.run(&format!(
            "check a.toml --baseline base.json --set {setting}"
        ))
        .exits(1)
        .says(&format!("no longer covers the baseline's: {key} was"));
    }
}

#[test]
fn a_regression_trace_cannot_be_emptied_or_cut_short() {
    let desk = Desk::with(FIGURE_8);
    desk.run("check a.toml --fault commit-old-term-by-count")
        .exits(1);
    let mut fixed = desk.json("reports/latest/a.trace.json");
    fixed["spec"]["protocol"]["faults"] = json!([]);
    let keep = |edit: fn(&mut Vec<Value>)| {
        let mut trace = fixed.clone();
        edit(trace["steps"].as_array_mut().unwrap());
        desk.write("kept/bug.trace.json", trace.to_string());
    };
    let gate = "check kept --baseline base.json";
    keep(|_| {});
    desk.run(&format!("{gate} --accept")).exits(0);
    desk.run(gate).exits(0);

    keep(|steps| steps.truncate(3));
    desk.run(gate)
        .exits(1)
        .says("other steps than it had in the baseline");
    for edit in [Vec::clear, |steps: &mut Vec<Value>| {
        steps.retain(|step| !step["cause"]["from"].is_null())
    }] {
        keep(edit);
        desk.run("check kept").exits(1).says("so it tests nothing");
    }

    keep(|_| {});
    let mut baseline = desk.json("base.json");
    baseline["specs"]["kept/bug.trace.json"]["replay"]["steps_taken"] = json!(99);
    desk.write("base.json", baseline.to_string());
    desk.run(gate)
        .exits(1)
        .says("The baseline replayed 99 steps");
}

#[test]
fn the_gate_never_rewrites_its_own_baseline_unasked() {
    let desk = accepted();
    let before = desk.read("reports/latest/this-run.json");
    let mut names = vec![
        "reports/latest/this-run.json",
        "reports/../reports/latest/this-run.json",
    ];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(names[0], desk.path().join("link.json")).unwrap();
        names.push("link.json");
    }
    for name in names {
        desk.run(&format!(
            "check specs --baseline {name} --set bounds.terms=1"
        ))
        .complains("cannot be the baseline");
        assert_eq!(desk.read("reports/latest/this-run.json"), before);
    }
}
