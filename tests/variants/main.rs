//! Variants, rolling upgrades and expressions, through the public API alone.

mod api;
mod examples;
mod expressions;
mod upgrades;

use raftcheck::input::{Overrides, Source, load};
use raftcheck::model::{Protocol, SearchEnd};
use raftcheck::properties::Coverage;
use raftcheck::report::Report;
use raftcheck_engine::{Options, Reduction};

const SMALL: &str = "cluster.servers = 3\nbounds = { terms = 2, entries = 1, candidates = 1 }\n";

fn closes_terms(report: &Report) -> bool {
    report.reductions.contains(&Reduction::OneTermAtATime)
}

#[track_caller]
fn assert_says(report: &Report, words: &str) {
    assert!(
        report.to_string().contains(words),
        "{words:?} is not in:\n{report}"
    );
}

/// The property that the spec breaks, which must be the same with reductions and without. If it holds, so must be
/// the milestones that it reaches.
#[track_caller]
fn broken(protocol: &Protocol, text: &str) -> Option<String> {
    let source = Source {
        name: "spec".to_owned(),
        text: text.to_owned(),
    };
    let model = protocol
        .build(load(&source, &Overrides::default()).unwrap())
        .unwrap();
    let plain = Options {
        reductions: [].into(),
        ..Options::default()
    };
    let [reduced, plain] = [Options::default(), plain].map(|options| {
        let opening = model.opening().unwrap();
        let searched = model.search(&opening, Default::default(), &options, &Default::default());
        match searched.ending {
            SearchEnd::Exhausted => Ok(Coverage::from(searched.counts.coverage).milestones),
            SearchEnd::Found(trace) => Err(trace.violation.unwrap().property),
            SearchEnd::Incomplete(_) | SearchEnd::Undecided(_) => panic!("no verdict on {text}"),
        }
    });
    assert_eq!(reduced, plain, "{text}");
    reduced.err()
}
