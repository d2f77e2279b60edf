//! The logs at the end of a trace, side by side as in the Raft paper's figures.

use itertools::Itertools;
use raftcheck_properties::{Index, Roster, View};
use raftcheck_system::{Blame, ServerId, Term};
use unicode_width::UnicodeWidthStr;

use super::{BAD, DIM, inert};
use crate::trace::Trace;

pub fn grid(trace: &Trace, roster: &Roster) -> String {
    let views = &trace.views_after(trace.steps.len())[..roster.servers];
    let blame: &[Blame] = trace
        .violation
        .as_ref()
        .map_or(&[], |violation| &violation.blame);
    let blamed_indexes = blame.iter().filter_map(|blame| blame.index).map(Index);
    let last = views
        .iter()
        .map(|view| view.log.last_index())
        .chain(blamed_indexes)
        .max()
        .unwrap_or_default();
    let indexes = || (1..=last.0).map(Index);
    let shows_config = trace.recording.is_none()
        && views
            .iter()
            .any(|view| view.config.voters != roster.all() || view.config.is_joint());

    let shows_release = trace.spec.upgrade.is_some();
    let shows_own = views.iter().any(|view| !roster.own_words(view).is_empty());

    let header = ["", "role", "term", "vote"]
        .map(String::from)
        .into_iter()
        .chain(indexes().map(|index| format!("index {}", trace.index_number(index))));
    let mut rows = vec![
        header
            .chain(shows_config.then(|| "goes by".to_owned()))
            .chain(shows_release.then(|| "release".to_owned()))
            .chain(shows_own.then(|| "own state".to_owned()))
            .map(|title| (title, false))
            .collect_vec(),
    ];
    for (server, view) in ServerId::all(views.len()).zip(views) {
        let is_blamed = |index: Option<Index>| {
            blame.contains(&Blame {
                server,
                index: index.map(|index| index.0),
            })
        };
        let vote = view.voted_for.map_or("-", |chosen| roster.name(chosen));
        let mut row = vec![(roster.name(server).to_owned(), is_blamed(None))];
        row.extend(
            [
                view.role.to_string(),
                trace.term_number(view.term).to_string(),
                vote.to_owned(),
            ]
            .map(|text| (text, false)),
        );
        row.extend(
            indexes().map(|index| (cell(trace, roster, view, index), is_blamed(Some(index)))),
        );
        row.extend(shows_config.then(|| (roster.config(&view.config), false)));
        row.extend(shows_release.then(|| (view.release().to_owned(), false)));
        row.extend(shows_own.then(|| (inert(&roster.own_words(view).join(", ")), false)));
        rows.push(row);
    }
    let legend = [
        (last > Index::ZERO, "[n] an entry of term n"),
        (
            views.iter().any(|view| view.commit > Index::ZERO),
            "* committed, as that server sees it",
        ),
        (
            views.iter().any(|view| view.log.snapshot.is_some()),
            "(s) in a snapshot",
        ),
        (
            views
                .iter()
                .any(|view| view.log.missing_from(view.durable_log()).next().is_some()),
            "~ not on disk",
        ),
        (
            blame
                .iter()
                .any(|blame| blame.server.index() < roster.servers),
            "! what broke",
        ),
    ];
    let legend = legend
        .iter()
        .filter(|(is_used, _)| *is_used)
        .map(|(_, meaning)| meaning)
        .join("    ");
    format!("{}  {DIM}{legend}{DIM:#}\n", aligned(&rows))
}

fn cell(trace: &Trace, roster: &Roster, view: &View, index: Index) -> String {
    let entry = match view.log.get(index) {
        Some(entry) if trace.recording.is_some() && entry.term == Term::ZERO => "[?]".to_owned(),
        Some(entry) => format!(
            "[{}{}]",
            trace.term_number(entry.term),
            roster
                .content(entry)
                .map(|content| format!(" {}", inert(&content)))
                .unwrap_or_default()
        ),
        None if index <= view.log.compacted() => "(s)".to_owned(),
        None => " . ".to_owned(),
    };
    let is_unflushed = view
        .log
        .missing_from(view.durable_log())
        .any(|(unflushed, _)| unflushed == index);
    format!(
        "{entry}{}{}",
        if index <= view.commit { "*" } else { "" },
        if is_unflushed { "~" } else { "" }
    )
}

/// Rows of cells in even columns. A cell that is blamed gets a mark as well as a colour.
fn aligned(rows: &[Vec<(String, bool)>]) -> String {
    let text = |(text, blamed): &(String, bool)| {
        if *blamed {
            format!("{text}!")
        } else {
            text.clone()
        }
    };
    let width = |column: usize| {
        rows.iter()
            .map(|row| text(&row[column]).width())
            .max()
            .unwrap_or(0)
    };
    let line = |row: &Vec<(String, bool)>| {
        let cells = row.iter().enumerate().map(|(column, cell)| {
            let padding = " ".repeat(width(column) - text(cell).width());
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
