//! One thread's copies of the oracle's answers, laid out for the inner loop.

use hashbrown::HashMap;

use super::moves::{Move, Moves};
use super::questions::{Key, Keys};
use super::state::{Fingerprint, Weight};
use super::table::{Dense, MAX_REMEMBERED, Table, pair};
use crate::store::{Id, Info, Kind, Oracle, Ruling, Share};

/// A local state or a monitor.
#[derive(Clone, Copy)]
pub struct Part<const N: usize> {
    pub digest: u128,
    /// What it adds to each actor's signature.
    pub signature: [u32; N],
}

impl<const N: usize> Part<N> {
    /// The more prominent a value, the higher the bits that it decides. Its `owner` sorts first.
    fn new(info: Info, sort_priority: u8, owner: usize) -> Self {
        let unused_bits = 16 - 8 * u32::from(sort_priority.min(2));
        let part = |actor: usize| {
            (info.parts[actor] >> 1 | u32::from(actor != owner) << 31) >> unused_bits
        };
        Self { digest: info.digest, signature: std::array::from_fn(part) }
    }

    /// A hash that all its renamings share.
    pub fn shape(&self) -> u32 {
        self.signature.into_iter().fold(0, u32::wrapping_add)
    }
}

#[derive(Clone, Copy)]
pub struct Channel {
    pub digest: u128,
    /// What it adds to the signatures of its sender and its recipient.
    pub signature: [u16; 2],
    pub has_names: bool,
    /// The echoes that are known to be in it already.
    pub echoes: u64,
}

/// A permutation, with a number that stands for it.
pub struct Order<const N: usize> {
    pub places: [u8; N],
    pub code: u64,
}

pub struct Cache<'a, const N: usize> {
    pub oracle: &'a dyn Oracle,
    pub moves: Moves<'a, N>,
    pub keys: Keys<'a>,
    locals: Dense<Part<N>>,
    monitors: Dense<Part<N>>,
    channels: Dense<Channel>,
    /// By local state and sender, the echoes that are known to be dropped as idle.
    dropped_echoes: Dense<[u64; N]>,
    facts: Dense<Option<Id>>,
    lazy: Dense<bool>,
    histories: Dense<Option<Id>>,
    letters: HashMap<Id, Box<[Id]>>,
    input_digests: Dense<u128>,
    unions: Table<Id>,
    rulings: Table<Ruling>,
    invariants: HashMap<Key<N>, bool>,
    renamed: [Table<Id>; 3],
}

impl<'a, const N: usize> Cache<'a, N> {
    pub fn new(oracle: &'a dyn Oracle) -> Self {
        Self {
            oracle,
            moves: Moves::new(oracle),
            keys: Keys::new(oracle),
            locals: Dense::new(),
            monitors: Dense::new(),
            channels: Dense::new(),
            dropped_echoes: Dense::new(),
            facts: Dense::new(),
            lazy: Dense::new(),
            histories: Dense::new(),
            letters: HashMap::new(),
            input_digests: Dense::new(),
            unions: Table::new(),
            rulings: Table::new(),
            invariants: HashMap::new(),
            renamed: std::array::from_fn(|_| Table::new()),
        }
    }

    /// Forgets what there is too much of, so that a thread's memory does not grow with the search. No
    /// menu may be in use.
    pub fn trim(&mut self) {
        self.moves.trim();
        for table in self
            .renamed
            .iter_mut()
            .chain([&mut self.unions])
            .filter(|table| table.len() > MAX_REMEMBERED)
        {
            table.clear();
        }
        if self.invariants.len() > MAX_REMEMBERED {
            self.invariants.clear();
        }
    }

    #[inline(always)]
    pub fn local(&mut self, local: Id) -> &Part<N> {
        self.locals.get_or(local, |local| {
            let (info, sort_priority, owner) = self.oracle.local(local);
            Part::new(info, sort_priority, owner.index())
        })
    }

    #[inline(always)]
    pub fn monitor(&mut self, monitor: Id) -> &Part<N> {
        self.monitors.get_or(monitor, |monitor| Part::new(self.oracle.monitor(monitor), 0, N))
    }

    #[inline(always)]
    pub fn channel(&mut self, channel: Id) -> &mut Channel {
        self.channels.get_or(channel, |channel| {
            let info = self.oracle.channel(channel);
            let signature = [info.shape as u16, (info.shape >> 16) as u16];
            Channel { digest: info.digest, signature, has_names: info.has_names, echoes: 0 }
        })
    }

    #[inline(always)]
    pub fn dropped_echoes(&mut self, local: Id, from: usize) -> &mut u64 {
        &mut self.dropped_echoes.get_or(local, |_| [0; N])[from]
    }

    #[inline(always)]
    pub fn union(&mut self, a: Id, b: Id) -> Id {
        self.unions.get_or(pair(a, b), || self.oracle.union(a, b))
    }

    #[inline(always)]
    pub fn ruling(&mut self, monitor: Id, event: Id) -> Ruling {
        self.rulings.get_or(pair(monitor, event), || self.oracle.observe(monitor, event))
    }

    #[inline(always)]
    pub fn is_lazy(&mut self, local: Id) -> bool {
        *self.lazy.get_or(local, |local| self.oracle.is_lazy(local))
    }

    #[inline(always)]
    pub fn input_digest(&mut self, input: Id) -> u128 {
        *self.input_digests.get_or(input, |input| self.oracle.input_digest(input))
    }

    /// A digest of where a step leads and what it sends.
    #[inline(always)]
    pub fn effect_digest(&mut self, step: &Move) -> u128 {
        let mut sum = Fingerprint::default();
        sum.add(Weight::LOCAL, self.local(step.next).digest);
        for send in step.sends() {
            let (to, channel) = self.moves.sends[send];
            sum.add(Weight::channel(to.into(), 0), self.channel(channel).digest);
        }
        u128::from(sum.high) << 64 | u128::from(sum.low)
    }

    /// A channel for each message in `channel`.
    pub fn letters(&mut self, channel: Id) -> &[Id] {
        let oracle = self.oracle;
        self.letters.entry(channel).or_insert_with(|| {
            oracle
                .messages(channel)
                .iter()
                .map(|&message| oracle.channel_with(&[message]))
                .collect()
        })
    }

    /// What the invariant reads of a monitor.
    #[inline(always)]
    pub fn history(&mut self, monitor: Id) -> Id {
        *self
            .histories
            .get_or(monitor, |_| None)
            .get_or_insert_with(|| self.oracle.history(monitor))
    }

    #[inline(always)]
    pub fn facts(&mut self, local: Id) -> Id {
        *self.facts.get_or(local, |_| None).get_or_insert_with(|| self.oracle.facts(local))
    }

    /// Whether the invariant does.
    pub fn holds(&mut self, history: Id, facts: &[Id; N]) -> bool {
        let key = self.keys.key(history, *facts, |keys, facts| keys.anonymous(Share::Facts, facts));
        *self.invariants.entry(key).or_insert_with(|| self.oracle.holds(history, facts))
    }

    #[inline(always)]
    pub fn renamed(&mut self, kind: Kind, id: Id, order: &Order<N>) -> Id {
        let codes = const { (N as u64).pow(N as u32) };
        let key = u64::from(id).checked_mul(codes).expect("an id and a permutation fit in 64 bits")
            + order.code;
        self.renamed[kind as usize].get_or(key, || self.oracle.rename(kind, id, &order.places))
    }
}
