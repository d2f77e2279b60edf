//! No command replaces a file of the user's, or leaves one of its own that misleads.

use std::fs;

use crate::{Desk, HUGE, SMALL};

const BREAK: &str = "check a.toml --fault vote-not-durable";
const TRACE: &str = "reports/latest/a.trace.json";

#[test]
fn an_export_replaces_only_an_earlier_export_of_its_kind() {
    let desk = Desk::with(SMALL);
    desk.run(BREAK).exits(1);
    let trace = desk.read(TRACE);
    for format in ["html", "svg", "mermaid", "itf", "spec"] {
        for victim in [TRACE, "a.toml"] {
            desk.run(&format!("export {TRACE} --format {format} --out {victim}"))
                .complains("would replace it");
        }
        desk.run(&format!("export {TRACE} --format {format} --out {format}"))
            .exits(0);
    }
    assert_eq!([desk.read(TRACE), desk.read("a.toml")], [&trace, SMALL]);

    desk.run(&format!(
        "{BREAK} --set cluster.servers=[X,Y,Z] --set title=other"
    ))
    .exits(1);
    for format in ["html", "svg", "mermaid", "itf"] {
        let before = desk.read(format);
        desk.run(&format!("export {TRACE} --format {format} --out {format}"))
            .exits(0);
        assert_ne!(desk.read(format), before);
    }
    desk.run(&format!("export {TRACE} --format spec --out spec"))
        .complains("would replace it");
    desk.run(&format!("export {TRACE} --format svg --out html"))
        .complains("would replace it");
}

#[test]
fn a_trace_that_no_check_of_this_spec_wrote_is_left_alone() {
    let desk = Desk::with(SMALL);
    desk.write("a.trace.json", "mine");
    desk.write("a-2.trace.html", "mine too");
    for _ in 0..2 {
        desk.run(&format!("{BREAK} --out ."))
            .exits(1)
            .says("a-3.trace.json");
    }
    // Once the user has edited it, the trace is theirs too.
    desk.write("a-3.trace.json", "edited");
    desk.run(&format!("{BREAK} --out ."))
        .exits(1)
        .says("a-4.trace.json");
    desk.run("check a.toml --out .").exits(0);
    let kept = ["a.trace.json", "a-2.trace.html", "a-3.trace.json"].map(|name| desk.read(name));
    assert_eq!(kept, ["mine", "mine too", "edited"]);
}

#[test]
fn a_file_that_took_a_reports_place_is_left_alone() {
    for name in [
        "results.json",
        "junit.xml",
        "summary.md",
        "index.html",
        "this-run.json",
        "this-run.md",
    ] {
        let desk = Desk::with(SMALL.replace("terms = 2", "terms = 1"));
        let gate = "check a.toml --out . --baseline base.json --accept";
        desk.run(gate).exits(0);
        desk.write(name, "mine");
        desk.run(gate).complains("would replace it");
        assert_eq!(desk.read(name), "mine");
    }
}

#[test]
fn a_fixed_spec_leaves_no_trace_behind_and_other_specs_keep_theirs() {
    let broken = format!("{SMALL}protocol.faults = ['vote-not-durable']");
    for has_manifest in [true, false] {
        let desk = Desk::with(&broken);
        desk.write("b.toml", &broken);
        desk.run("check a.toml b.toml --out o").exits(1);
        if !has_manifest {
            fs::remove_file(desk.path().join("o/.raftcheck-traces.json")).unwrap();
        }
        desk.write("a.toml", HUGE);
        desk.run("check a.toml --out o --timeout 10ms").exits(3);
        assert!(
            desk.has("o/a.trace.json"),
            "only a verdict supersedes a counterexample"
        );
        desk.write("a.toml", SMALL);
        desk.run("check a.toml --out o").exits(0);
        let left = ["a.trace.json", "a.trace.html", "b.trace.json"]
            .map(|name| desk.has(&format!("o/{name}")));
        assert_eq!(left, [false, false, true]);
    }

    let desk = Desk::with(&broken);
    desk.run("check . --out .").exits(1);
    desk.write("a.toml", SMALL);
    desk.run("check . --out .").exits(0);
    desk.run("check .").exits(0);
}

