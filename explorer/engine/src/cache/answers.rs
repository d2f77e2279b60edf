//! The cache itself, with a table for each kind of answer.

use hashbrown::HashMap;

use super::oracle::{Oracle, PoolKind};
use super::steps::{Replies, StepCache};
use super::table::{Dense, Ids, Table};
use crate::intern::{Id, ValueInfo};
use crate::memo::{Observed, TermSet};

/// What a local state or a monitor adds to the fingerprint of a state, and to the *signatures* by which
/// symmetry sorts its actors.
#[derive(Clone, Copy)]
pub struct Summary<const N: usize> {
    pub digest: u128,
    pub signatures: [u32; N],
}

impl<const N: usize> Summary<N> {
    /// The higher a value's `sort_priority`, the higher the bits of the signatures that it decides. Its
    /// `owner` sorts first.
    fn new(info: ValueInfo, sort_priority: u8, owner: Option<usize>) -> Self {
        let unused_bits = 16 - 8 * u32::from(sort_priority.min(2));
        let signature = |actor: usize| {
            (info.roles[actor] >> 1 | u32::from(Some(actor) != owner) << 31) >> unused_bits
        };
        Self {
            digest: info.digest,
            signatures: std::array::from_fn(signature),
        }
    }

    /// A hash that all renamings of the value share.
    pub fn orbit_hash(&self) -> u32 {
        self.signatures.into_iter().fold(0, u32::wrapping_add)
    }
}

/// What a channel adds to the fingerprint of a state, and to the signatures of its two ends.
#[derive(Clone, Copy)]
pub struct ChannelSummary {
    pub digest: u128,
    /// The sender's, then the recipient's.
    pub signatures: [u16; 2],
    /// The replies that are known to be in the channel.
    replies: Replies,
}

/// A key for a query about all actors at once. Queries with one key have one answer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct JointKey<const N: usize> {
    pub monitor: Id,
    pub actors: Ids<N>,
    /// Whether the values name nobody, so that `actors` has their anonymous ids, sorted.
    pub is_anonymous: bool,
}

pub struct Cache<'a, const N: usize> {
    pub oracle: &'a dyn Oracle,
    pub steps: StepCache<'a, N>,
    by_id: ById<N>,
    hashed: Hashed<N>,
}

/// The answers about one value. They grow no faster than the memo, and are never forgotten.
#[derive(Default)]
struct ById<const N: usize> {
    locals: Dense<Summary<N>>,
    monitors: Dense<Summary<N>>,
    channels: Dense<ChannelSummary>,
    input_digests: Dense<u128>,
    is_lazy: Dense<bool>,
    facts: Dense<Option<Id>>,
    histories: Dense<Option<Id>>,
    /// Of local states, monitors and facts.
    anonymous: [Dense<Option<Id>>; 3],
    closed_locals: Dense<Option<(u16, Id)>>,
    closed_monitors: Dense<Option<Id>>,
    lasting: Dense<Option<()>>,
}

/// The answers that [`Cache::forget`] drops.
#[derive(Default)]
struct Hashed<const N: usize> {
    unions: Table<(Id, Id), Id>,
    singletons: HashMap<Id, Box<[Id]>>,
    observed: Table<(Id, Id), Observed>,
    invariants: Table<JointKey<N>, bool>,
    /// For each [`PoolKind`], by id and permutation.
    renamed: [Table<u64, Id>; 4],
    terms: Table<(PoolKind, Id), TermSet>,
    renumbered: Table<(PoolKind, Id, TermSet), Id>,
    branch_monitors: Table<(Id, u8), Option<Id>>,
    branch_locals: Table<(Id, u8), Id>,
}

impl<'a, const N: usize> Cache<'a, N> {
    pub fn new(oracle: &'a dyn Oracle) -> Self {
        Self {
            oracle,
            steps: StepCache::new(oracle),
            by_id: ById::default(),
            hashed: Hashed::default(),
        }
    }

    /// The number of answers that [`Self::forget`] would drop.
    pub fn entries(&self) -> usize {
        let Hashed {
            unions,
            singletons,
            observed,
            invariants,
            renamed,
            terms,
            renumbered,
            branch_monitors,
            branch_locals,
        } = &self.hashed;
        let lens = [
            unions.len(),
            singletons.len(),
            observed.len(),
            invariants.len(),
            terms.len(),
            renumbered.len(),
            branch_monitors.len(),
            branch_locals.len(),
        ];
        lens.into_iter()
            .chain(renamed.iter().map(Table::len))
            .sum::<usize>()
            + self.steps.entries()
    }

    /// Drops every answer that is not indexed by a single id. No step may be in use.
    pub fn forget(&mut self) {
        self.steps.forget();
        self.hashed = Hashed::default();
    }

    #[inline(always)]
    pub fn local(&mut self, local: Id) -> &Summary<N> {
        self.by_id.locals.get_or(local, |local| {
            let (info, sort_priority, owner) = self.oracle.local(local);
            Summary::new(info, sort_priority, Some(owner.index()))
        })
    }

    #[inline(always)]
    pub fn monitor(&mut self, monitor: Id) -> &Summary<N> {
        self.by_id
            .monitors
            .get_or(monitor, |id| Summary::new(self.oracle.monitor(id), 0, None))
    }

