//! The three published designs under examples/.

#[expect(dead_code, reason = "its `main` is the example's")]
#[path = "../../examples/fortification.rs"]
mod fortification;
#[expect(dead_code, reason = "its `main` is the example's")]
#[path = "../../examples/kraft.rs"]
mod kraft;
#[expect(dead_code, reason = "its `main` is the example's")]
#[path = "../../examples/logless.rs"]
mod logless;

use fortification::Fortification;
use kraft::Kraft;
use logless::Logless;
use raftcheck::report::{Report, Verdict};
use raftcheck::trace::Trace;
use raftcheck::{Variant, checker_with, protocol_with};

use crate::{assert_says, broken, closes_terms};

fn checked<V: Variant>(spec: &str) -> Report {
    let report = checker_with::<V>()
        .check_file(format!("examples/specs/{}/{spec}.toml", V::NAME))
        .unwrap();
    assert!(report.ok, "{report}");
    report
}

/// The design holds for any number of terms, its script plays, and the story of its bug has the `cause`.
fn check_example<V: Variant>(cause: &str) {
    assert!(V::SOURCE.lines().count() < 200);
    let holds = checked::<V>("holds");
    assert!(
        holds.verdict == Verdict::Holds && closes_terms(&holds),
        "{holds}"
    );
    assert_says(&holds, "any number of terms");
    assert_says(&holds, "Goal reached");
    checked::<V>("script");

    let bug = checked::<V>("bug");
    assert_says(&bug, cause);
    assert_says(&bug, "own state");
    assert_says(&bug, "the variant's parameters");
    let saved = Trace::parse("saved", &serde_json::to_string(&bug.trace).unwrap()).unwrap();
    let replayed = protocol_with::<V>()
        .build(saved.spec.clone())
        .unwrap()
        .replay(&saved.moves());
    assert_eq!(saved.parts_from(&replayed), None);
    assert_eq!(saved.violation, replayed.violation);
}

#[test]
fn pull_based_replication() {
    check_example::<Kraft>(
        "(after {term 1, index 1}), takes A to have its log up to index 1, commits index 1 (term 2)",
    );
}

#[test]
fn logless_reconfiguration() {
    check_example::<Logless>(
        "A learns that B has its log up to index 0 and sets installed to {B}.",
    );
    assert_eq!(
        checked::<Logless>("bug")
            .violation
            .unwrap()
            .cause
            .map(|cause| cause.rule),
        None
    );
    assert!(closes_terms(&checked::<Logless>("rivals")));
}

#[test]
fn leader_fortification() {
    check_example::<Fortification>("crashes, restarts and sets supports to none.");
}

#[test]
fn each_verdict_is_the_same_with_reductions_as_without() {
    fn both<V: Variant>(spec: &str, bug: &str) {
        let protocol = protocol_with::<V>();
        assert_eq!(broken(&protocol, spec), None);
        assert!(broken(&protocol, &format!("{spec}\nvariant.{bug} = true")).is_some());
    }
    let bounds = |entries| format!("bounds = {{ terms = 2, entries = {entries}, candidates = 1 }}");
    both::<Kraft>(
        &format!(
            "cluster.servers = 3\n{}\nfailures = {{ crashes = false, partition = [['A', 'B'], ['B', 'C']] }}",
            bounds(1)
        ),
        "counts-unchecked-fetch",
    );
    both::<Fortification>(
        &format!(
            "cluster.servers = 3\n{}\nfailures.partition = [['A', 'B'], ['B', 'C']]",
            bounds(0)
        ),
        "support-not-durable",
    );
    let growing = "cluster = { servers = 3, voters = ['A'], changes = [{ add = 'B' }, { add = 'C' }] }\n\
                   protocol.membership = 'single-server'";
    both::<Logless>(&format!("{growing}\n{}", bounds(1)), "skips-log-check");
}

#[test]
fn a_script_replicates_no_further_than_it_says() {
    let script = "script = ['A wins an election with B', 'A appends 2 entries', 'A replicates to B up to index 1', \
                  'assert B.last_index == 1 && A.commit == 1 && C.term == 0']";
    let spec = format!("{script}\ncluster.servers = 3\nbounds = {{ terms = 1, entries = 2 }}");
    assert!(checker_with::<Kraft>().check_text(&spec).unwrap().ok);
}

#[test]
fn a_variants_parameter_can_be_upgraded() {
    let spec = "cluster.servers = 3\nbounds = { terms = 2, entries = 0 }\n\
                variant.support-not-durable = false\nupgrade.support-not-durable = true";
    let report = checker_with::<Fortification>().check_text(spec).unwrap();
    assert_says(&report, "restarts with the new release");
    assert_says(&report, "`fortification/one-lease` is false");
}

#[test]
fn a_field_or_a_milestone_that_the_variant_lacks_is_bad_input() {
    for (question, cause) in [
        (
            "goals.g = 'A.own.leaes'",
            "has no field `leaes`. Its fields are: supports, supporters, lease",
        ),
        (
            "goals.g = 'A.own.lease == 1'",
            "expected true or false, found a number",
        ),
        (
            "expect.unreachable = ['lesaed']",
            "`lesaed` is neither in [goals] nor a milestone",
        ),
    ] {
        let error = checker_with::<Fortification>()
            .check_text(&format!("{}{question}", crate::SMALL))
            .unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
