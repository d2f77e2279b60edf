//! The Python template, and adapters that misbehave.

use std::process::{Command, Stdio};
use std::time::Duration;

use crate::Desk;

const ADAPTER: &str = include_str!("fixtures/released_adapter.py");
const TOY: &str = include_str!("../../adapters/python/toy.py");
const CHECK: &str = "check a.toml --allow-adapter";
const FIXED: &str = "check a.toml --allow-adapter --set adapter.options.fixed=true";

/// With `old` in the adapter or the toy replaced by `new`.
fn toy(old: &str, new: &str) -> Desk {
    assert!(ADAPTER.contains(old) || TOY.contains(old));
    let desk = Desk::with(
        "cluster.servers = 3\nbounds = { terms = 1, entries = 1 }\nadapter = { command = ['python3', 'adapter.py'], timeout = 3 }",
    );
    desk.write(
        "adapter.py",
        format!("open('ran', 'w')\n{}", ADAPTER.replace(old, new)),
    );
    desk.write("toy.py", TOY.replace(old, new));
    desk
}

#[test]
#[ignore = "it needs Python, so .ci/run runs it"]
fn the_planted_bug_is_found_and_replays_and_the_fix_holds() {
    let desk = toy("", "");
    desk.run(CHECK)
        .exits(1)
        .says("has forgotten its vote")
        .says("were both elected");
    desk.run("replay reports/latest/a.trace.json --allow-adapter")
        .exits(1)
        .says("Reproduced");
    desk.run(FIXED)
        .exits(0)
        .says("assumes that the adapter's key is complete");
    desk.run(&format!("{FIXED} --set properties=[progress]"))
        .exits(0);
    desk.run(&format!(
        "{FIXED} --set bounds.writes=1 --set expect.reaches=[write-answered]"
    ))
    .exits(0);
}

#[test]
#[ignore = "it needs Python, so .ci/run runs it"]
fn a_start_that_fills_the_pipe_gives_the_same_result() {
    let desk = toy("", "");
    let padded = format!("--set adapter.options.padding={}", "x".repeat(5_000));
    desk.run(&format!("{CHECK} {padded}"))
        .exits(1)
        .says("were both elected");
    desk.run(&format!("{FIXED} {padded}"))
        .exits(0)
        .says("and all agreed");
}

#[test]
#[ignore = "it needs Python, so .ci/run runs it"]
fn nothing_runs_a_command_unasked() {
    let desk = toy("", "");
    desk.run(CHECK).exits(1);
    std::fs::remove_file(desk.path().join("ran")).unwrap();
    let trace = "reports/latest/a.trace.json";
    for command in ["check", "simulate"]
        .map(|command| format!("{command} a.toml"))
        .into_iter()
        .chain([
            "sweep a.toml bounds.terms".to_owned(),
            format!("check {trace} --out other"),
            format!("replay {trace}"),
        ])
    {
        desk.run(&command).complains("--allow-adapter");
    }
    desk.run(&format!("export {trace}")).exits(0);
    assert!(!desk.path().join("ran").exists());
}

#[test]
#[ignore = "it needs Python, so .ci/run runs it"]
fn a_key_that_leaves_out_state_never_holds() {
    // On five servers, a candidate with one vote more looks the same, and so nobody is ever elected.
    let desk = toy("sorted(server.votes), ", "");
    desk.run(&format!(
        "{FIXED} --set cluster.servers=5 --set bounds.entries=0 --set bounds.candidates=1"
    ))
    .complains("leaves out real state");
}

#[test]
#[ignore = "it needs Python, so .ci/run runs it"]
fn a_server_that_is_not_deterministic_never_holds() {
    // Whether it asks for votes depends on how often its process has timed out.
    let moody = "Toy.mood = getattr(Toy, 'mood', 0) + 1; server.time_out(); Toy.mood % 2 or server.outbox.clear()";
    let desk = toy("server.time_out()", moody);
    desk.run(FIXED).complains("not deterministic");
}

#[test]
#[ignore = "it needs Python, so .ci/run runs it"]
fn a_panic_is_a_violation_with_a_trace() {
    let desk = toy("self.commit = index", "assert False, 'no commits here'");
    desk.run(FIXED)
        .exits(1)
        .says("violated: no-panic")
        .says("no commits here")
        .says("stores index 1");
}