    #[inline(always)]
    pub fn channel(&mut self, channel: Id) -> &mut ChannelSummary {
        self.by_id.channels.get_or(channel, |channel| {
            let info = self.oracle.channel(channel);
            let signatures = [info.orbit_hash as u16, (info.orbit_hash >> 16) as u16];
            ChannelSummary {
                digest: info.digest,
                signatures,
                replies: 0,
            }
        })
    }

    /// The replies that have been seen to be in `channel`. It may have others.
    #[inline(always)]
    pub fn known_replies(&mut self, channel: Id) -> Replies {
        self.channel(channel).replies
    }

    /// Notes that `channel` has all the messages of a `reply`.
    #[inline(always)]
    pub fn note_reply(&mut self, channel: Id, reply: Replies) {
        self.channel(channel).replies |= reply;
    }

    #[inline(always)]
    pub fn input_digest(&mut self, input: Id) -> u128 {
        *self
            .by_id
            .input_digests
            .get_or(input, |input| self.oracle.input_digest(input))
    }

    #[inline(always)]
    pub fn is_lazy(&mut self, local: Id) -> bool {
        *self
            .by_id
            .is_lazy
            .get_or(local, |local| self.oracle.is_lazy(local))
    }

    /// The channel with the messages of both.
    #[inline(always)]
    pub fn union(&mut self, a: Id, b: Id) -> Id {
        self.hashed
            .unions
            .get_or((a, b), || self.oracle.union(a, b))
    }

    /// For each message in `channel`, the channel of that message alone.
    pub fn singletons(&mut self, channel: Id) -> &[Id] {
        let oracle = self.oracle;
        self.hashed.singletons.entry(channel).or_insert_with(|| {
            oracle
                .messages(channel)
                .iter()
                .map(|&message| oracle.channel_with(&[message]))
                .collect()
        })
    }

    #[inline(always)]
    pub fn observe(&mut self, monitor: Id, event: Id) -> Observed {
        self.hashed
            .observed
            .get_or((monitor, event), || self.oracle.observe(monitor, event))
    }

    #[inline(always)]
    pub fn facts(&mut self, local: Id) -> Id {
        self.by_id
            .facts
            .get_or_ask(local, || self.oracle.facts(local))
    }

    #[inline(always)]
    pub fn history(&mut self, monitor: Id) -> Id {
        self.by_id
            .histories
            .get_or_ask(monitor, || self.oracle.history(monitor))
    }

    /// Whether the invariant holds of `history` and `facts`, or of another query with their `key`.
    #[inline(always)]
    pub fn holds(&mut self, key: JointKey<N>, history: Id, facts: &[Id; N]) -> bool {
        self.hashed
            .invariants
            .get_or(key, || self.oracle.holds(history, facts))
    }

    #[inline(always)]
    pub fn renamed(&mut self, kind: PoolKind, id: Id, places: &[u8; N]) -> Id {
        let permutations = const { (N as u64).pow(N as u32) };
        let code = places
            .iter()
            .fold(0, |code, &place| code * N as u64 + u64::from(place));
        let key = u64::from(id)
            .checked_mul(permutations)
            .expect("an id and a permutation fit in 64 bits");
        self.hashed.renamed[kind as usize]
            .get_or(key + code, || self.oracle.rename(kind, id, places))
    }

    #[inline(always)]
    pub fn anonymous(&mut self, kind: PoolKind, id: Id) -> Option<Id> {
        *self.by_id.anonymous[kind as usize].get_or(id, |id| self.oracle.anonymous(kind, id))
    }

    /// The term and the closed form of a local state.
    #[inline(always)]
    pub fn close_local(&mut self, local: Id) -> (u16, Id) {
        self.by_id
            .closed_locals
            .get_or_ask(local, || self.oracle.close_local(local))
    }

    #[inline(always)]
    pub fn close_monitor(&mut self, monitor: Id) -> Id {
        self.by_id.closed_monitors.get_or_ask(monitor, || {
            let closed = self.oracle.close_monitor(monitor, 0);
            closed.expect("every monitor has a closed form")
        })
    }

    pub fn monitor_in_branch(&mut self, monitor: Id, branch: u8) -> Option<Id> {
        let ask = || self.oracle.close_monitor(monitor, branch);
        self.hashed.branch_monitors.get_or((monitor, branch), ask)
    }

    pub fn local_in_branch(&mut self, local: Id, branch: u8) -> Id {
        let ask = || self.oracle.local_in_branch(local, branch);
        self.hashed.branch_locals.get_or((local, branch), ask)
    }

    /// Notes a step into the state `local` that has changed the closed monitor.
    pub fn note_lasting_step(&mut self, local: Id) {
        let note = || self.oracle.note_lasting_step(local);
        self.by_id.lasting.get_or_ask(local, note);
    }

    pub fn terms_in(&mut self, kind: PoolKind, id: Id) -> TermSet {
        self.hashed
            .terms
            .get_or((kind, id), || self.oracle.terms_in(kind, id))
    }

    pub fn renumber(&mut self, kind: PoolKind, id: Id, kept: TermSet) -> Id {
        self.hashed
            .renumbered
            .get_or((kind, id, kept), || self.oracle.renumber(kind, id, kept))
    }
}
