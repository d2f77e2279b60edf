//! A search that is stopped never says that anything holds.

use std::sync::Arc;

use itertools::iproduct;
use raftcheck_engine::trace::Run;
use raftcheck_engine::{
    Control, Incomplete, Options, Order, Stop, Verdict, check, check_with_stateright,
};

use crate::systems::two_phase::TwoPhase;

#[test]
fn on_either_engine_in_either_order_on_any_threads() {
    let system = Arc::new(TwoPhase { participants: 9, bug: None });
    for (fast, order, threads, after) in
        iproduct!([true, false], [Order::Bfs, Order::Dfs], [1, 3], [0, 1_000])
    {
        let (options, control) = (
            Options { order, threads, reductions: [].into(), ..Options::default() },
            Arc::new(Control::default()),
        );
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
            Verdict::Incomplete(Incomplete { stop: Some(Stop::Timeout), .. })
        ));
    }
}
