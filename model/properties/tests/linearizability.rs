//! The linearizability monitor against brute force, and against stateright's tester.

use std::cell::Cell;

use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use raftcheck_properties::{Command, EventKind, History, Key, Outcome, Request, RequestId};
use raftcheck_system::ServerId;
use stateright::semantics::{ConsistencyTester, LinearizabilityTester, SequentialSpec};

#[derive(Clone, Debug)]
struct Operation {
    request: Request,
    called: u8,
    /// `None` if the client gives up.
    outcome: Option<Outcome>,
    ended: u8,
}

#[derive(Clone, Debug, PartialEq)]
struct Store([u8; 2]);

impl SequentialSpec for Store {
    type Op = Command;
    type Ret = Outcome;

    fn invoke(&mut self, command: &Command) -> Outcome {
        match *command {
            Command::Get(Key(key)) => Outcome::Value(self.0[usize::from(key)]),
            Command::Put(Key(key), value) => {
                self.0[usize::from(key)] = value;
                Outcome::Done
            }
            Command::Add(Key(key)) => {
                self.0[usize::from(key)] += 1;
                Outcome::Value(self.0[usize::from(key)])
            }
            _ => unreachable!("not drawn"),
        }
    }
}

/// Every call and end in time order. Times are all distinct.
fn moments(history: &[Operation]) -> impl Iterator<Item = (&Operation, bool)> {
    let moments = history.iter().flat_map(|operation| {
        [
            (operation.called, operation, true),
            (operation.ended, operation, false),
        ]
    });
    moments
        .sorted_by_key(|(time, ..)| *time)
        .map(|(_, operation, is_call)| (operation, is_call))
}

fn monitor(history: &[Operation]) -> bool {
    let mut monitor = History::default();
    moments(history).all(
        |(
            &Operation {
                request, outcome, ..
            },
            is_call,
        )| {
            let (fits, kind) = match outcome {
                _ if is_call => (true, EventKind::Invoked(request)),
                Some(outcome) => (
                    monitor.allows(request, outcome),
                    EventKind::Returned(request, outcome),
                ),
                None => (true, EventKind::GaveUp(request)),
            };
            monitor.record(&kind);
            fits
        },
    )
}

/// Tries every order of every choice of the operations that may have run.
fn brute_force(history: &[Operation]) -> bool {
    let may_have_run = history
        .iter()
        .filter(|operation| operation.outcome != Some(Outcome::Conflict));
    let (unknown, answered): (Vec<_>, Vec<_>) = may_have_run
        .partition(|operation| matches!(operation.outcome, None | Some(Outcome::Expired)));
    let is_answered = |operation: &Operation| {
        answered
            .iter()
            .any(|known| known.request == operation.request)
    };
    unknown.iter().copied().powerset().any(|ran| {
        let all = [&answered[..], &ran].concat();
        all.iter().permutations(all.len()).any(|order| {
            let mut store = Store([1; 2]);
            let in_time = order
                .iter()
                .array_combinations()
                .all(|[first, second]| !is_answered(second) || second.ended > first.called);
            in_time
                && order.iter().all(|operation| {
                    Some(store.invoke(&operation.request.command)) == operation.outcome
                        || !is_answered(operation)
                })
        })
    })
}

fn stateright(history: &[Operation]) -> bool {
    let mut tester = LinearizabilityTester::new(Store([1; 2]));
    for (operation, is_call) in moments(history) {
        let thread = operation.request.id.number;
        if is_call {
            tester.on_invoke(thread, operation.request.command)
        } else {
            tester.on_return(thread, operation.outcome.unwrap())
        }
        .unwrap();
    }
    tester.is_consistent()
}

fn histories(complete: bool) -> impl Strategy<Value = Vec<Operation>> {
    let key = || prop_oneof![3 => Just(Key(0)), 1 => Just(Key(1))];
    let answered = prop_oneof![
        (key(), 1..=3u8).prop_map(|(key, value)| (Command::Get(key), Outcome::Value(value))),
        (key(), 1..=3u8).prop_map(|(key, value)| (Command::Put(key, value), Outcome::Done)),
        (key(), 2..=3u8).prop_map(|(key, value)| (Command::Add(key), Outcome::Value(value))),
    ];
    let times = Just((0..10u8).collect_vec()).prop_shuffle();
    (prop::collection::vec((answered, 0..8u8), 1..=5), times).prop_map(
        move |(operations, times)| {
            let operation =
                |(number, ((command, outcome), fate)): (u8, ((Command, Outcome), u8))| {
                    let a = times[usize::from(2 * number)];
                    let b = times[usize::from(2 * number + 1)];
                    let outcome = match fate {
                        0 | 1 if !complete => None,
                        2 if !complete && !command.is_read() => Some(Outcome::Expired),
                        3 if !complete && !command.is_read() => Some(Outcome::Conflict),
                        _ => Some(outcome),
                    };
                    Operation {
                        request: Request {
                            id: RequestId {
                                client: ServerId(0),
                                number,
                            },
                            command,
                        },
                        called: a.min(b),
                        ended: a.max(b),
                        outcome,
                    }
                };
            (0..).zip(operations).map(operation).collect()
        },
    )
}

fn assert_agrees(complete: bool, oracle: fn(&[Operation]) -> bool) {
    let config = Config {
        cases: 5_000,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..Config::default()
    };
    let verdicts = [Cell::new(0), Cell::new(0)];
    let result = TestRunner::new(config).run(&histories(complete), |history| {
        let verdict = oracle(&history);
        verdicts[usize::from(verdict)].update(|count| count + u32::from(history.len() >= 4));
        prop_assert_eq!(monitor(&history), verdict);
        Ok(())
    });
    result.unwrap();
    assert!(
        verdicts.iter().all(|count| count.get() >= 200),
        "too few long histories of one verdict: {verdicts:?}"
    );
}

#[test]
fn it_agrees_with_brute_force() {
    assert_agrees(false, brute_force);
}

#[test]
fn it_agrees_with_stateright_on_complete_histories() {
    assert_agrees(true, stateright);
}

#[test]
fn histories_that_end_alike_are_one_state() {
    let after = |values: &[u8]| {
        let mut history = History::default();
        for (number, &value) in (1..).zip(values) {
            let request = Request {
                id: RequestId {
                    client: ServerId(0),
                    number,
                },
                command: Command::Put(Key(0), value),
            };
            history.record(&EventKind::Invoked(request));
            history.record(&EventKind::Returned(request, Outcome::Done));
        }
        history
    };
    assert_eq!(after(&[2, 3, 4]), after(&[4]));
    assert_ne!(after(&[4, 3]), after(&[4]));
}
