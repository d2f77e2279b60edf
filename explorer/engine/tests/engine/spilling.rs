//! A search with no memory to spare, or one that is stopped and resumed, finds what a plain one does.

use std::sync::Arc;
use std::time::Duration;

use itertools::{Itertools, iproduct};
use raftcheck_engine::checkpoint::Saving;
use raftcheck_engine::{Control, Options, Outcome, Reduction, Room, Stop, Verdict, check};

use crate::systems::ladder::Ladder;
use crate::systems::two_phase::{Bug, TwoPhase};
use crate::twins::run;

fn essence(outcome: Outcome<TwoPhase>) -> impl PartialEq + std::fmt::Debug {
    let actions = match outcome.verdict {
        Verdict::Holds => None,
        Verdict::Violated(found) => Some(found.run.actions().cloned().collect_vec()),
        Verdict::Incomplete(why) => panic!("{why:?}"),
    };
    (outcome.counts, actions)
}

#[test]
fn with_any_room_on_any_threads_and_however_often_it_is_stopped() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("saved");
    for (bug, reductions) in
        iproduct!([None, Some(Bug::SkipsLast)], [&[][..], &[Reduction::IdleMessages]])
    {
        let (system, plain) = (
            TwoPhase { participants: 7, bug },
            Options { reductions: reductions.iter().copied().collect(), ..Options::default() },
        );
        let whole = run(&system, &plain);
        let (states, expected) = (whole.counts.states, essence(whole));
        let room = |memory| Room { memory, scratch: Some(folder.path().to_owned()) };
        assert_eq!(
            essence(run(&system, &Options { room: room(0), threads: 3, ..plain.clone() })),
            expected
        );

        let saving =
            Some(Saving { path: path.clone(), label: String::new(), every: Duration::MAX });
        let mut resume = None;
        for leg in 1.. {
            let options = Options {
                room: room([0, u64::MAX, 0][leg % 3]),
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
    let (folder, control) = (tempfile::tempdir().unwrap(), Arc::new(Control::default()));
    let path = folder.path().join("saved");
    let saving = Some(Saving { path: path.clone(), label: String::new(), every: Duration::MAX });
    let stopping = Ladder { bad: None, control: Some(control.clone()) };
    let first = check(&stopping, &Options { saving, ..Options::default() }, &control);
    let resume = |bad| {
        let options = Options { resume: Some(path.clone()), ..Options::default() };
        run(&Ladder { bad, control: None }, &options)
    };
    let whole = resume(None);
    assert!(matches!(whole.verdict, Verdict::Holds) && whole.counts.states > first.counts.states);
    assert_eq!(whole.counts, run(&Ladder::default(), &Options::default()).counts);
    for bad in [[1, 0, 0], [7, 7, 7], [40, 2, 1]] {
        let Verdict::Incomplete(why) = resume(Some(bad)).verdict else { panic!("{bad:?} went on") };
        assert_eq!(why.stop, Some(Stop::Checkpoint));
    }
}
