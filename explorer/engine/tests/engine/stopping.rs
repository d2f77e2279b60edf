//! A search that is stopped, or that loses a thread, never says that anything holds.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use itertools::iproduct;
use raftcheck_engine::trace::Run;
use raftcheck_engine::{
    Control, Incomplete, Options, Order, Stop, Verdict, check, check_with_stateright,
};

use crate::systems::two_phase::{Bug, TwoPhase};

#[test]
fn on_either_engine_in_either_order_on_any_threads() {
    let system = Arc::new(TwoPhase {
        participants: 9,
        bug: None,
    });
    for (fast, order, threads, after) in
        iproduct!([true, false], [Order::Bfs, Order::Dfs], [1, 3], [0, 1_000])
    {
        let options = Options {
            order,
            threads,
            reductions: [].into(),
            ..Options::default()
        };
        let control = Arc::new(Control::default());
        let outcome = std::thread::scope(|scope| {
            let search = scope.spawn(|| {
                if fast {
                    check(&*system, &options, &control)
                } else {
                    check_with_stateright(&system, &Run::new(&system), &options, &control)
                }
            });
            while control.progress().states < after {
                std::thread::yield_now();
            }
            control.stop(Stop::Timeout);
            search.join().unwrap()
        });
        assert!(matches!(
            outcome.verdict,
            Verdict::Incomplete(Incomplete {
                stop: Some(Stop::Timeout),
                ..
            })
        ));
    }
}

#[test]
fn a_thread_that_dies_takes_the_search_with_it() {
    let system = Arc::new(TwoPhase {
        participants: 4,
        bug: Some(Bug::CannotBeJudged),
    });
    for order in [Order::Bfs, Order::Dfs] {
        let options = Options {
            order,
            threads: 3,
            ..Options::default()
        };
        let control = Arc::default();
        let reference = || check_with_stateright(&system, &Run::new(&system), &options, &control);
        assert!(catch_unwind(AssertUnwindSafe(reference)).is_err());
        assert!(catch_unwind(AssertUnwindSafe(|| check(&*system, &options, &control))).is_err());
    }
}
