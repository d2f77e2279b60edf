//! Every value that a search meets, interned, and every answer that the system gave about them.
//!
//! Ids depend on which thread came first. Digests depend only on content, so fingerprints and
//! every ordering are drawn from digests.

mod channels;
mod closing;
mod digest;
mod group;
mod invariants;
mod judge;
mod memo;
mod oracle;
mod orbit;
mod pool;
mod questions;
mod saved;
mod steps;
mod topic;

use std::collections::BTreeSet;
use std::sync::OnceLock;

use dashmap::DashSet;
use foldhash::fast::RandomState;
use raftcheck_system::numbering::{self, TermUsage};
use raftcheck_system::{InputOf, ServerId, System};

pub use channels::{ChannelInfo, EMPTY};
pub use closing::{
    ClosedLocals, ClosedMonitors, RenumberedLocals, RenumberedMonitors, TermSet, ranks,
};
pub use digest::digest;
pub use group::{Group, Permutation, Places, identity, inverse};
pub use judge::{Facts, Histories, Ruling, Rulings};
pub use memo::Memo;
pub use oracle::{Kind, Oracle, Share};
pub use pool::{Info, Name, Pool};
pub use questions::{Leaf, Question};
pub use saved::NewIds;
pub use steps::{Act, Local, Response, Sends, Steps, Timers};
pub use topic::{Answers, AtHead, Topic};

use crate::Reduction;
use crate::trace::Run;
use channels::Channels;
use questions::Questions;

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
    pub steps: Answers<Response>,
    timers: Answers<Vec<Id>>,
    facts_by_local: Answers<Id>,
    histories: Answers<Id>,
    closed_locals: Answers<Name>,
    closed_monitors: Answers<Id>,
    renumbered_locals: Answers<Name>,
    renumbered_monitors: Answers<Id>,
    rulings: Answers<Ruling>,
    /// Inputs, by sender and message.
    deliveries: Memo<(u8, Id), Id>,
    term_sets: Memo<TermSet, ()>,
    /// The questions to the invariant, by their answer.
    pub held: Questions,
    pub broken: Memo<Question, ()>,
    /// Deliveries that are idle now and matter later.
    pub keep: DashSet<AtHead, RandomState>,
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
            steps: Answers::default(),
            timers: Answers::default(),
            deliveries: Memo::default(),
            facts_by_local: Answers::default(),
            histories: Answers::default(),
            closed_locals: Answers::default(),
            closed_monitors: Answers::default(),
            renumbered_locals: Answers::default(),
            renumbered_monitors: Answers::default(),
            term_sets: Memo::default(),
            rulings: Answers::default(),
            held: Questions::default(),
            broken: Memo::default(),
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
        let mut usage = TermUsage::default();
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