#[test]
fn a_run_that_is_killed_or_refused_leaves_no_passing_report() {
    let desk = Desk::with(SMALL);
    desk.write("huge.toml", HUGE);
    let pass = "check a.toml --baseline base.json --accept";
    let assert_withdrawn = || {
        for name in ["summary.md", "index.html", "junit.xml"] {
            let text = desk.read(&format!("reports/latest/{name}"));
            assert!(
                text.contains("has not finished") && !text.contains("a.toml"),
                "{name}"
            );
        }
        assert_eq!(desk.json("reports/latest/results.json")["finished"], false);
    };
    desk.run(pass).exits(0);
    drop(desk.start_searching(
        desk.command("check huge.toml --baseline base.json --threads 1"),
        "huge",
    ));
    assert_withdrawn();
    assert!(!desk.has("reports/latest/this-run.json"));
    desk.run("merge reports/latest --out merged")
        .exits(1)
        .says("has not finished");

    for flag in [
        "--set nonsense",
        "--baseline missing.json",
        "--resume a.toml",
    ] {
        desk.run(pass).exits(0);
        desk.run(&format!("check a.toml {flag}")).exits(2);
        assert_withdrawn();
    }
}

#[test]
fn a_folder_that_cannot_be_written_is_refused_before_the_search() {
    let desk = Desk::with(HUGE);
    for command in [
        "check a.toml",
        "simulate a.toml",
        "sweep a.toml bounds.terms",
    ] {
        let output = desk.run(&format!("{command} --out a.toml/inside --timeout 30s"));
        assert_eq!(output.complains("cannot write it").stdout, "");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_is_lost_fails_the_command() {
    let desk = Desk::with(SMALL);
    desk.run(BREAK).exits(1);
    for command in [
        &format!("export {TRACE}"),
        "check a.toml",
        "check a.toml --json",
        "schema",
        "--help",
    ] {
        let full = fs::File::options().write(true).open("/dev/full").unwrap();
        crate::Output::from(desk.command(command).stdout(full).output().unwrap())
            .complains("stdout: cannot write to it");
    }
    assert!(
        desk.read("reports/latest/summary.md")
            .contains("1 of 1 specs")
    );
}

#[cfg(unix)]
#[test]
fn runs_that_share_a_folder_keep_their_own_checkpoints() {
    let desk = Desk::with(HUGE);
    let first = desk.start_searching(desk.command("check a.toml --json --threads 1"), "a");
    // Both begin before the first has saved anything. One saves, and the other ends with a verdict.
    let second = desk.start_searching(
        desk.command("check a.toml --json --threads 1 --set bounds.entries=3"),
        "a-2",
    );
    desk.run("check a.toml --set cluster.servers=1").exits(0);
    std::thread::sleep(std::time::Duration::from_millis(500));
    for (running, entries) in [(second, 3), (first, 4)] {
        running.signal("TERM");
        let result = running.wait().exits(3).result();
        let path = result["incomplete"]["checkpoint"].as_str().unwrap();
        let resumed = desk
            .run(&format!("check --resume {path} --json --timeout 10ms"))
            .exits(3)
            .result();
        assert_eq!(resumed["resolved_spec"]["bounds"]["entries"], entries);
    }
    assert!(desk.has("reports/latest/a.checkpoint") && desk.has("reports/latest/a-2.checkpoint"));
}

#[cfg(unix)]
#[test]
fn a_dangling_link_fails_a_folder_only_if_it_could_be_a_spec() {
    let desk = Desk::with(SMALL);
    let dangle = |name| std::os::unix::fs::symlink("me@here.123", desk.path().join(name)).unwrap();
    dangle(".#a.toml");
    dangle("notes.txt");
    desk.run("check .").exits(0);
    dangle("b.toml");
    desk.run("check .").complains("b.toml");
}

#[test]
fn every_report_counts_the_specs_that_fail_fast_skipped() {
    let desk = Desk::with(SMALL);
    desk.write("b.toml", SMALL);
    desk.write("c.toml", SMALL);
    desk.run("check . --fault vote-not-durable --fail-fast --out o")
        .exits(1)
        .says("0 of 3 specs as expected, 1 failed, 2 skipped");
    for name in ["o/index.html", "o/summary.md"] {
        let headline = "0 of 3 specs did what they expect. --fail-fast skipped 2.";
        assert!(desk.read(name).contains(headline), "{name}");
    }
    assert_eq!(desk.read("o/junit.xml").matches("<skipped").count(), 2);
    assert_eq!(desk.json("o/results.json")["skipped"][1], "./c.toml");
}

#[test]
fn every_report_has_the_whole_of_a_scripts_error() {
    let desk = Desk::with(SMALL);
    desk.write(
        "b.toml",
        format!("script = ['A appends an entry']\n{SMALL}"),
    );
    desk.run("check a.toml b.toml --out o").exits(2);
    for name in ["index.html", "summary.md", "junit.xml", "results.json"] {
        let report = desk.read(&format!("o/{name}"));
        assert!(report.contains("C times out and stands"), "{name}");
    }
}
