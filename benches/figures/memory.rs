//! What a search of 50 million states or more takes for each.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Instant;

use bytesize::ByteSize;
use indicatif::HumanCount;
use wait4::Wait4;

use crate::features::{FEATURES, words};
use crate::run::{OUT, Run, raftcheck};

const STATES: u64 = 50_000_000;

/// Features, each with enough entries that 3 terms have that many states. The slowest is first.
const LARGE: [(&str, u8); FEATURES.len()] = [
    ("progress", 6),
    ("core", 7),
    ("depth first", 7),
    ("unbounded terms", 6),
    ("five servers", 3),
    ("joint consensus", 4),
    ("snapshots", 5),
    ("a queued disk", 2),
    ("pre-vote, stickiness", 2),
    ("ReadIndex", 3),
    ("leases", 3),
    ("effects", 4),
    ("an invariant", 7),
    ("raft-rs", 4),
];

pub fn main() {
    println!(
        "\nReduced searches of 3 terms, unless unbounded, each stopped just past 50 million states:\n\n| feature | entries | states | seconds | peak | bytes a state |\n|---|--:|--:|--:|--:|--:|"
    );
    for (name, entries) in LARGE {
        let (_, flags) = FEATURES
            .iter()
            .find(|(known, _)| *known == name)
            .expect("it is a feature");
        let mut child = raftcheck(&words((3, entries), flags))
            .args(["--out", OUT])
            .stderr(Stdio::piped())
            .spawn()
            .expect("it starts");
        let start = Instant::now();
        let progress = BufReader::new(child.stderr.take().expect("it is piped")).lines();
        let count = |line: String| line.split_once(" states")?.0.replace(',', "").parse().ok();
        let states: Option<u64> = progress
            .map_while(Result::ok)
            .filter_map(count)
            .find(|&states| states > STATES);
        child.kill().expect("it can be stopped");
        let peak = child.wait4().expect("it ends").rusage.maxrss;
        let states = states.unwrap_or_else(|| panic!("{name} has too few states"));
        let each = peak as f64 / states as f64;
        println!(
            "| {name} | {entries} | {} | {} | {} | {each:.1} |",
            HumanCount(states),
            start.elapsed().as_secs(),
            ByteSize(peak)
        );
    }
}

pub fn spilling() {
    println!(
        "\nspecs/bench/large.toml, with no reduction:\n\n| cap | states | seconds | peak | bytes a state |\n|---|--:|--:|--:|--:|"
    );
    let counts = ["16GiB", "512MiB"].map(|cap| {
        let run = Run::check(
            "large",
            &format!("--no-reduce --threads 2 --max-memory {cap}"),
        );
        let states = HumanCount(run.report.states);
        let seconds = run.report.seconds;
        let peak = ByteSize(run.peak_bytes);
        println!(
            "| {cap} | {states} | {seconds:.1} | {peak} | {:.1} |",
            run.bytes_a_state()
        );
        (
            run.report.verdict,
            run.report.states,
            run.report.transitions,
            run.report.depth,
        )
    });
    assert_eq!(counts[0], counts[1], "the cap must change nothing");
}
