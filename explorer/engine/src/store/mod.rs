//! Every value that a search meets, interned, and every answer that the system gave about them.
//!
//! Ids depend on which thread came first. Digests depend only on content, so fingerprints and
//! every ordering are drawn from digests.

mod channels;
mod closing;
mod digest;
mod group;
mod judge;
mod memo;
mod oracle;
mod pool;
mod saved;
mod steps;

use std::collections::BTreeSet;
use std::sync::OnceLock;

use dashmap::DashSet;
use foldhash::fast::RandomState;
use raftcheck_system::numbering::{self, Usage};
use raftcheck_system::{InputOf, ServerId, System};

pub use channels::{ChannelInfo, EMPTY};
pub use closing::{TermSet, ranks};
pub use digest::digest;
pub use group::{Group, Permutation};
pub use judge::{Question, Ruling};
pub use memo::Memo;
pub use oracle::{Kind, Oracle, Share};
pub use pool::{Info, Pool};
pub use saved::NewIds;
pub use steps::{Act, Local, Response};

use crate::Reduction;
use crate::trace::Run;
use channels::Channels;

/// The place of a value in its pool.
pub type Id = u32;

pub struct Store<'a, S: System> {
    pub system: &'a S,
    /// The search starts where this ends.
    pub opening: &'a Run<S>,
    pub rules: Rules,
    pub locals: Pool<Local<S::State>>,
    pub inputs: Pool<InputOf<S>>,
    pub messages: Pool<S::Msg>,
    pub events: Pool<S::Event>,
    pub facts: Pool<(ServerId, S::Facts)>,
    pub monitors: Pool<S::Monitor>,
    pub channels: Channels,
    /// By local state and input.
    pub steps: Memo<(Id, Id), Response>,
    /// The inputs of the timers that may fire, by local state and open term.
    pub timers: Memo<(Id, u16), Box<[Id]>>,
    /// Inputs, by sender and message.
    deliveries: Memo<(u8, Id), Id>,
    pub facts_by_local: Memo<Id, Id>,
    /// What the invariant reads of each monitor.
    pub histories: Memo<Id, Id>,
    pub closed_locals: Memo<Id, Id>,
    pub closed_monitors: Memo<Id, Id>,
    /// By whether it is a monitor, its id, and the terms that are kept.
    renumberings: Memo<(bool, Id, TermSet), Id>,
    /// By monitor and event.
    pub rulings: Memo<(Id, Id), Ruling>,
    /// Whether the invariant holds.
    pub invariants: Memo<Question, bool>,
    /// Deliveries, by local state and input, that are idle now and matter later.
    pub keep: DashSet<(Id, Id), RandomState>,
    /// The first thing seen during the search that rules out closing terms.
    pub unclosable: OnceLock<String>,
}

/// Which graph is being searched.
#[derive(Clone, Debug)]
pub struct Rules {
    pub actors: usize,
    pub term_bound: Option<u16>,
    pub drop_idle: bool,
    pub close_terms: bool,
    pub lazy: bool,
    /// The highest term in the first state. All terms up to it are open at first, and close together.
    pub first_terms: u16,
    /// Has no swaps if symmetry is off.
    pub group: Group,
}

impl<'a, S: System> Store<'a, S> {
    pub fn new(
        system: &'a S,
        opening: &'a Run<S>,
        term_bound: Option<u16>,
        reductions: &BTreeSet<Reduction>,
    ) -> Self {
        let classes =
            if reductions.contains(&Reduction::Symmetry) { system.symmetry() } else { Vec::new() };
        let group = Group::new(system.actors(), classes);
        Self {
            system,
            opening,
            locals: Pool::new(&group),
            inputs: Pool::new(&group),
            messages: Pool::new(&group),
            events: Pool::new(&group),
            facts: Pool::new(&group),
            monitors: Pool::new(&group),
            channels: Channels::new(),
            steps: Memo::by_first(),
            timers: Memo::default(),
            deliveries: Memo::default(),
            facts_by_local: Memo::default(),
            histories: Memo::default(),
            closed_locals: Memo::default(),
            closed_monitors: Memo::default(),
            renumberings: Memo::default(),
            rulings: Memo::default(),
            invariants: Memo::default(),
            keep: DashSet::default(),
            unclosable: OnceLock::new(),
            rules: Rules {
                actors: system.actors(),
                term_bound,
                first_terms: opening.highest_term(),
                drop_idle: reductions.contains(&Reduction::IdleMessages),
                close_terms: reductions.contains(&Reduction::OneTermAtATime),
                lazy: reductions.contains(&Reduction::LazyActors),
                group,
            },
        }
    }

    /// Calls into the system, and notes it if the call used a term as a number. The words of a
    /// violation may: `excused` tells those results.
    fn ask<R>(
        &self,
        who: impl Fn() -> String,
        call: impl FnOnce() -> R,
        excused: impl Fn(&R) -> bool,
    ) -> R {
        if !self.rules.close_terms {
            return call();
        }
        let mut usage = Usage::default();
        let result = numbering::watch(&mut usage, call);
        if !usage.revealed.is_empty() && !excused(&result) {
            self.unclosable
                .get_or_init(|| format!("{ONLY_COMPARED}, but {} uses a term's number", who()));
        }
        result
    }
}

/// Set in a state's open term while every term below it is open too.
pub const ALL_OPEN: u16 = 1 << 15;

pub const ONLY_COMPARED: &str = "terms may only be compared";
