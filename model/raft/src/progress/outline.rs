//! The little that a recovery reads of a server. Many states have the same.

use itertools::Itertools;
use raftcheck_properties::{Config, Entry, Index, View};
use raftcheck_system::Term;
use smallvec::SmallVec;

#[derive(PartialEq, Eq, Hash)]
pub struct Outline {
    pub term: Term,
    pub leads: bool,
    pub handing_over: bool,
    pub wipes: u8,
    pub commit: Index,
    /// The term and index of the last entry, in the order in which votes compare them.
    pub log_end: (Term, Index),
    /// The term of each entry after the snapshot, the last first.
    terms: SmallVec<[Term; 16]>,
    /// The configuration that it goes by.
    pub config: Config,
    pub latest_config: Option<(Index, Config)>,
    /// Those in its snapshot and its entries.
    pub configs: Vec<Config>,
}

impl Outline {
    pub fn of(view: &View) -> Self {
        let (snapshot, entries) = (view.log.snapshot.as_ref(), view.log.entries.iter());
        let terms: SmallVec<_> = entries.clone().rev().map(|entry| entry.term).collect();
        let last_term = terms.first().copied().or(snapshot.map(|snapshot| snapshot.term));
        let compacted = snapshot.map(|snapshot| snapshot.config);
        Self {
            term: view.term,
            leads: view.leads(),
            handing_over: view.handing_over,
            wipes: view.wipes,
            commit: view.commit,
            log_end: (last_term.unwrap_or(Term::ZERO), view.log.last_index()),
            terms,
            config: view.config,
            latest_config: view.latest_config(),
            configs: compacted.into_iter().chain(entries.filter_map(Entry::config)).collect_vec(),
        }
    }

    pub fn last_index(&self) -> Index {
        self.log_end.1
    }

    /// `None` if the entry is compacted or past the end.
    pub fn term_at(&self, index: Index) -> Option<Term> {
        self.terms.get(self.last_index().count().checked_sub(index.count())?).copied()
    }
}
