//! What each feature costs, in transitions a second, at two sizes.

use bytesize::ByteSize;
use indicatif::HumanCount;

use crate::run::Run;

/// Each goes on top of three servers and three terms. The first is the one to compare with.
const FEATURES: [(&str, &str); 14] = [
    ("core", ""),
    ("depth first", "--order dfs"),
    ("unbounded terms", "--set bounds.terms=unbounded"),
    ("five servers", "--set cluster.servers=5"),
    ("joint consensus", "--set cluster.changes=[{voters=['B','C']}]"),
    ("snapshots", "--set protocol.snapshots=true"),
    ("a queued disk", "--set protocol.disk=queued"),
    ("pre-vote, stickiness", "--set protocol.pre-vote=true --set protocol.sticky-leader=true"),
    ("ReadIndex", "--set bounds.writes=1 --set bounds.reads=1"),
    (
        "leases",
        "--set bounds.writes=1 --set bounds.reads=1 --set protocol.reads=lease --set protocol.clocks=bounded-drift",
    ),
    ("effects", "--set bounds.writes=1 --set clients.commands=[order]"),
    ("an invariant", "--set invariants.i=servers.all(s,s.commit<=s.last_index)"),
    ("progress", "--set properties=[progress]"),
    (
        "raft-rs",
        "--allow-adapter --set adapter={command=['cargo','run','-qr','--bin','raftcheck-raft-rs'],timeout=600}",
    ),
];

pub fn main() {
    // The adapter's build must not be timed.
    Run::check("verdict", &format!("--set bounds.terms=1 {}", FEATURES[FEATURES.len() - 1].1));
    println!(
        "\nWith 3 terms and 5 entries. Unreduced for 5 s, then reduced for 1 s and for 10 s:\n"
    );
    println!(
        "| feature | unreduced: transitions a second | reduced: states in 1 s | in 10 s | transitions a second | in audits | peak |\n|---|--:|--:|--:|--:|--:|--:|"
    );
    let mut cores = [None; 2];
    for (name, flags) in FEATURES {
        let run = |more: &str| {
            Run::check(
                "verdict",
                &format!("--threads 2 --set bounds.terms=3 --set bounds.entries=5 {flags} {more}"),
            )
        };
        let rate = |run: &Run, core: &mut Option<f64>| {
            let rate = run.report.transitions as f64 / run.report.seconds;
            format!(
                "{} ({:.0}%)",
                HumanCount(rate as u64),
                100.0 * rate / *core.get_or_insert(rate)
            )
        };
        let plain = (!flags.contains("unbounded")).then(|| run("--timeout 5s --no-reduce"));
        let (small, large) = (run("--timeout 1s"), run("--timeout 10s"));
        println!(
            "| {name} | {} | {} | {} | {} | {:.0}% | {} |",
            plain.map(|plain| rate(&plain, &mut cores[0])).unwrap_or_default(),
            HumanCount(small.report.states),
            HumanCount(large.report.states),
            rate(&large, &mut cores[1]),
            100.0 * large.report.audit_seconds / large.report.seconds,
            ByteSize(large.peak_bytes),
        );
    }
}

pub fn spilling() {
    println!(
        "\nspecs/bench/large.toml, with no reduction:\n\n| cap | states | seconds | peak | bytes a state |\n|---|--:|--:|--:|--:|"
    );
    let counts = ["16GiB", "512MiB"].map(|cap| {
        let run = Run::check("large", &format!("--no-reduce --threads 2 --max-memory {cap}"));
        let (states, seconds, peak) =
            (HumanCount(run.report.states), run.report.seconds, ByteSize(run.peak_bytes));
        println!("| {cap} | {states} | {seconds:.1} | {peak} | {:.1} |", run.bytes_a_state());
        (run.report.verdict, run.report.states, run.report.transitions, run.report.depth)
    });
    assert_eq!(counts[0], counts[1], "the cap must change nothing");
}
