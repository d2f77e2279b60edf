//! Each fault that a log can show is rejected, at or before the step that does the harm.

use raftcheck::BUILT_IN_SPECS;
use raftcheck::conform::{first_broken_rule, log_of_trace};
use raftcheck::input::{Overrides, load};
use raftcheck::properties::Property::{self, *};

use crate::{breach, file_each};

/// A log of events has no entry's data, and these harm nothing else.
const IN_THE_DATA: [&str; 2] = ["torn-entry-kept", "witness-leads"];

/// These are about what clients and the outside world see, about time, or a spec's own.
fn is_beyond_logs(property: Property) -> bool {
    !property.is_safety()
        || [
            Linearizability,
            CommittedReads,
            AtMostOnce,
            Validity,
            MinorityStaysSilent,
            Transitions,
        ]
        .contains(&property)
}

#[test]
fn each_counterexample_breaks_a_rule_and_its_log_is_rejected() {
    let mut shown = 0;
    for source in BUILT_IN_SPECS.in_folder("faults") {
        let spec = load(&source, &Overrides::default()).unwrap();
        if spec.expect.violates.is_none_or(is_beyond_logs) {
            continue;
        }
        let name = &source.name;
        if IN_THE_DATA.iter().any(|fault| name.contains(fault)) {
            continue;
        }
        let report = raftcheck::checker().check_text(&source.text).unwrap();
        let trace = report.trace.unwrap();
        let cause = first_broken_rule(&trace).unwrap_or_else(|| panic!("{name} breaks no rule"));
        assert_eq!(report.violation.unwrap().cause.as_ref(), Some(&cause));

        let mut up_to = trace.clone();
        up_to.steps.truncate(cause.step);
        let log = log_of_trace(&up_to);
        let (rule, _) = breach(&[&log]).unwrap_or_else(|| panic!("{name}'s log conforms"));
        assert_eq!(rule.to_string(), cause.rule, "{name}");
        assert!(
            breach(&file_each(&log_of_trace(&trace))).is_some(),
            "{name}, with a file each"
        );
        up_to.steps.pop();
        assert_eq!(breach(&[log_of_trace(&up_to)]), None, "{name}");
        shown += 1;
    }
    assert!(shown >= 30, "only {shown} specs were tried");
}

#[test]
fn figure_8_is_caused_by_the_commit_of_an_old_entry() {
    let spec = "cluster.servers = 3\nbounds = { terms = 4, entries = 1 }";
    let checker = raftcheck::checker().fault("commit-old-term-by-count");
    let violation = checker.check_text(spec).unwrap().violation.unwrap();
    let cause = violation.cause.unwrap();
    assert_eq!(cause.rule, "commit-in-own-term");
    assert!(cause.step < violation.steps);
}
