//! The logs at the end of a trace, side by side as in the Raft paper's figures.

use itertools::Itertools;
use raftcheck_properties::{Entry, Index, Payload, View};
use raftcheck_system::{Blame, ServerId};

use super::{BAD, DIM};
use crate::trace::Trace;

pub fn grid(trace: &Trace) -> String {
    let views = trace.views_after(trace.steps.len());
    let names = &trace.spec.cluster.servers.0;
    let blame: &[Blame] = trace.violation.as_ref().map_or(&[], |violation| &violation.blame);
    let blamed_indexes = blame.iter().filter_map(|blame| blame.index).map(usize::from);
    let columns = views.iter().map(|view| view.log.len()).chain(blamed_indexes).max().unwrap_or(0);
    let indexes = || (1..=columns).map(Index::of);

    let header = ["", "role", "term", "vote"]
        .map(String::from)
        .into_iter()
        .chain(indexes().map(|index| format!("index {index}")));
    let mut rows = vec![header.map(|title| (title, false)).collect_vec()];
    for (server, view) in ServerId::all(views.len()).zip(views) {
        let is_blamed = |index: Option<Index>| {
            blame.contains(&Blame { server, index: index.map(|index| index.0) })
        };
        let vote = view.voted_for.map_or("-", |chosen| &names[chosen.index()]);
        let mut row = vec![(names[server.index()].clone(), is_blamed(None))];
        row.extend(
            [view.role.to_string(), view.term.to_string(), vote.to_owned()]
                .map(|text| (text, false)),
        );
        row.extend(indexes().map(|index| (cell(view, index), is_blamed(Some(index)))));
        rows.push(row);
    }
    let legend = if columns == 0 {
        "Every log is empty. ! marks what broke."
    } else {
        "[n] is an entry of term n, * that its server has it as committed, ! what broke."
    };
    format!("{}  {DIM}{legend}{DIM:#}\n", aligned(&rows))
}

fn cell(view: &View, index: Index) -> String {
    let entry = match view.log.get(index.count() - 1) {
        Some(Entry { term, payload: Payload::Blank }) => format!("[{term}]"),
        Some(Entry { term, payload: Payload::Value(value) }) => format!("[{term} v{value}]"),
        None => " . ".to_owned(),
    };
    if index <= view.commit { entry + "*" } else { entry }
}

/// Rows of cells in even columns. A cell that is blamed gets a mark as well as a colour.
fn aligned(rows: &[Vec<(String, bool)>]) -> String {
    let text =
        |(text, blamed): &(String, bool)| if *blamed { format!("{text}!") } else { text.clone() };
    let width = |column: usize| {
        rows.iter().map(|row| text(&row[column]).chars().count()).max().unwrap_or(0)
    };
    let line = |row: &Vec<(String, bool)>| {
        let cells = row.iter().enumerate().map(|(column, cell)| {
            let padding = " ".repeat(width(column) - text(cell).chars().count());
            if cell.1 {
                format!("{BAD}{}{BAD:#}{padding}", text(cell))
            } else {
                text(cell) + &padding
            }
        });
        format!("  {}\n", cells.format("  ").to_string().trim_end())
    };
    rows.iter().map(line).collect()
}
