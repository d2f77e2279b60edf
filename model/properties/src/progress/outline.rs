//! The little that a recovery reads of a server. Many states have the same.
//!
//! Configurations are read from the server's log, and never from what it believes, so that a server
//! that is wrong about its configuration cannot excuse itself.

use raftcheck_system::Term;

use crate::{Config, Entry, Index, Ledger, Roster, View};

#[derive(PartialEq, Eq, Hash)]
pub struct Outline {
    pub term: Term,
    pub leads: bool,
    pub handing_over: bool,
    /// Whether the spec's partition has reached the server.
    pub is_cut: bool,
    pub wipes: u8,
    pub repairing: bool,
    pub commit: Index,
    pub log: Ledger,
    /// The term and index of the last entry, in the order in which votes compare them.
    pub log_end: (Term, Index),
    /// The configurations in the snapshot and the entries, in order, each with its index.
    pub configs: Vec<(Index, Config)>,
    /// The newest configuration in the log with its index, or the first with index 0.
    pub latest_config: (Index, Config),
    /// The configuration that the log puts in force, with its index.
    pub config_in_force: (Index, Config),
    /// The configuration that the server says it goes by.
    pub believed_config: Config,
}

impl Outline {
    /// A snapshot stands for the `committed` entries, if those reach that far.
    pub fn of(view: View, roster: &Roster, committed: &[Entry]) -> Self {
        let compacted = view.log.snapshot.as_ref().map(|snapshot| {
            let entries = committed.get(..snapshot.index.count());
            (
                snapshot.index,
                entries.map_or(snapshot.config, |entries| roster.config_after(entries)),
            )
        });
        let in_entries = view
            .log
            .indexed()
            .filter_map(|(index, entry)| Some((index, entry.config()?)));
        let configs: Vec<_> = compacted.into_iter().chain(in_entries).collect();
        let newest_up_to = |last: Index| {
            let newest = configs
                .iter()
                .rfind(|(index, config)| *index <= last && config.changes != 0);
            newest.copied().unwrap_or((Index::ZERO, roster.initial))
        };
        let last_index = view.log.last_index();
        let in_force_up_to = if roster.is_on_apply(&view) {
            view.applied.max(view.log.compacted())
        } else {
            last_index
        };
        Self {
            term: view.term,
            leads: view.leads(),
            handing_over: view.handing_over,
            is_cut: view.cut,
            wipes: view.wipes,
            repairing: view.repairing,
            commit: view.commit,
            log_end: (view.log.last_term(), last_index),
            latest_config: newest_up_to(last_index),
            config_in_force: newest_up_to(in_force_up_to),
            believed_config: view.config,
            configs,
            log: view.log,
        }
    }

    pub fn last_index(&self) -> Index {
        self.log_end.1
    }

    /// Whether the server's snapshot records another configuration than the `committed` entries that
    /// it stands for.
    pub fn has_false_snapshot(&self, roster: &Roster, committed: &[Entry]) -> bool {
        self.log.snapshot.as_ref().is_some_and(|snapshot| {
            let entries = committed.get(..snapshot.index.count());
            entries.is_some_and(|entries| roster.config_after(entries) != snapshot.config)
        })
    }
}
