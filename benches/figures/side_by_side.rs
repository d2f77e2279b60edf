//! The fast engine and stateright on the same specs. Runs of the fast engine come before and after
//! stateright's, so that both meet the same machine.

use indicatif::HumanCount;
use raftcheck::report::Verdict;

use crate::run::{Run, median};

const REPEATS: usize = 2;
const SOONER: f64 = 1000.0;

impl Run {
    fn print(&self, engine: &str) {
        let states = HumanCount(self.report.states);
        let rate = HumanCount(self.rate() as u64);
        let verdict = self.report.verdict;
        let seconds = self.report.seconds;
        let bytes = self.bytes_a_state();
        println!("| {engine} | {verdict} | {states} | {seconds:.2} | {rate} | {bytes:.1} |");
    }
}

fn heading(title: &str) {
    println!(
        "\n{title}\n\n| engine | verdict | states | seconds | states a second | bytes a state |\n|---|---|--:|--:|--:|--:|"
    );
}

fn unreduced(spec: &str) {
    heading(&format!("specs/bench/{spec}.toml, with no reduction:"));
    let mut one = Vec::new();
    let mut two = Vec::new();
    let mut fast = || {
        for _ in 0..REPEATS {
            one.push(Run::check(spec, "--no-reduce --threads 1"));
            two.push(Run::check(spec, "--no-reduce --threads 2"));
        }
    };
    fast();
    let reference = Run::check(spec, "--engine stateright --threads 2");
    fast();
    let one = median(one);
    let two = median(two);
    one.print("fast, 1 thread");
    two.print("fast, 2 threads");
    reference.print("stateright, 2 threads");
    let counts = |run: &Run| {
        (
            run.report.verdict,
            run.report.states,
            run.report.transitions,
        )
    };
    assert_eq!(
        [counts(&one), counts(&two)],
        [counts(&reference); 2],
        "the engines must agree"
    );
    println!(
        "\n{:.0} times stateright's states a second, in 1/{:.0} of its memory. Two threads give {:.2} times one.",
        two.rate() / reference.rate(),
        reference.bytes_a_state() / two.bytes_a_state(),
        two.rate() / one.rate(),
    );
}

fn time_to_verdict(spec: &str) {
    heading(&format!("specs/bench/{spec}.toml, to a verdict:"));
    let fast = median(
        (0..2 * REPEATS + 1)
            .map(|_| Run::check(spec, "--threads 2"))
            .collect(),
    );
    fast.print("fast, reduced, 2 threads");
    assert_eq!(fast.report.verdict, Verdict::Holds);
    let patience = (fast.report.seconds * SOONER * 1000.0).ceil();
    let reference = Run::check(
        spec,
        &format!("--engine stateright --threads 2 --timeout {patience}ms"),
    );
    reference.print("stateright, 2 threads");
    match &reference.report.incomplete {
        Some(stopped) => println!(
            "\nAt least {:.0} times sooner: stateright was stopped ({:?}) after {:.0} s.",
            (stopped.after_seconds / fast.report.seconds).floor(),
            stopped.reason,
            stopped.after_seconds,
        ),
        None => {
            println!(
                "\n{:.0} times sooner.",
                reference.report.seconds / fast.report.seconds
            )
        }
    }
}

pub fn main() {
    ["core", "membership", "reads"]
        .into_iter()
        .for_each(unreduced);
    time_to_verdict("verdict");
}
