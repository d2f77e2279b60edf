//! Rolling upgrades of the model.

use raftcheck::report::Report;
use raftcheck::{checker, protocol};

use crate::{SMALL, assert_says, broken, closes_terms};

const PAIR: &str = "cluster.servers = 2\nbounds = { terms = 2, entries = 1, candidates = 1 }\n";

fn shipped(name: &str) -> Report {
    let report = checker().check_file(format!("upgrades/{name}")).unwrap();
    assert!(report.ok && closes_terms(&report), "{report}");
    report
}

#[test]
fn an_upgrade_can_be_broken_only_in_between() {
    let between = shipped("take-effect");
    assert_says(&between, "A stops and restarts with the new release.");
    assert_says(&between, "a rolling upgrade (take-effect = \"on-append\")");
    let trace = between.trace.as_ref().unwrap();
    let releases: Vec<_> = trace
        .views_after(trace.steps.len())
        .iter()
        .map(|view| view.release())
        .collect();
    assert_eq!(releases, ["new", "old", "old"]);

    let releases = between.resolved_spec.releases();
    for (release, name) in releases.zip(["take-effect-before", "take-effect-after"]) {
        let alone = shipped(name).resolved_spec;
        assert_eq!(
            (&alone.cluster, &alone.bounds, &alone.protocol),
            (&release.cluster, &release.bounds, &release.protocol)
        );
    }
}

#[test]
fn a_safe_upgrade_holds_for_any_number_of_terms() {
    assert_says(&shipped("pre-vote"), "upgrade, roll-back");
}

#[test]
fn a_server_goes_back_only_with_rollback() {
    let spec = |rollback| {
        format!(
            "{PAIR}upgrade = {{ pre-vote = true, rollback = {rollback} }}\n\
             transitions.stays = '!before.upgraded || after.upgraded'"
        )
    };
    assert_eq!(broken(&protocol(), &spec(false)), None);
    assert_eq!(
        broken(&protocol(), &spec(true)).as_deref(),
        Some("transitions")
    );
}

#[test]
fn an_upgrade_keeps_what_the_old_release_wrote_to_disk() {
    let spec = |old, new| {
        format!(
            "cluster.servers = 3\nbounds = {{ terms = 1, entries = 0 }}\n\
             protocol.faults = {old}\nupgrade.faults = {new}\n\
             transitions.keeps = \"step.kind != 'upgrade' || after.vote == before.vote\"\n\
             expect.violates = 'transitions'"
        )
    };
    let fault = "['vote-not-durable']";
    assert_eq!(
        broken(&protocol(), &spec(fault, "[]")).as_deref(),
        Some("transitions")
    );
    assert_eq!(broken(&protocol(), &spec("[]", fault)), None);
}

#[test]
fn each_feature_can_come_in_an_upgrade() {
    for keys in [
        "snapshots = true",
        "disk = 'queued'",
        "appends = 'whole-log'",
        "stale-requests = 'reject'",
    ] {
        assert_eq!(
            broken(&protocol(), &format!("{PAIR}upgrade = {{ {keys} }}")),
            None
        );
    }
    let compacts = format!(
        "{PAIR}upgrade.snapshots = true\ninvariants.new = \"servers.all(s, s.upgraded || s.compacted == 0)\"\n\
         transitions.new = \"step.kind != 'compact' || before.upgraded\""
    );
    // An old server never compacts, but it does install a new one's snapshot.
    let report = checker()
        .set("cluster.servers", 3)
        .check_text(&compacts)
        .unwrap();
    assert_says(&report, "installs");
    assert_says(&report, "violated: invariants");
}

#[test]
fn clients_are_judged_across_an_upgrade() {
    let spec = |upgrade| {
        let bounds = "bounds = { terms = 2, entries = 2, candidates = 1, writes = 1, reads = 1, tell-commit = false }";
        let text = format!(
            "cluster.servers = 3\n{bounds}\nprotocol.appends = 'whole-log'\nupgrade.{upgrade}"
        );
        checker().check_text(&text).unwrap()
    };
    let careless = spec("faults = ['read-without-quorum-check']");
    assert!(closes_terms(&careless));
    assert_says(&careless, "violated: linearizability");
    let logged = format!("{PAIR}upgrade.reads = 'log'");
    assert!(!closes_terms(
        &checker()
            .set("bounds.reads", 1)
            .check_text(&logged)
            .unwrap()
    ));
}

#[test]
fn an_upgrade_that_makes_no_sense_is_bad_input() {
    for (upgrade, cause) in [
        (
            "pre-vot = true",
            "upgrade.pre-vot: it is no key of [protocol]",
        ),
        ("Pre_Vote = false", "the new release is the same as the old"),
        ("pre-vote = 3", "upgrade.pre-vote: invalid type"),
        (
            "reads = 'LEASE'",
            "in the new release, protocol.reads: leases rest on an assumption",
        ),
        (
            "faults = ['ack-before-fsync']",
            "in the new release, protocol.faults",
        ),
        (
            "faults = ['forced-quorum-shrink']",
            "a fault of the whole cluster",
        ),
        ("command = ['other']", "need an [adapter]"),
    ] {
        let error = checker()
            .check_text(&format!("{SMALL}upgrade.{upgrade}"))
            .unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
