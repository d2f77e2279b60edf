//! A search with no memory to spare, or one that is stopped and resumed, finds what a plain one does.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use itertools::{Itertools, iproduct};
use raftcheck_engine::checkpoint::{self, Saving};
use raftcheck_engine::{
    Capacity, Control, Options, Reduction, SearchOutcome, Stop, Verdict, check,
};
use raftcheck_system::System;

use crate::systems::ballot::Ballot;
use crate::systems::ladder::Ladder;
use crate::systems::random::middling_random_systems;
use crate::systems::two_phase::{Bug, TwoPhase};
use crate::twins::{broken, run};

fn essence(outcome: SearchOutcome<TwoPhase>) -> impl PartialEq + std::fmt::Debug {
    let actions = match outcome.verdict {
        Verdict::Holds => None,
        Verdict::Violated(found) => Some(found.run.actions().cloned().collect_vec()),
        Verdict::Incomplete(why) => panic!("{why:?}"),
    };
    (outcome.counts, actions)
}

#[test]
fn with_any_memory_on_any_threads_and_however_often_it_is_stopped() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("saved");
    for (bug, reductions) in iproduct!(
        [None, Some(Bug::SkipsLast)],
        [&[][..], &[Reduction::IdleMessages]]
    ) {
        let system = TwoPhase {
            participants: 7,
            bug,
        };
        let plain = Options {
            reductions: reductions.iter().copied().collect(),
            ..Options::default()
        };
        let whole = run(&system, &plain);
        let states = whole.counts.states;
        let expected = essence(whole);
        let capacity = |memory| Capacity {
            memory,
            scratch: Some(folder.path().to_owned()),
        };
        assert_eq!(
            essence(run(
                &system,
                &Options {
                    capacity: capacity(0),
                    threads: 3,
                    ..plain.clone()
                }
            )),
            expected
        );

        let saving = Some(Saving {
            path: path.clone(),
            label: String::new(),
            every: Duration::MAX,
        });
        let mut resume = None;
        for leg in 1.. {
            let options = Options {
                capacity: capacity([0, u64::MAX, 0][leg % 3]),
                threads: 1 + leg % 2,
                saving: saving.clone(),
                resume,
                ..plain.clone()
            };
            let control = Control::default();
            let outcome = std::thread::scope(|scope| {
                let search = scope.spawn(|| check(&system, &options, &control));
                while !search.is_finished()
                    && (leg > 5 || control.progress().states <= states / 6 * leg as u64 + 1)
                {
                    std::thread::sleep(Duration::from_micros(100));
                }
                control.stop(Stop::Signal);
                search.join().unwrap()
            });
            assert_eq!(control.failure(), None);
            if !matches!(outcome.verdict, Verdict::Incomplete(_)) {
                assert_eq!(essence(outcome), expected);
                break;
            }
            resume = Some(path.clone());
        }
    }
}

#[test]
fn a_search_resumes_only_if_the_invariant_answers_as_it_did() {
    let folder = tempfile::tempdir().unwrap();
    let control = Arc::new(Control::default());
    let path = folder.path().join("saved");
    let saving = Some(Saving {
        path: path.clone(),
        label: String::new(),
        every: Duration::MAX,
    });
    let stopping = Ladder {
        bad: None,
        control: Some(control.clone()),
    };
    let first = check(
        &stopping,
        &Options {
            saving,
            ..Options::default()
        },
        &control,
    );
    let resume = |bad| {
        let options = Options {
            resume: Some(path.clone()),
            ..Options::default()
        };
        run(&Ladder { bad, control: None }, &options)
    };
    let whole = resume(None);
    assert!(matches!(whole.verdict, Verdict::Holds) && whole.counts.states > first.counts.states);
    assert_eq!(
        whole.counts,
        run(&Ladder::default(), &Options::default()).counts
    );
    for bad in [[1, 0, 0], [7, 7, 7], [40, 2, 1]] {
        let Verdict::Incomplete(why) = resume(Some(bad)).verdict else {
            panic!("{bad:?} went on")
        };
        assert_eq!(why.stop, Some(Stop::Checkpoint));
    }
}

/// Stops a search of the ladder part of the way up, and gives the number of states that it saved.
fn save_ladder(path: &Path) -> u64 {
    let control = Arc::new(Control::default());
    let saving = Saving {
        path: path.to_owned(),
        label: "a label".to_owned(),
        every: Duration::MAX,
    };
    let stopping = Ladder {
        bad: None,
        control: Some(control.clone()),
    };
    let outcome = check(
        &stopping,
        &Options {
            saving: Some(saving),
            ..Options::default()
        },
        &control,
    );
    assert_eq!(
        (
            control.progress().checkpoints,
            control.progress().resumed_states
        ),
        (1, 0)
    );
    outcome.counts.states
}

#[test]
fn progress_tells_how_many_states_were_resumed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("saved");
    let saved = save_ladder(&path);
    let control = Control::default();
    check(
        &Ladder::default(),
        &Options {
            resume: Some(path),
            ..Options::default()
        },
        &control,
    );
    assert_eq!(control.progress().resumed_states, saved);
    assert!(control.progress().states > saved);
}

#[test]
fn a_checkpoint_of_another_format_gives_its_label_and_is_not_resumed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("saved");
    let write = |format: u32| {
        let text = format!("raftcheck checkpoint, format {format}\na label\nsome other layout");
        let checksum = xxhash_rust::xxh3::xxh3_128(text.as_bytes()).to_le_bytes();
        std::fs::write(&path, [text.as_bytes(), &checksum].concat()).unwrap();
    };
    write(2);
    assert!(
        checkpoint::label(&path)
            .unwrap_err()
            .to_string()
            .contains("format 2")
    );
    for format in [3, 1_000] {
        write(format);
        assert_eq!(checkpoint::label(&path).unwrap(), "a label");
        let control = Control::default();
        let options = Options {
            resume: Some(path.clone()),
            ..Options::default()
        };
        let outcome = check(&Ladder::default(), &options, &control);
        let Verdict::Incomplete(why) = outcome.verdict else {
            panic!("format {format} went on")
        };
        assert_eq!(why.stop, Some(Stop::Checkpoint));
        assert!(
            control
                .failure()
                .unwrap()
                .starts_with(&format!("it has format {format}, and"))
        );
    }
}

/// With no memory, each thread forgets its caches before every batch.
#[test]
fn forgetting_the_caches_changes_no_result() {
    fn states_either_way<S: System>(system: &S) -> u64 {
        let folder = tempfile::tempdir().unwrap();
        let capacity = Capacity {
            memory: 0,
            scratch: Some(folder.path().to_owned()),
        };
        let forgetful = run(
            system,
            &Options {
                capacity,
                ..Options::default()
            },
        );
        let plain = run(system, &Options::default());
        assert_eq!(
            (forgetful.counts, broken(&forgetful)),
            (plain.counts, broken(&plain))
        );
        plain.counts.states
    }
    states_either_way(&Ballot {
        flaw: None,
        terms: None,
    });
    assert!(
        middling_random_systems()
            .take(6)
            .map(|system| states_either_way(&system))
            .sum::<u64>()
            > 100
    );
}
