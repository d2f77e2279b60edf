//! Wherever a stop comes, few calls into the system follow it, and what is saved resumes to the same result.
//!
//! Each test lets a search run to its end to count its calls, and then stops it at calls all over that range.
//! So stops fall in the search, in each audit, on the way to a violation and in shrinking.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use raftcheck_engine::checkpoint::Saving;
use raftcheck_engine::trace::Run;
use raftcheck_engine::{
    Counts, Options, Order, Reduction, SearchOutcome, Stop, Verdict, check, check_with_stateright,
    simulate,
};
use raftcheck_system::{ActionOf, System};

use crate::systems::ballot::{Ballot, Flaw};
use crate::systems::ladder::Ladder;
use crate::systems::random::middling_random_systems;
use crate::systems::tripwire::Tripwire;
use crate::systems::two_phase::{Bug, TwoPhase};

const NEVER: u64 = 0;

/// A thread may finish the step that it is in: each actor's timers, a handler, the monitor and the
/// invariant.
const CALLS_PER_THREAD: u64 = 8;

type Engine<S> = fn(&Arc<Tripwire<S>>, &Options) -> SearchOutcome<Tripwire<S>>;

fn fast<S: System>(system: &Arc<Tripwire<S>>, options: &Options) -> SearchOutcome<Tripwire<S>> {
    check(&**system, options, &system.control)
}

/// Some 25 calls from the first to the `last`.
fn spread(last: u64) -> impl Iterator<Item = u64> {
    (1..=last)
        .step_by(last.div_ceil(25) as usize | 1)
        .chain([last])
}

/// Runs `engine` with a stop at this `call`, and checks that it ended promptly. `None` if it made fewer calls.
fn stopped_at<S: System>(
    system: S,
    call: u64,
    engine: Engine<S>,
    options: &Options,
) -> Option<SearchOutcome<Tripwire<S>>> {
    let system = Arc::new(Tripwire::new(system, call));
    let outcome = engine(&system, options);
    system.control.stopped()?;
    let late = system.calls_after_stop();
    assert!(
        late <= CALLS_PER_THREAD * options.threads as u64,
        "{late} calls after call {call}"
    );
    assert_eq!(system.control.failure(), None);
    match &outcome.verdict {
        Verdict::Holds => panic!("it holds after a stop at call {call}"),
        Verdict::Incomplete(why) => assert_eq!(why.stop, Some(Stop::Timeout)),
        Verdict::Violated(found) => {
            assert!(
                Run::replay(&*system, found.run.actions())
                    .violation(&system)
                    .is_some()
            );
        }
    }
    Some(outcome)
}

fn assert_prompt<S: System>(make: impl Fn() -> S, engine: Engine<S>, options: &Options) {
    let whole = Arc::new(Tripwire::new(make(), NEVER));
    engine(&whole, options);
    let stopped =
        spread(whole.calls()).filter_map(|call| stopped_at(make(), call, engine, options));
    assert!(stopped.count() > 5);
}

fn essence<S: System>(outcome: SearchOutcome<S>) -> (Counts, Option<Vec<ActionOf<S>>>) {
    let actions = match outcome.verdict {
        Verdict::Holds => None,
        Verdict::Violated(found) => Some(found.run.actions().cloned().collect_vec()),
        Verdict::Incomplete(why) => panic!("{why:?}"),
    };
    (outcome.counts, actions)
}

/// Gives the number of stops that left a checkpoint.
fn assert_resumes<S: System>(make: impl Fn() -> S, options: &Options) -> usize {
    let whole = Arc::new(Tripwire::new(make(), NEVER));
    let expected = essence(fast(&whole, options));
    let mut resumed = 0;
    for call in spread(whole.calls()) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("saved");
        let saving = Some(Saving {
            path: path.clone(),
            label: String::new(),
            every: Duration::MAX,
        });
        stopped_at(
            make(),
            call,
            fast,
            &Options {
                saving: saving.clone(),
                ..options.clone()
            },
        );
        if path.exists() {
            // The first leg is stopped too, mostly while it asks the saved queries again.
            let resuming = Options {
                resume: Some(path),
                saving,
                ..options.clone()
            };
            stopped_at(make(), call.div_ceil(2), fast, &resuming);
            let outcome = fast(&Arc::new(Tripwire::new(make(), NEVER)), &resuming);
            assert_eq!(essence(outcome), expected, "after a stop at call {call}");
            resumed += 1;
        }
    }
    resumed
}

fn with(reductions: &[Reduction], threads: usize) -> Options {
    Options {
        threads,
        reductions: reductions.iter().copied().collect(),
        ..Options::default()
    }
}

fn two_phase(bug: Option<Bug>) -> impl Fn() -> TwoPhase {
    move || TwoPhase {
        participants: 4,
        bug,
    }
}

#[test]
fn breadth_first_under_each_reduction() {
    let choices = [
        &[][..],
        &[Reduction::IdleMessages, Reduction::Symmetry],
        &Reduction::ALL,
    ];
    for (reductions, threads) in choices.into_iter().cartesian_product([1, 3]) {
        let options = &with(reductions, threads);
        for bug in [None, Some(Bug::WakesLate), Some(Bug::SkipsLast)] {
            assert!(
                assert_resumes(two_phase(bug), options) > 0,
                "{bug:?} {reductions:?}"
            );
        }
        for flaw in [None, Some(Flaw::HeedsBetween)] {
            assert!(
                assert_resumes(
                    || Ballot {
                        flaw,
                        terms: Some(4)
                    },
                    options
                ) > 0
            );
        }
    }
}

#[test]
fn on_random_systems() {
    let resumed = middling_random_systems()
        .take(4)
        .map(|system| assert_resumes(|| system.clone(), &with(&Reduction::ALL, 2)));
    assert!(resumed.sum::<usize>() > 20);
}

#[test]
fn among_the_combinations_of_one_state() {
    let options = &with(&Reduction::ALL, 2);
    let whole = Arc::new(Tripwire::new(Ladder::default(), NEVER));
    assert_eq!(fast(&whole, options).counts.states, 1);
    assert!(whole.calls() > 200_000);
    // The first stop falls in the search, and the second in the audit of the invariant.
    for call in [1_000, 100_000] {
        assert!(stopped_at(Ladder::default(), call, fast, options).is_some());
    }
}

#[test]
fn depth_first() {
    for (reductions, bug) in [&[][..], &Reduction::ALL]
        .into_iter()
        .cartesian_product([None, Some(Bug::SkipsLast)])
    {
        assert_prompt(
            two_phase(bug),
            fast,
            &Options {
                order: Order::Dfs,
                ..with(reductions, 2)
            },
        );
    }
}

#[test]
fn in_a_simulation() {
    let walk: Engine<_> =
        |system, options| simulate(&**system, &Run::new(system), options, &system.control);
    for bug in [None, Some(Bug::SkipsLast)] {
        assert_prompt(
            two_phase(bug),
            walk,
            &Options {
                walks: Some(100),
                ..with(&[], 2)
            },
        );
    }
}

#[test]
fn on_stateright() {
    let reference: Engine<_> = |system, options| {
        check_with_stateright(system, &Run::new(system), options, &system.control)
    };
    assert_prompt(
        || TwoPhase {
            participants: 3,
            bug: None,
        },
        reference,
        &with(&[], 1),
    );
}
