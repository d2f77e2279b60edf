//! raft-rs under raftcheck, and beside its model.

use std::collections::BTreeSet;
use std::path::Path;

use raftcheck::input::{Overrides, Source, load};
use raftcheck::model::{Adapters, Ending, Protocol};
use raftcheck::properties::Entry;
use raftcheck::raft::spec::Spec;
use raftcheck::raft::{Observed, Raft};
use raftcheck_adapter::Adapted;
use raftcheck_engine::{Control, Options, Reduction, Verdict, check};

/// The built-in spec of this name, with the adapter that was built for these tests.
fn spec(name: &str, settings: &[&str]) -> Spec {
    let settings: Vec<String> = settings.iter().map(|&setting| setting.to_owned()).collect();
    let source = Source::named(&Path::new("adapters").join(name)).unwrap();
    let mut spec = load(&source, &Overrides::new(&settings, &[]).unwrap()).unwrap();
    spec.adapter.as_mut().unwrap().command =
        vec![env!("CARGO_BIN_EXE_raftcheck-raft-rs").to_owned()];
    spec
}

#[test]
fn misuses_and_findings_are_caught_and_the_rest_holds() {
    let mut protocol = Protocol::raft();
    protocol.adapters = Adapters::Any;
    for name in [
        "raft-rs-sends-early",
        "raft-rs-forgets-vote",
        "raft-rs-stale-read",
        "raft-rs-removed-leader",
        "raft-rs",
    ] {
        let model = protocol.build(spec(name, &[])).unwrap();
        let broken = match model
            .search(
                &model.opening().unwrap(),
                Default::default(),
                &Options::default(),
                &Default::default(),
            )
            .ending
        {
            Ending::Exhausted => None,
            Ending::Found(trace) => Some(trace.violation.unwrap().property),
            Ending::Incomplete(_) => panic!("{:?}", model.failure()),
        };
        assert_eq!(
            broken,
            model.raft().spec.expect.violates.map(|property| property.to_string()),
            "{name}"
        );
    }
}

/// Each combination of logs and commit indexes, whichever server has which.
fn census<S: Observed>(system: &S) -> BTreeSet<Vec<(Vec<Entry>, u8)>> {
    let options = Options {
        census: true,
        reductions: [Reduction::IdleMessages, Reduction::Symmetry].into(),
        ..Options::default()
    };
    let outcome = check(system, &options, &Control::default());
    assert!(matches!(outcome.verdict, Verdict::Holds) && system.failure().is_none());
    let combination = |states: &Vec<S::State>| {
        let mut servers: Vec<_> = states
            .iter()
            .map(|state| system.view(state))
            .map(|view| (view.log.entries, view.commit.0))
            .collect();
        servers.sort();
        servers
    };
    outcome.census.iter().map(combination).collect()
}

#[test]
fn the_model_reaches_all_the_logs_and_commit_indexes_that_raft_rs_does() {
    let mut spec = spec("raft-rs", &["expect={}"]);
    let real = census(&Adapted::new(spec.clone()).unwrap());
    spec.adapter = None;
    let modelled = census(&Raft::new(spec));
    assert_eq!(real.difference(&modelled).collect::<Vec<_>>(), [] as [&Vec<_>; 0]);
    assert_eq!((real.len(), modelled.len()), (171, 188));
}
