//! Correct Raft raises no alarm.

use std::collections::BTreeSet;

use raftcheck::conform::{MILESTONES, Rule, first_broken_rule, log_of_trace, walk};
use raftcheck::input::{Overrides, Source, load};
use strum::VariantArray;

use crate::{conforms_in_any_form, judge};

const JOINT: &str = r#"
cluster = { servers = 5, voters = ["A", "B", "C"], changes = [{ learners = ["D"] }, { voters = ["C", "D", "E"], learners = [] }] }
"#;

const JOINT_WITH_WITNESS: &str = r#"
cluster = { servers = 4, voters = ["A", "B", "C"], witnesses = ["C"], changes = [{ voters = ["B", "C", "D"] }] }
"#;

const ONE_BY_ONE: &str = r#"
cluster = { servers = 4, voters = ["A", "B", "C"], changes = [{ add = "D" }, { remove = "A" }] }
protocol.membership = "single-server"
"#;

const CLIENTS: &str = "bounds.writes = 2\nbounds.reads = 2\n";

fn profiles() -> [(&'static str, String); 6] {
    let on_append = "protocol.disk = \"queued\"\nprotocol.snapshots = true\nbounds.unflushed = 4";
    let wipes = r#"
        cluster = { servers = 3, changes = [{ voters = ["A", "B"] }, { voters = ["A", "B", "C"], wiped = ["C"] }] }
        bounds.wipes = 1
        protocol.snapshots = true
    "#;
    [
        ("paper", format!("{JOINT}bounds.values = 2")),
        ("thesis", format!("{ONE_BY_ONE}{on_append}")),
        (
            "etcd",
            format!("{ONE_BY_ONE}{CLIENTS}protocol.profile = \"etcd\""),
        ),
        (
            "tikv",
            format!("{JOINT}{CLIENTS}protocol.profile = \"tikv\""),
        ),
        (
            "witness",
            format!(
                "{JOINT_WITH_WITNESS}bounds.values = 2\nprotocol = {{ snapshots = true, snapshot-chunks = 2 }}"
            ),
        ),
        ("lost disks", wipes.to_owned()),
    ]
}

/// Each log is judged whole, and one in `every` in other forms too.
fn no_alarm_in(steps: usize, every: u64) {
    let mut kept = BTreeSet::new();
    let mut milestones = BTreeSet::new();
    for (name, text) in profiles() {
        let source = Source {
            name: name.to_owned(),
            text: format!("bounds.terms = 12\nbounds.entries = 12\n{text}"),
        };
        let spec = load(&source, &Overrides::default()).unwrap();
        let model = raftcheck::protocol().build(spec).unwrap();
        let mut taken = 0;
        let mut seed = 0;
        while taken < steps {
            let trace = walk(&model, &[], seed);
            assert_eq!(trace.violation, None, "{name}, seed {seed}");
            let log = log_of_trace(&trace);
            assert_eq!(first_broken_rule(&trace), None, "{name}, seed {seed}");
            if seed % every == 0 {
                conforms_in_any_form(&log, seed);
                let without_receipts = log.replace(r#","receipts":true"#, "");
                let lines = without_receipts
                    .lines()
                    .filter(|line| !line.contains("\"got-"));
                conforms_in_any_form(&lines.collect::<Vec<_>>().join("\n"), seed);
            }

            let outcome = judge(&[log]).outcome;
            assert!(outcome.breach.is_none(), "{name}, seed {seed}");
            kept.extend(
                outcome
                    .rules
                    .iter()
                    .filter(|(_, steps)| steps.kept > 0)
                    .map(|(rule, _)| *rule),
            );
            milestones.extend(outcome.milestones);
            taken += trace.steps.len();
            seed += 1;
        }
        println!("{name}: {taken} steps in {seed} walks");
    }
    assert_eq!(Vec::from_iter(kept), Rule::VARIANTS);
    assert_eq!(Vec::from_iter(milestones), MILESTONES);
}

#[test]
fn walks_of_each_profile_raise_no_alarm() {
    no_alarm_in(30_000, 1);
}

#[test]
#[ignore = "it takes minutes"]
fn a_million_steps_of_each_profile_raise_no_alarm() {
    no_alarm_in(1_000_000, 10);
}
