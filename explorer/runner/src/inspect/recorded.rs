//! What is known of a step from a recorded log. Its trace has columns for only some of the log's indexes.

use itertools::Itertools;
use raftcheck_cluster::Detail;
use raftcheck_properties::{Entry, Index, Ledger, Roster, View};
use raftcheck_system::Term;

use crate::trace::{Recording, Trace};

/// Which of the log's steps the trace has.
pub fn extent(trace: &Trace, log: &Recording) -> String {
    let shown = match trace.violation {
        Some(_) => "Shown are the recorded steps that led to it.",
        None => {
            "Shown are the last recorded steps. `raftcheck conform` says which rules the log was too thin to judge."
        }
    };
    match log.left_out {
        0 => shown.to_owned(),
        steps => format!("{shown} Steps of other servers that are left out: {steps}."),
    }
}

/// An `index` of any trace as its reader knows it. Where the next column skips some of a log's
/// indexes, it stands for any of those.
pub fn index(trace: &Trace, index: Index) -> String {
    let number = trace.index_number(index);
    let next = trace
        .recording
        .as_ref()
        .and_then(|log| log.indexes.get(index.count()));
    match next.filter(|&&next| next > number + 1) {
        Some(next) if number == 0 => format!("below {next}"),
        Some(_) => format!("≥ {number}"),
        None => number.to_string(),
    }
}

pub fn state(trace: &Trace, roster: &Roster, view: &View) -> Vec<Detail> {
    let entry = |(index, entry): (Index, &Entry)| match entry.term {
        term if term == Term::ZERO => format!("index {}", trace.index_number(index)),
        term => format!(
            "index {} (term {})",
            trace.index_number(index),
            trace.term_number(term)
        ),
    };
    let entries = |log: &Ledger| log.indexed().map(entry).join(", ");
    let vote = view.voted_for.map_or("", |chosen| roster.name(chosen));
    vec![
        ("role", view.role.to_string()),
        ("term", trace.term_number(view.term).to_string()),
        ("vote", vote.to_owned()),
        ("entries shown", entries(&view.log)),
        ("commit index", index(trace, view.commit)),
        (
            "flushed so far",
            view.flushed.as_ref().map(entries).unwrap_or_default(),
        ),
    ]
}
