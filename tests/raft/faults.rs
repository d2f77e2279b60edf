//! Every fault is caught, and it is the fault that is caught.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use raftcheck::BUILT_IN_SPECS;
use raftcheck::input::{Overrides, Source, load};
use raftcheck_engine::trace::Run;
use raftcheck_engine::{Options, Order, Verdict};
use raftcheck_properties::Property;
use raftcheck_spec::Fault;
use raftcheck_spec::{Spec, Terms};
use serde_json::Value;
use strum::VariantArray;

use crate::twins::run;
use crate::{raft, verdict};

/// Past this many states with its fault, a spec's other runs are left to the night.
const SMALL: u64 = 4_000;
/// Past this many, so is its search without reductions.
const TINY: u64 = 400;

fn fault_specs() -> Vec<Spec> {
    BUILT_IN_SPECS
        .in_folder("faults")
        .iter()
        .map(|source| load(source, &Overrides::default()).unwrap())
        .collect()
}

/// Each spec with the number of states that the baseline gives it.
pub fn sized_specs() -> impl Iterator<Item = (Spec, u64)> {
    let baseline: Value =
        serde_json::from_str(include_str!("../../reports/baseline.json")).unwrap();
    let sizes = BUILT_IN_SPECS
        .in_folder("faults")
        .into_iter()
        .map(move |source| baseline["specs"][source.name]["states"].as_u64().unwrap());
    fault_specs().into_iter().zip(sizes)
}

#[test]
fn each_fault_has_a_spec_and_each_property_a_spec_that_breaks_it() {
    let specs = fault_specs();
    let faults: BTreeSet<Fault> = specs
        .iter()
        .flat_map(|spec| spec.protocol.faults.clone())
        .collect();
    assert_eq!(faults.into_iter().collect_vec(), Fault::VARIANTS);
    let broken: BTreeSet<Property> = specs
        .iter()
        .filter_map(|spec| spec.expect.violates)
        .chain([Property::NoPanic])
        .collect();
    assert_eq!(broken.into_iter().collect_vec(), Property::VARIANTS);
}

/// With the fault, both with and without reductions. Then without the fault.
fn assert_fault_is_the_cause(mut spec: Spec, unreduced: bool) {
    let title = spec.title.clone();
    let expected = spec.expect.violates.map(|property| property.to_string());
    assert_eq!(verdict(&spec, &Options::default()), expected, "{title:?}");
    if unreduced && spec.bounds.terms != Terms::Unbounded {
        let options = Options {
            reductions: [].into(),
            ..Options::default()
        };
        assert_eq!(verdict(&spec, &options), expected, "{title:?}");
    }
    if !std::mem::take(&mut spec.protocol.faults).is_empty() {
        assert_eq!(verdict(&spec, &Options::default()), None, "{title:?}");
    }
}

#[test]
fn each_small_spec_fails_with_its_fault_and_holds_without() {
    for (spec, states) in sized_specs().filter(|(_, states)| *states <= SMALL) {
        assert_fault_is_the_cause(spec, states <= TINY);
    }
}

#[test]
#[ignore = "it takes minutes, so it runs nightly"]
fn each_spec_fails_with_its_fault_and_holds_without() {
    for (spec, states) in sized_specs() {
        assert_fault_is_the_cause(spec, states <= SMALL);
    }
}

/// A fault's own spec is there to fail, so it would not notice the same mistake in the protocol itself.
#[test]
#[ignore = "it takes a minute, so it runs nightly"]
fn each_harmful_fault_is_caught_by_a_spec_that_must_hold() {
    let caught_by: BTreeMap<Fault, String> =
        toml::from_str(include_str!("caught_by.toml")).unwrap();
    let exhibits = raftcheck_runner::catalogue::exhibits(BUILT_IN_SPECS);
    for exhibit in exhibits.iter().filter(|exhibit| exhibit.breaks.is_some()) {
        let source = Source::named(caught_by[&exhibit.name].as_ref(), BUILT_IN_SPECS).unwrap();
        let mut spec = load(&source, &Overrides::default()).unwrap();
        assert_eq!(spec.expect.violates, None);
        assert!(spec.protocol.faults.insert(exhibit.name));
        assert!(
            verdict(&spec, &Options::default()).is_some(),
            "{}",
            exhibit.name
        );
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
    let Verdict::Violated(found) = run(
        &raft,
        &Options {
            order: Order::Dfs,
            threads: 1,
            ..Options::default()
        },
    )
    .verdict
    else {
        panic!("it must be violated")
    };
    let actions = found.run.actions().collect_vec();
    assert_eq!(
        Run::replay(&raft, actions.iter().copied()).violation(&raft),
        Some(found.violation)
    );
    assert!(actions.len() < 40, "{} steps", actions.len());
    for fewer in actions.iter().copied().combinations(actions.len() - 1) {
        assert_eq!(Run::replay(&raft, fewer).violation(&raft), None);
    }
}
