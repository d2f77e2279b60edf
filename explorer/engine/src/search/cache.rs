//! One thread's copies of the oracle's answers, laid out for the inner loop.

use hashbrown::HashMap;
use raftcheck_system::Marks;

use crate::store::{ChannelInfo, Id, Info, Moves, Oracle, Response, Ruling};

/// A step that is not idle.
#[derive(Clone, Copy)]
pub struct Move {
    pub input: Id,
    pub next: Id,
    pub event: Option<Id>,
    pub sends: Span,
    pub marks: Marks,
    pub panics: bool,
    pub changes_facts: bool,
}

/// A range in one of the cache's lists.
#[derive(Clone, Copy)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    fn new(start: usize, end: usize) -> Self {
        let narrow = |place| u32::try_from(place).expect("fewer than 2^32 cached moves");
        Self { start: narrow(start), end: narrow(end) }
    }

    #[inline(always)]
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// What a channel means to its recipient.
#[derive(Clone, Copy)]
pub struct Inbox {
    pub moves: Span,
    /// The channel once idle messages are dropped.
    pub left: Id,
}

/// What can be renamed.
#[derive(Clone, Copy)]
pub enum Kind {
    Local,
    Monitor,
    Channel,
}

/// A permutation, with a number that stands for it.
pub struct Order<const N: usize> {
    pub places: [u8; N],
    pub code: u64,
}

pub struct Cache<'a, const N: usize> {
    pub oracle: &'a dyn Oracle,
    pub moves: Vec<Move>,
    pub sends: Vec<(u8, Id)>,
    locals: Dense<Info>,
    monitors: Dense<Info>,
    channels: Dense<ChannelInfo>,
    facts: Dense<Id>,
    closed_locals: Dense<(u16, Id)>,
    closed_monitors: Dense<Id>,
    timers: Table<Span>,
    inboxes: [Table<Inbox>; N],
    unions: Table<Id>,
    rulings: Table<Ruling>,
    invariants: HashMap<(Id, [Id; N]), bool>,
    renamed: [Table<Id>; 3],
}

impl<'a, const N: usize> Cache<'a, N> {
    pub fn new(oracle: &'a dyn Oracle) -> Self {
        Self {
            oracle,
            moves: Vec::new(),
            sends: Vec::new(),
            locals: Dense::new(),
            monitors: Dense::new(),
            channels: Dense::new(),
            facts: Dense::new(),
            closed_locals: Dense::new(),
            closed_monitors: Dense::new(),
            timers: Table::new(),
            inboxes: std::array::from_fn(|_| Table::new()),
            unions: Table::new(),
            rulings: Table::new(),
            invariants: HashMap::new(),
            renamed: std::array::from_fn(|_| Table::new()),
        }
    }

    #[inline(always)]
    pub fn local(&mut self, local: Id) -> &Info {
        self.locals.get_or(local, || self.oracle.local(local))
    }

    #[inline(always)]
    pub fn monitor(&mut self, monitor: Id) -> &Info {
        self.monitors.get_or(monitor, || self.oracle.monitor(monitor))
    }

    #[inline(always)]
    pub fn channel(&mut self, channel: Id) -> &ChannelInfo {
        self.channels.get_or(channel, || self.oracle.channel(channel))
    }

    #[inline(always)]
    pub fn closed_local(&mut self, local: Id) -> (u16, Id) {
        *self.closed_locals.get_or(local, || self.oracle.close_local(local))
    }

    #[inline(always)]
    pub fn closed_monitor(&mut self, monitor: Id) -> Id {
        *self.closed_monitors.get_or(monitor, || self.oracle.close_monitor(monitor))
    }

    #[inline(always)]
    pub fn timers(&mut self, local: Id, open: u32) -> Span {
        let Self { oracle, moves, sends, timers, .. } = self;
        timers.get_or(pair(local, open), || {
            lay_out(*oracle, local, oracle.timers(local, open as u16), moves, sends)
        })
    }

