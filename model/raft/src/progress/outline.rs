//! The little that a recovery reads of a server. Many states have the same.

use raftcheck_properties::{Config, Entry, Index, Ledger, View};
use raftcheck_system::Term;

#[derive(PartialEq, Eq, Hash)]
pub struct Outline {
    pub term: Term,
    pub leads: bool,
    pub handing_over: bool,
    pub wipes: u8,
    pub commit: Index,
    pub log: Ledger,
    /// The term and index of the last entry, in the order in which votes compare them.
    pub log_end: (Term, Index),
    /// The configuration that it goes by.
    pub config: Config,
    pub latest_config: Option<(Index, Config)>,
    /// Those in its snapshot and its entries.
    pub configs: Vec<Config>,
}

impl Outline {
    pub fn of(view: View) -> Self {
        let (snapshot, entries) = (view.log.snapshot.as_ref(), &view.log.entries);
        let last_term = entries.last().map(|entry| entry.term).or(snapshot.map(|last| last.term));
        let compacted = snapshot.map(|snapshot| snapshot.config);
        Self {
            term: view.term,
            leads: view.leads(),
            handing_over: view.handing_over,
            wipes: view.wipes,
            commit: view.commit,
            log_end: (last_term.unwrap_or(Term::ZERO), view.log.last_index()),
            config: view.config,
            latest_config: view.latest_config(),
            configs: compacted
                .into_iter()
                .chain(entries.iter().filter_map(Entry::config))
                .collect(),
            log: view.log,
        }
    }

    pub fn last_index(&self) -> Index {
        self.log_end.1
    }
}
