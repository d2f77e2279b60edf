//! The memory cap, checkpoints and sweeps.

use std::fs;
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::{Desk, HUGE, SMALL};

const CHECKPOINT: &str = "reports/latest/a.checkpoint";
const HOLDS: &str = "cluster.servers = 3\nbounds.terms = 'unbounded'\nbounds.entries = 2\n";
const BREAKS: &str = "cluster.servers = 5\nbounds.terms = 'unbounded'\nbounds.entries = 1\n\
    protocol.faults = ['commit-old-term-by-count']\nexpect.violates = 'leader-completeness'";

/// All that must not depend on how a search was run.
fn essence(desk: &Desk, result: &Value) -> Vec<Value> {
    let trace = result["violation"]["trace"]
        .as_str()
        .map(|path| desk.read(path).into());
    [
        "verdict",
        "states",
        "transitions",
        "depth",
        "coverage",
        "reductions",
    ]
    .map(|key| result[key].clone())
    .into_iter()
    .chain(trace)
    .collect()
}

fn stopped(spec: &str) -> Desk {
    let desk = Desk::with(spec);
    desk.run("check a.toml --timeout 500ms")
        .exits(3)
        .says("check --resume=reports/latest/a.checkpoint");
    desk
}

#[cfg(target_os = "linux")]
#[test]
fn a_search_that_spills_finds_the_same_and_stays_under_its_cap() {
    use wait4::Wait4;
    let desk = Desk::with(include_str!("../../specs/bench/core.toml"));
    let whole = desk
        .run("check a.toml --no-reduce --json")
        .exits(0)
        .result();
    assert!(
        whole["peak_memory"].as_u64().unwrap() > 80 << 20,
        "it must need more than the cap"
    );
    let out = fs::File::create(desk.path().join("out")).unwrap();
    let used = desk
        .command("check a.toml --no-reduce --json --threads 2 --max-memory 80MiB")
        .stdout(out)
        .spawn()
        .unwrap()
        .wait4()
        .unwrap();
    assert_eq!(
        essence(&desk, &serde_json::from_str(&desk.read("out")).unwrap()),
        essence(&desk, &whole)
    );
    assert!(
        used.rusage.maxrss <= 80 << 20,
        "{} bytes",
        used.rusage.maxrss
    );
    assert_eq!(
        fs::read_dir(desk.path().join("reports/latest"))
            .unwrap()
            .count(),
        4,
        "only the reports are left"
    );
}

#[test]
fn a_run_that_is_killed_at_twenty_moments_resumes_to_the_same_end() {
    let mut rng = fastrand::Rng::with_seed(11);
    let mut mid_write = 0;
    for spec in [HOLDS, BREAKS] {
        let desk = Desk::with(spec);
        let checkpoint = desk.path().join(CHECKPOINT);
        let part = desk.path().join(format!("{CHECKPOINT}.part"));
        let unbroken = desk.run("check a.toml --json").exits(0).result();
        let expected = essence(&desk, &unbroken);
        let seconds = unbroken["seconds"].as_f64().unwrap();
        let mut kills = 0;
        while kills < 10 {
            let mut child = desk
                .command("check a.toml --checkpoint-every 30ms")
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            let moment = Instant::now() + Duration::from_secs_f64(seconds * rng.f64());
            let aims_at_write = kills % 2 == 0;
            while child.try_wait().unwrap().is_none()
                && !(Instant::now() >= moment
                    && checkpoint.exists()
                    && (!aims_at_write || part.exists()))
            {
                std::thread::sleep(Duration::from_micros(200));
            }
            child.kill().unwrap();
            child.wait().unwrap();
            if checkpoint.exists() {
                kills += 1;
                mid_write += u32::from(part.exists());
                let resumed = desk
                    .run(&format!(
                        "check --resume {CHECKPOINT} --json --threads {}",
                        rng.u8(1..4)
                    ))
                    .exits(0)
                    .result();
                assert_eq!(essence(&desk, &resumed), expected);
                assert!(!checkpoint.exists() && !part.exists());
            }
        }
    }
    assert!(mid_write > 0);
}

#[test]
fn a_checkpoint_that_is_damaged_or_misused_is_refused_and_left_alone() {
    let desk = stopped(HUGE);
    let resume = format!("check --timeout 100ms --resume {CHECKPOINT}");
    let whole = fs::read(desk.path().join(CHECKPOINT)).unwrap();
    desk.run(&format!("{resume} a.toml --set bounds.entries=3"))
        .complains("it is of another spec");
    desk.run(&format!("{resume} --order dfs"))
        .complains("as it was begun");
    desk.run("check --resume a.toml")
        .complains("not a checkpoint");

    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for damaged in [
        &whole[..whole.len() - 1],
        &whole[..whole.len() / 2],
        &flipped,
    ] {
        desk.write(CHECKPOINT, damaged);
        desk.run(&resume).complains("damaged or cut short");
    }
}

/// `body` with the checksum that makes it an undamaged checkpoint.
fn sealed(body: &[u8]) -> Vec<u8> {
    [body, &xxhash_rust::xxh3::xxh3_128(body).to_le_bytes()].concat()
}