    #[inline(always)]
    pub fn inbox(&mut self, local: Id, from: usize, channel: Id) -> Inbox {
        let Self { oracle, moves, sends, inboxes, .. } = self;
        inboxes[from].get_or(pair(local, channel), || {
            let (deliveries, left) = oracle.deliveries(local, from as u8, channel);
            Inbox { moves: lay_out(*oracle, local, deliveries, moves, sends), left }
        })
    }

    #[inline(always)]
    pub fn union(&mut self, a: Id, b: Id) -> Id {
        self.unions.get_or(pair(a, b), || self.oracle.union(a, b))
    }

    #[inline(always)]
    pub fn ruling(&mut self, monitor: Id, event: Id) -> Ruling {
        self.rulings.get_or(pair(monitor, event), || self.oracle.observe(monitor, event))
    }

    #[inline]
    pub fn invariant_holds(&mut self, monitor: Id, locals: &[Id; N]) -> bool {
        let facts = locals.map(|local| *self.facts.get_or(local, || self.oracle.facts(local)));
        *self
            .invariants
            .entry((monitor, facts))
            .or_insert_with(|| self.oracle.holds(monitor, &facts))
    }

    #[inline(always)]
    pub fn renamed(&mut self, kind: Kind, id: Id, order: &Order<N>) -> Id {
        let codes = const { (N as u64).pow(N as u32) };
        let key = u64::from(id).checked_mul(codes).expect("an id and a permutation fit in 64 bits")
            + order.code;
        self.renamed[kind as usize].get_or(key, || match kind {
            Kind::Local => self.oracle.rename_local(id, &order.places),
            Kind::Monitor => self.oracle.rename_monitor(id, &order.places),
            Kind::Channel => self.oracle.rename_channel(id, &order.places),
        })
    }
}

/// Appends the responses that are not idle to `moves`.
fn lay_out(
    oracle: &dyn Oracle,
    local: Id,
    responses: Moves<'_>,
    moves: &mut Vec<Move>,
    sends: &mut Vec<(u8, Id)>,
) -> Span {
    let first = moves.len();
    for (input, response) in responses {
        let nothing = Move {
            input,
            next: local,
            event: None,
            sends: Span::new(0, 0),
            marks: 0,
            panics: false,
            changes_facts: false,
        };
        moves.push(match response {
            Response::Idle => continue,
            Response::Panicked => Move { panics: true, ..nothing },
            Response::Acted(act) => {
                sends.extend_from_slice(&act.sends);
                Move {
                    next: act.next,
                    event: act.event,
                    sends: Span::new(sends.len() - act.sends.len(), sends.len()),
                    marks: act.marks,
                    changes_facts: act.next != local
                        && oracle.facts(act.next) != oracle.facts(local),
                    ..nothing
                }
            }
        });
    }
    Span::new(first, moves.len())
}

#[inline(always)]
fn pair(a: u32, b: u32) -> u64 {
    u64::from(a) << 32 | u64::from(b)
}

/// Answers by id.
struct Dense<T>(Vec<Option<T>>);

impl<T: Copy> Dense<T> {
    fn new() -> Self {
        Self(Vec::new())
    }

    #[inline(always)]
    fn get_or(&mut self, id: Id, answer: impl FnOnce() -> T) -> &T {
        let place = id as usize;
        if !matches!(self.0.get(place), Some(Some(_))) {
            self.fill(place, answer);
        }
        self.0[place].as_ref().expect("just filled")
    }

    #[cold]
    #[inline(never)]
    fn fill(&mut self, place: usize, answer: impl FnOnce() -> T) {
        if self.0.len() <= place {
            self.0.resize(place + 1, None);
        }
        self.0[place] = Some(answer());
    }
}

/// Answers by a 64-bit key.
struct Table<T>(HashMap<u64, T>);

impl<T: Copy> Table<T> {
    fn new() -> Self {
        Self(HashMap::new())
    }

    #[inline(always)]
    fn get_or(&mut self, key: u64, answer: impl FnOnce() -> T) -> T {
        match self.0.get(&key) {
            Some(known) => *known,
            None => self.fill(key, answer),
        }
    }

    #[cold]
    #[inline(never)]
    fn fill(&mut self, key: u64, answer: impl FnOnce() -> T) -> T {
        *self.0.entry(key).or_insert_with(answer)
    }
}
