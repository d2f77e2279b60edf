//! raft-rs under raftcheck, and beside its model.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use raftcheck::cluster::Cluster;
use raftcheck::input::{Overrides, Source, load};
use raftcheck::model::{Adapters, SearchEnd};
use raftcheck::properties::{Coverage, Milestone, Observed, View};
use raftcheck::spec::Spec;
use raftcheck::system::{Effect, Hints, Input, ServerId, World, handle, timers};
use raftcheck::trace::Trace;
use raftcheck_engine::trace::Run;
use raftcheck_engine::{Control, Options, Reduction, Verdict};
use raftcheck_search::check_as_it_is;

const STEP_BY_STEP: [Reduction; 2] = [Reduction::IdleMessages, Reduction::Symmetry];

/// The built-in spec of this name, with the adapter that was built for these tests.
fn spec(name: &str, settings: &[&str]) -> Spec {
    let settings: Vec<String> = settings.iter().map(|&setting| setting.to_owned()).collect();
    let source =
        Source::named(&Path::new("adapters").join(name), raftcheck::BUILT_IN_SPECS).unwrap();
    with_built_adapter(load(&source, &Overrides::new(&settings, &[]).unwrap()).unwrap())
}

fn with_built_adapter(mut spec: Spec) -> Spec {
    spec.adapter.as_mut().unwrap().command =
        vec![env!("CARGO_BIN_EXE_raftcheck-raft-rs").to_owned()];
    spec
}

fn cluster(spec: Spec) -> Cluster {
    let mut protocol = raftcheck::protocol();
    protocol.adapters = Adapters::Any;
    protocol.build(spec).unwrap().cluster().clone()
}

#[test]
fn misuses_and_findings_are_caught_and_the_rest_holds() {
    let mut protocol = raftcheck::protocol();
    protocol.adapters = Adapters::Any;
    for name in [
        "raft-rs-sends-early",
        "raft-rs-forgets-vote",
        "raft-rs-removed-leader",
        "raft-rs",
    ] {
        let smaller = ["bounds.entries=1"]
            .into_iter()
            .filter(|_| name == "raft-rs");
        let model = protocol
            .build(spec(name, &smaller.collect::<Vec<_>>()))
            .unwrap();
        let broken = match model
            .search(
                &model.opening().unwrap(),
                Default::default(),
                &Options::default(),
                &Default::default(),
            )
            .ending
        {
            SearchEnd::Exhausted => None,
            SearchEnd::Found(trace) => Some(trace.violation.unwrap().property),
            SearchEnd::Incomplete(_) | SearchEnd::Undecided(_) => panic!("{:?}", model.failure()),
        };
        assert_eq!(
            broken,
            model
                .spec()
                .expect
                .violates
                .map(|property| property.to_string()),
            "{name}"
        );
    }
}

#[test]
fn the_kept_traces_still_break_raft_rs() {
    let mut protocol = raftcheck::protocol();
    protocol.adapters = Adapters::Any;
    for name in ["raft-rs-stale-read", "raft-rs-removed-leader"] {
        let kept = Trace::read(format!("traces/{name}.trace.json").as_ref()).unwrap();
        let model = protocol
            .build(with_built_adapter(kept.spec.clone()))
            .unwrap();
        assert_eq!(
            model
                .replay(&kept.moves())
                .violation
                .map(|found| found.property),
            Some(kept.violation.unwrap().property)
        );
    }
}

/// Each combination of what is `seen` of the servers, whichever server shows which.
fn census<T: Ord>(
    system: &Cluster,
    reductions: &[Reduction],
    seen: impl Fn(View) -> T,
) -> BTreeSet<Vec<T>> {
    let reductions = reductions.iter().copied().collect();
    let options = Options {
        census: true,
        reductions,
        ..Options::default()
    };
    let outcome = check_as_it_is(system, &Run::new(system), &options, &Control::default());
    assert!(matches!(outcome.verdict, Verdict::Holds) && system.failure().is_none());
    assert_eq!(outcome.reductions, options.reductions);
    let combination = |states: &Vec<_>| {
        let mut servers: Vec<_> = states
            .iter()
            .map(|state| seen(system.view(state)))
            .collect();
        servers.sort();
        servers
    };
    outcome.census.iter().map(combination).collect()
}

