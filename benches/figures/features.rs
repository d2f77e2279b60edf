//! What each feature costs, in transitions a second, at several sizes.

use bytesize::ByteSize;
use indicatif::HumanCount;
use raftcheck::report::Verdict;

use crate::run::{Run, check, median};

/// Each goes on top of three servers. The first is the one to compare with.
pub const FEATURES: [(&str, &str); 14] = [
    ("core", ""),
    ("depth first", "--order dfs"),
    ("unbounded terms", "--set bounds.terms=unbounded"),
    ("five servers", "--set cluster.servers=5"),
    (
        "joint consensus",
        "--set cluster.changes=[{voters=['B','C']}]",
    ),
    ("snapshots", "--set protocol.snapshots=true"),
    ("a queued disk", "--set protocol.disk=queued"),
    (
        "pre-vote, stickiness",
        "--set protocol.pre-vote=true --set protocol.sticky-leader=true",
    ),
    ("ReadIndex", "--set bounds.writes=1 --set bounds.reads=1"),
    (
        "leases",
        "--set bounds.writes=1 --set bounds.reads=1 --set protocol.reads=lease --set protocol.clocks=bounded-drift",
    ),
    (
        "effects",
        "--set bounds.writes=1 --set clients.commands=[order]",
    ),
    (
        "an invariant",
        "--set invariants.i=servers.all(s,s.commit<=s.last_index)",
    ),
    ("progress", "--set properties=[progress]"),
    (
        "raft-rs",
        "--allow-adapter --set adapter={command=['cargo','run','-qr','--bin','raftcheck-raft-rs'],timeout=600}",
    ),
];

/// Terms and entries, from small to large. Searches of the largest are cut short.
const SIZES: [(u8, u8); 6] = [(2, 1), (2, 2), (3, 2), (3, 3), (3, 4), (3, 5)];

/// The words that check a feature with these terms and entries.
pub fn words((terms, entries): (u8, u8), flags: &str) -> String {
    let bounds = format!("--set bounds.terms={terms} --set bounds.entries={entries}");
    check("verdict", &format!("--threads 2 {bounds} {flags}"))
}

pub fn main() {
    // The adapter's build must not be timed.
    Run::check(
        "verdict",
        &format!("--set bounds.terms=1 {}", FEATURES[FEATURES.len() - 1].1),
    );
    println!(
        "\nTransitions a second. The first two columns have 3 terms and 5 entries, and the rest the largest search that ends within 15 s:\n"
    );
    println!(
        "| feature | unreduced, first 5 s | reduced, first 10 s | reduced, whole | its terms, entries | states | in audits | peak |\n|---|--:|--:|--:|--:|--:|--:|--:|"
    );
    let mut cores = [None; 3];
    for (name, flags) in FEATURES {
        let run = |size, more: &str| Run::of(&words(size, &format!("{flags} {more}")));
        let mut rate = |run: &Run, column: usize| {
            let rate = run.transitions_a_second();
            let core = *cores[column].get_or_insert(rate);
            format!("{} ({:.0}%)", HumanCount(rate as u64), 100.0 * rate / core)
        };
        let ([smaller @ .., largest], is_bounded) = (SIZES, !flags.contains("unbounded"));
        let plain = is_bounded.then(|| run(largest, "--timeout 5s --no-reduce"));
        // Audits take much of this time, so it varies most.
        let start = median((0..3).map(|_| run(largest, "--timeout 10s")).collect());
        let runs = smaller
            .into_iter()
            .map(|size| (size, run(size, "--timeout 15s")));
        let ended = runs.take_while(|(_, run)| run.report.verdict == Verdict::Holds);
        let ((terms, entries), whole) = ended.last().expect("the smallest search ends");
        println!(
            "| {name} | {} | {} | {} | {}, {entries} | {} | {:.0}% | {} |",
            plain.map(|plain| rate(&plain, 0)).unwrap_or_default(),
            rate(&start, 1),
            rate(&whole, 2),
            if is_bounded {
                terms.to_string()
            } else {
                "any".to_owned()
            },
            HumanCount(whole.report.states),
            100.0 * whole.report.audit_seconds / whole.report.seconds,
            ByteSize(whole.peak_bytes),
        );
    }
}