#[test]
fn a_checkpoint_whose_states_cannot_be_reused_is_checked_afresh_and_left_alone() {
    let desk = stopped(HUGE);
    let whole = fs::read(desk.path().join(CHECKPOINT)).unwrap();
    // Each of these is sealed again, as another build would have written it.
    for (old, new, cause) in [
        (
            "\"digest\":\"",
            "\"digest\":\"0",
            "another build of the protocol",
        ),
        (
            "\"version\":\"",
            "\"version\":\"9",
            "another build of the protocol",
        ),
        (
            "\"faults\":[]",
            "\"faults\":[\"vote-not-durable\"]",
            "no longer give the answers",
        ),
        (", format ", ", format 9", "it has format 9"),
    ] {
        let place = whole
            .windows(old.len())
            .position(|window| window == old.as_bytes())
            .unwrap();
        let rest = &whole[place + old.len()..whole.len() - 16];
        let edited = sealed(&[&whole[..place], new.as_bytes(), rest].concat());
        desk.write(CHECKPOINT, &edited);
        let result = desk
            .run(&format!("check --resume {CHECKPOINT} --json --timeout 2s"))
            .result();
        assert!(
            result["notes"][0].as_str().unwrap().contains(cause),
            "{result}"
        );
        assert!(result["states"].as_u64() > Some(0));
        assert_ne!(result["incomplete"]["checkpoint"], CHECKPOINT);
        assert!(fs::read(desk.path().join(CHECKPOINT)).unwrap() == edited);
    }
}

#[test]
fn a_checkpoint_of_the_first_release_gets_its_verdict() {
    let desk = Desk::with(SMALL);
    let expected = desk.run("check a.toml --json").exits(0).result();
    fs::remove_file(desk.path().join("a.toml")).unwrap();
    let old = sealed(include_bytes!("fixtures/format-3.checkpoint-header"));
    desk.write(CHECKPOINT, &old);
    let output = desk
        .run(&format!("check --resume {CHECKPOINT} --json"))
        .exits(0);
    assert!(
        output.stderr.contains("checked afresh"),
        "{}",
        output.stderr
    );
    assert_eq!(essence(&desk, &output.result()), essence(&desk, &expected));
    assert!(fs::read(desk.path().join(CHECKPOINT)).unwrap() == old);
}

#[test]
fn a_new_run_never_replaces_an_earlier_checkpoint() {
    let desk = stopped(HUGE);
    let first = fs::read(desk.path().join(CHECKPOINT)).unwrap();
    desk.run("check a.toml --timeout 300ms")
        .exits(3)
        .says("a-2.checkpoint");
    desk.run("check a.toml --set cluster.servers=1").exits(0);
    assert!(fs::read(desk.path().join(CHECKPOINT)).unwrap() == first);
}

#[cfg(unix)]
#[test]
fn a_full_disk_ends_it_incomplete_with_its_last_checkpoint_intact() {
    let desk = stopped(HUGE);
    let last = fs::read(desk.path().join(CHECKPOINT)).unwrap();
    for flags in [
        "--checkpoint-every 100ms",
        "--no-checkpoint --max-memory 200MiB",
    ] {
        // No file may pass 32 KiB.
        let script = format!(
            "trap '' XFSZ; ulimit -f 64; exec \"$0\" check --resume {CHECKPOINT} --json --timeout 60s {flags}"
        );
        let mut shell = std::process::Command::new("sh");
        shell
            .current_dir(desk.path())
            .args(["-c", &script, env!("CARGO_BIN_EXE_raftcheck")])
            .env_remove("GITHUB_ACTIONS");
        let result = crate::Output::from(shell.output().unwrap())
            .exits(3)
            .result();
        assert_eq!(
            [
                &result["verdict"],
                &result["incomplete"]["reason"],
                &result["incomplete"]["checkpoint"]
            ],
            ["incomplete", "disk", CHECKPOINT]
        );
        assert!(fs::read(desk.path().join(CHECKPOINT)).unwrap() == last);
    }
    desk.run(&format!("check --resume {CHECKPOINT} --timeout 100ms"))
        .exits(3);
}

#[test]
fn a_sweep_raises_a_bound_until_it_ends() {
    let desk = Desk::with("cluster.servers = 3\nbounds.terms = 1\nbounds.entries = 1");
    let states: Vec<_> = desk
        .run("sweep a.toml bounds.terms --to 3 --json")
        .exits(0)
        .results()
        .iter()
        .map(|result| result["states"].as_u64())
        .collect();
    assert!(states.len() == 3 && states.is_sorted());
    desk.run("sweep a.toml Bounds.Terms --fault commit-old-term-by-count")
        .exits(1)
        .says("violated");
    desk.run("sweep a.toml bounds.entries --timeout 200ms")
        .exits(0)
        .says("incomplete");
    desk.run("sweep a.toml cluster.servers --set bounds.entries=0")
        .exits(0)
        .says("It goes no higher");
    desk.run("sweep a.toml bounds.entires")
        .complains("Did you mean `entries`");
}