#[test]
#[ignore = "it needs Python, so .ci/run runs it"]
fn an_adapter_that_fails_is_an_error_that_names_the_input_and_leaves_nothing() {
    let hang = "import subprocess; child = subprocess.Popen(['sleep', '60']); print(child.pid, file=open('pids', 'a'), flush=True); child.wait()";
    for (deed, cause) in [
        (hang, "gave no reply within 3 s"),
        ("sys.exit(7)", "ended without a reply (exit status: 7)"),
        ("print('hello')", "sent a line that is no reply"),
        ("server.vote = 9", "there is no server 9"),
    ] {
        let desk = toy("server.propose(cue[\"data\"])", deed);
        desk.write("pids", "");
        desk.run(FIXED)
            .complains(cause)
            .complains("input: {\"kind\":\"propose\"");
        for pid in desk.read("pids").lines() {
            assert!(!is_running(pid), "{pid} still runs");
        }
    }
    toy("", "")
        .run(&format!("{CHECK} --set adapter.command=[./missing]"))
        .complains("cannot start ./missing");
}

#[test]
#[ignore = "it needs Python, so .ci/run runs it"]
fn a_setting_that_an_adapter_would_not_obey_is_refused() {
    for flags in [
        "--fault vote-not-durable",
        "--set protocol.pre-vote=true",
        "--set bounds.tell-commit=false",
    ] {
        toy("", "")
            .run(&format!("{CHECK} {flags}"))
            .complains("only the model obeys");
    }
    toy("", "")
        .run(&format!("{CHECK} --set bounds.terms=unbounded"))
        .complains("an adapter rules out");
}

/// The fixed toy, whose vote is lost by one restart of many. Its key does not count them.
fn forgetful(restart: u16) -> Desk {
    let counted = "self.restarts = getattr(self, 'restarts', 0) + 1\n        if self.restarts == ";
    toy("if not self.is_fixed", &format!("{counted}{restart}"))
}

#[test]
#[ignore = "it needs Python, so .ci/run runs it"]
fn a_key_that_leaves_out_a_counter_never_holds_however_large_the_search() {
    for (restart, terms) in [(5, 1), (5, 2), (40, 2), (256, 2)] {
        let bounds = format!("--set bounds.terms={terms} --set bounds.candidates=1");
        forgetful(restart)
            .run(&format!("{FIXED} {bounds}"))
            .complains("leaves out real state");
    }
}

#[test]
#[ignore = "it needs Python, so .ci/run runs it"]
fn a_counterexample_that_only_the_key_made_is_a_fault_of_the_key() {
    // From its process's third timeout on, a candidate wins alone. No key shows that count.
    let desk = toy(
        "self.count(self.id)",
        "Toy.timeouts = getattr(Toy, 'timeouts', 0) + 1\n        self.count(self.id)\n        Toy.timeouts < 3 or self.count(-1)",
    );
    desk.run(&format!("{FIXED} --threads 1"))
        .complains("leaves out real state");
    assert!(!desk.path().join("reports/latest/a.trace.json").exists());
}

#[test]
#[ignore = "it needs Python, so .ci/run runs it"]
fn an_adapter_meets_partitions_and_lost_disks() {
    let desk = toy("", "");
    let split = "--set failures.partition=[['A'],['B','C']]";
    desk.run(&format!("{FIXED} {split} --set expect.reaches=[commit]"))
        .exits(0)
        .says("minority-stays-silent");
    desk.run(&format!(
        "{FIXED} --set failures.partition=[['A'],['B'],['C']] --set expect.avoids=[leader-elected]"
    ))
    .exits(0);
    desk.run(&format!("{FIXED} --set bounds.wipes=1"))
        .exits(1)
        .says("loses its disk");
    desk.run("replay reports/latest/a.trace.json --allow-adapter")
        .exits(1)
        .says("Reproduced");
}

#[test]
#[ignore = "it needs Python, so .ci/run runs it"]
fn a_timeout_that_raises_no_term_reaches_an_adapter_in_the_top_term() {
    let desk = toy(
        "def time_out(self) -> None:",
        "def time_out(self) -> None:\n        if self.term:\n            self.follow()\n            self.vote = None\n            return",
    );
    desk.run(FIXED).exits(1).says("were both elected");
}

#[test]
#[ignore = "it needs Python, so .ci/run runs it"]
fn an_adapters_stderr_is_shown_once_and_as_text() {
    let noisy = r"print('::error::\x1b[31mred\x07 ##[error]', file=sys.stderr); server.time_out()";
    let output = toy("server.time_out()", noisy).run(FIXED).exits(0);
    assert_eq!(output.stderr, "adapter: ::error::red ## [error]\n");
}

