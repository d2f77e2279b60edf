//! Every fault is caught, and it is the fault that is caught.

use std::collections::BTreeSet;

use itertools::Itertools;
use raftcheck::input::{Overrides, built_in, load};
use raftcheck_engine::trace::Run;
use raftcheck_engine::{Options, Order, Verdict};
use raftcheck_properties::Property;
use raftcheck_raft::Raft;
use raftcheck_raft::faults::Fault;
use raftcheck_raft::spec::Spec;
use strum::VariantArray;

use crate::raft;
use crate::twins::{broken, run};

fn fault_specs() -> Vec<Spec> {
    built_in("faults").iter().map(|source| load(source, &Overrides::default()).unwrap()).collect()
}

#[test]
fn each_fault_and_each_main_property_has_a_spec() {
    let specs = fault_specs();
    let faults: BTreeSet<Fault> =
        specs.iter().flat_map(|spec| spec.protocol.faults.clone()).collect();
    assert_eq!(faults.into_iter().collect_vec(), Fault::VARIANTS);
    for property in [
        Property::ElectionSafety,
        Property::LogMatching,
        Property::LeaderCompleteness,
        Property::StateMachineSafety,
    ] {
        assert!(specs.iter().any(|spec| spec.expect.violates == Some(property)), "{property}");
    }
}

#[test]
fn each_spec_fails_with_its_fault_and_holds_without() {
    for mut spec in fault_specs() {
        let expected = spec.expect.violates.unwrap().to_string();
        assert_eq!(
            broken(&run(&Raft::new(spec.clone()), &Options::default())),
            Some(&*expected),
            "{:?}",
            spec.title
        );
        if !std::mem::take(&mut spec.protocol.faults).is_empty() {
            assert_eq!(
                broken(&run(&Raft::new(spec.clone()), &Options::default())),
                None,
                "{:?}",
                spec.title
            );
        }
    }
}

#[test]
fn a_depth_first_counterexample_is_shrunk_until_it_needs_every_step() {
    let raft = raft(
        3,
        "unbounded",
        2,
        "protocol.faults=[commit-old-term-by-count] expect.violates=leader-completeness",
    );
    let Verdict::Violated(found) =
        run(&raft, &Options { order: Order::Dfs, threads: 1, ..Options::default() }).verdict
    else {
        panic!("it must be violated")
    };
    let actions = found.run.actions().collect_vec();
    assert_eq!(Run::replay(&raft, actions.iter().copied()).violation(&raft), Some(found.violation));
    assert!(actions.len() < 40, "{} steps", actions.len());
    for fewer in actions.iter().copied().combinations(actions.len() - 1) {
        assert_eq!(Run::replay(&raft, fewer).violation(&raft), None);
    }
}