#[test]
fn the_model_reaches_all_the_logs_and_commit_indexes_that_raft_rs_does() {
    let seen = |view: View| (view.log.entries, view.commit);
    let mut spec = spec("raft-rs", &["expect={}", "bounds.terms=2"]);
    let real = census(&cluster(spec.clone()), &STEP_BY_STEP, seen);
    spec.adapter = None;
    let modelled = census(&cluster(spec), &STEP_BY_STEP, seen);
    assert_eq!(
        real.difference(&modelled).collect::<Vec<_>>(),
        [] as [&Vec<_>; 0]
    );
    assert_eq!((real.len(), modelled.len()), (171, 188));
}

#[test]
#[ignore = "it takes minutes, so it runs nightly"]
fn lazy_actors_lose_nothing_that_raft_rs_reaches() {
    let seen = |view: View| {
        let mut matched: Vec<_> = view.matched.iter().map(|(_, index)| *index).collect();
        matched.sort();
        let election = (
            view.role as u8,
            view.term,
            view.voted_for.is_some(),
            view.votes.len(),
        );
        (
            election,
            view.log.compacted(),
            view.log.entries,
            view.commit,
            view.applied,
            matched,
        )
    };
    let lazy = [&STEP_BY_STEP[..], &[Reduction::LazyActors]].concat();
    for (name, setting) in [
        ("raft-rs", "bounds.terms=3"),
        ("raft-rs-snapshots", "bounds.terms=1"),
        ("raft-rs-reads", "bounds.candidates=1"),
    ] {
        let system = cluster(spec(name, &[setting]));
        assert!(
            census(&system, &lazy, seen) == census(&system, &STEP_BY_STEP, seen),
            "{name}"
        );
    }
}

#[test]
fn steps_fetched_ahead_are_those_taken_one_by_one_whatever_the_guess() {
    let adapted = || cluster(spec("raft-rs", &[]));
    let plain = adapted();
    let guessing = [(adapted(), false), (adapted(), true)];
    let first = World::initial(&plain)
        .actors
        .into_iter()
        .map(Arc::unwrap_or_clone);
    let mut servers: Vec<_> = ServerId::all(3).zip(first).collect();
    let mut letters = Vec::new();
    let mut changes = 0;
    for place in 0..150 {
        let (id, state) = servers[place].clone();
        let own = letters
            .iter()
            .filter(|(to, _)| *to == id)
            .map(|(_, letter)| Input::clone(letter));
        let inputs: Vec<_> = own
            .chain(timers(&plain, id, &state).into_iter().map(Input::Timer))
            .collect();
        for (system, will_change) in &guessing {
            system.prefetch(&state, &mut inputs.iter(), *will_change);
        }
        for input in inputs {
            let effect = handle(&plain, id, &state, input.clone());
            for (system, _) in &guessing {
                assert!(
                    handle(system, id, &state, input.clone()) == effect,
                    "{state:?} {input:?}"
                );
            }
            let Effect::Acted { state: next, sent } = effect else {
                continue;
            };
            changes += usize::from(next != state);
            for (to, message) in sent {
                let letter = (to, Input::Deliver { from: id, message });
                letters.extend((!letters.contains(&letter)).then_some(letter));
            }
            servers.extend((!servers.contains(&(id, next.clone()))).then_some((id, next)));
        }
    }
    assert!(changes > 300, "{changes}");
}

#[test]
fn a_first_election_is_no_change_of_leader_and_nobody_is_removed_unasked() {
    let reached = |terms| {
        let cluster = cluster(spec(
            "raft-rs",
            &[terms, "bounds.candidates=1", "expect={}"],
        ));
        let outcome = check_as_it_is(
            &cluster,
            &Run::new(&cluster),
            &Options::default(),
            &Control::default(),
        );
        let milestones = Coverage::from(outcome.counts.coverage).milestones;
        [Milestone::LeaderChange, Milestone::RemovedLeaderStepsDown]
            .map(|one| milestones.contains(&one))
    };
    assert_eq!(
        ["bounds.terms=1", "bounds.terms=2"].map(reached),
        [[false, false], [true, false]]
    );
}