#[test]
#[ignore = "it needs Python, so .ci/run runs it"]
fn an_adapter_does_not_outlive_a_raftcheck_that_is_killed() {
    let hang = "import subprocess; child = subprocess.Popen(['sleep', '60']); print(child.pid, file=open('pids', 'a'), flush=True); child.wait()";
    let desk = toy("server.propose(cue[\"data\"])", hang);
    desk.write("pids", "");
    let command = format!("{FIXED} --threads 1 --set adapter.timeout=60");
    let mut raftcheck = desk
        .command(&command)
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    wait_until(|| desk.read("pids").ends_with('\n'));
    raftcheck.kill().unwrap();
    raftcheck.wait().unwrap();
    wait_until(|| !is_running(desk.read("pids").trim()));
}

fn is_running(pid: &str) -> bool {
    let state = Command::new("ps")
        .args(["-o", "stat=", "-p", pid])
        .output()
        .unwrap()
        .stdout;
    !state.is_empty() && !state.starts_with(b"Z")
}

#[track_caller]
fn wait_until(is_so: impl Fn() -> bool) {
    let happened = (0..600).any(|_| {
        std::thread::sleep(Duration::from_millis(50));
        is_so()
    });
    assert!(happened, "it did not happen within 30 s");
}

#[test]
#[ignore = "it needs Python, so .ci/run runs it"]
fn a_counter_that_shows_at_only_one_count_is_found() {
    for count in [8, 23] {
        let lapse =
            format!("if self.vote in (None, sender) or getattr(self, 'restarts', 0) == {count}:");
        let desk = toy(
            "if self.vote in (None, sender) and message[\"last\"] >= self.last():",
            &lapse,
        );
        let counted =
            "def restart(self) -> None:\n        self.restarts = getattr(self, 'restarts', 0) + 1";
        desk.write(
            "toy.py",
            desk.read("toy.py")
                .replace("def restart(self) -> None:", counted),
        );
        desk.run(&format!("{FIXED} --set bounds.entries=0"))
            .complains("leaves out real state");
    }
}

#[test]
#[ignore = "it needs Python, so .ci/run runs it"]
fn a_no_op_that_passes_the_bound_is_reported_and_cannot_empty_the_search() {
    let elected = "self.role, self.votes = \"leader\", set()";
    let desk = toy(
        elected,
        &format!("{elected}; self.log = [*self.log, {{'term': self.term, 'data': ''}}]"),
    );
    desk.run(&format!("{CHECK} --set bounds.entries=0"))
        .exits(3)
        .says("no election fits");
    let two_terms = format!("{FIXED} --set bounds.terms=2 --set bounds.candidates=1");
    desk.run(&two_terms)
        .exits(0)
        .says("passes bounds.entries by itself");
}

#[test]
#[ignore = "it needs Python, so .ci/run runs it"]
fn a_panic_at_a_bound_says_so() {
    let desk = toy(
        "self.acknowledge(self.id, len(self.log))",
        "assert len(self.log) < 2",
    );
    desk.run(FIXED)
        .exits(1)
        .says("panics on")
        .says("going past bounds.entries");
}

#[test]
#[ignore = "it needs Python, so .ci/run runs it"]
fn milestones_and_progress_claim_only_what_an_adapter_shows() {
    let desk = toy("", "");
    desk.run(&format!("{FIXED} --set expect.avoids=[hand-over]"))
        .complains("cannot show hand-over");
    let wiped = "--set cluster.servers=2 --set bounds.entries=0 --set bounds.wipes=1 --set properties=[progress]";
    let output = desk.run(&format!("{FIXED} {wiped}"));
    assert!(
        output.code < 2 && !output.stdout.contains("No quorum is left"),
        "{}",
        output.stdout
    );

    let bootstrap = "server = Toy(start[\"id\"], start[\"config\"][\"voters\"], is_fixed)";
    let desk = toy(
        bootstrap,
        &format!("{bootstrap}; server.term = 1; server.log = [{{'term': 1, 'data': ''}}]"),
    );
    let one_election = "--set bounds.terms=2 --set expect.reaches=[leader-elected] --set expect.avoids=[leader-change]";
    desk.run(&format!("{FIXED} {one_election}")).exits(0);
}
