//! The memo: every value that a search meets, interned, and every answer that the system gave.
//!
//! All threads share one memo, so each handler is called about once for each distinct state and input.
//! The audits read it, and a checkpoint saves its queries.

mod channels;
mod closing;
mod crossing;
mod invariants;
mod judge;
mod query;
mod saved;
mod setup;
mod steps;
mod trie;

use std::sync::OnceLock;

use dashmap::DashSet;
use foldhash::fast::RandomState;
use parking_lot::Mutex;
use raftcheck_system::numbering::{self, TermUsage};
use raftcheck_system::{InputOf, ServerId, System, World};

pub use channels::{ChannelInfo, EMPTY, StartIds};
pub use closing::{
    CloseLocalQuery, CloseMonitorQuery, RenumberLocalQuery, RenumberMonitorQuery, TermSet, ranks,
};
pub use crossing::{Crossing, EffectOf, OpenTerms, Shape, Shapes, terms_of};
pub use judge::{FactsQuery, HistoryQuery, ObserveQuery, Observed};
pub use query::{Answers, Query, QueryKey};
pub use saved::NewIds;
pub use setup::Setup;
pub use steps::{ALL_OPEN, Local, Response, Sends, StepEffect, StepQuery, TimersQuery};
pub use trie::InvariantQuery;

use crate::intern::{AppendMap, Id, MemberId, Pool};
use channels::Channels;
use trie::InvariantTrie;

pub const ONLY_COMPARED: &str = "terms may only be compared";

pub struct Memo<'a, S: System> {
    pub system: &'a S,
    /// The state in which the search starts.
    pub start: &'a World<S>,
    pub setup: Setup,
    pub crossing: Crossing<S::Msg>,

    pub locals: Pool<Local<S::State>>,
    pub inputs: Pool<InputOf<S>>,
    pub messages: Pool<S::Msg>,
    pub events: Pool<S::Event>,
    pub facts: Pool<(ServerId, S::Facts)>,
    pub monitors: Pool<S::Monitor>,
    pub channels: Channels,

    pub steps: Answers<Response>,
    timers: Answers<Vec<Id>>,
    facts_by_local: Answers<Id>,
    histories: Answers<Id>,
    judgements: Answers<Observed>,
    closed_locals: Answers<MemberId>,
    closed_monitors: Answers<Option<Id>>,
    renumbered_locals: Answers<MemberId>,
    renumbered_monitors: Answers<Id>,
    /// The input that delivers each message, by its sender and the message.
    deliveries: AppendMap<(u8, Id), Id>,
    term_sets: AppendMap<TermSet, ()>,
    /// The queries of which the invariant held.
    pub held: InvariantTrie,
    /// The queries that broke the invariant.
    pub broken: AppendMap<InvariantQuery, ()>,

    /// The deliveries that are idle now, and that the audit of idle messages has found to matter later.
    pub keep: DashSet<QueryKey, RandomState>,
    /// What the audit of closed rounds has found that `crossing` lacks.
    pub lessons: Mutex<Crossing<S::Msg>>,
    /// The first breach of a condition of closed rounds that the search itself has met, such as a use of a term
    /// other than to compare it. The audit of closed rounds reports it.
    pub term_misuse: OnceLock<String>,
}

impl<'a, S: System> Memo<'a, S> {
    pub fn new(
        system: &'a S,
        start: &'a World<S>,
        setup: Setup,
        crossing: Crossing<S::Msg>,
    ) -> Self {
        let group = &setup.group;
        Self {
            system,
            start,
            locals: Pool::new(group),
            inputs: Pool::new(group),
            messages: Pool::new(group),
            events: Pool::new(group),
            facts: Pool::new(group),
            monitors: Pool::new(group),
            channels: Channels::new(),
            steps: Answers::default(),
            timers: Answers::default(),
            facts_by_local: Answers::default(),
            histories: Answers::default(),
            judgements: Answers::default(),
            closed_locals: Answers::default(),
            closed_monitors: Answers::default(),
            renumbered_locals: Answers::default(),
            renumbered_monitors: Answers::default(),
            deliveries: AppendMap::default(),
            term_sets: AppendMap::default(),
            held: InvariantTrie::default(),
            broken: AppendMap::default(),
            keep: DashSet::default(),
            lessons: Mutex::default(),
            term_misuse: OnceLock::new(),
            setup,
            crossing,
        }
    }

    /// Makes a `call` into the system. If terms are being closed and the call reads a term's number,
    /// that is noted in [`Self::term_misuse`], in the words of `who`. The text of a violation may name
    /// a term, so `is_excused` tells those results.
    fn ask<R>(
        &self,
        who: impl Fn() -> String,
        call: impl FnOnce() -> R,
        is_excused: impl Fn(&R) -> bool,
    ) -> R {
        if !self.setup.close_terms {
            return call();
        }
        let mut usage = TermUsage::default();
        let result = numbering::watch(&mut usage, call);
        if !usage.revealed.is_empty() && !is_excused(&result) {
            self.term_misuse
                .get_or_init(|| format!("{ONLY_COMPARED}, but {} uses a term's number", who()));
        }
        result
    }
}
