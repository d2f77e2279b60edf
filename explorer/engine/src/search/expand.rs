//! The successors of a state. This is the inner loop.

use bytemuck::Zeroable;
use hashbrown::HashMap;
use raftcheck_system::Marks;

use super::cache::{Cache, Span};
use super::canonical::{Sorter, identity};
use super::path::Via;
use super::state::{Fingerprint, State, Weight};
use crate::store::{EMPTY, Id, Oracle, Ruling};

/// Receives what [`Expander::expand`] finds.
pub trait Sink<const N: usize> {
    /// `places` gives the place of each of the parent's actors in `state`.
    fn successor(&mut self, via: Via, places: &[u8; N], state: &State<N>, sum: Fingerprint);
    fn violation(&mut self, via: Via);
}

/// The closed forms of the actors and the monitor, and the term that closes.
type Ending<const N: usize> = ([Id; N], Id, u32);

pub struct Expander<'a, const N: usize> {
    pub cache: Cache<'a, N>,
    /// The marks of every step taken so far.
    pub marks: Marks,
    sorter: Option<Sorter<N>>,
    drop_idle: bool,
    /// Terms below this one close. It is 0 if none does.
    last_term: u32,
    next_terms: HashMap<Ending<N>, (State<N>, Fingerprint, [u8; N])>,
}

impl<'a, const N: usize> Expander<'a, N> {
    pub fn new(oracle: &'a dyn Oracle) -> Self {
        let rules = oracle.rules();
        Self {
            cache: Cache::new(oracle),
            marks: 0,
            sorter: Sorter::new(&rules.group),
            drop_idle: rules.drop_idle,
            last_term: if rules.close_terms {
                rules.term_bound.map_or(u32::MAX, u32::from)
            } else {
                0
            },
            next_terms: HashMap::new(),
        }
    }

    pub fn initial(&mut self) -> State<N> {
        let start = self.cache.oracle.start();
        let mut state = State { monitor: start.monitor, ..State::zeroed() };
        state.locals.copy_from_slice(&start.locals);
        for (from, to, channel) in start.channels {
            state.channels[to][from] = self.cache.inbox(state.locals[to], from, channel).left;
        }
        state
    }

    #[inline]
    pub fn fingerprint(&mut self, state: &State<N>) -> Fingerprint {
        let mut sum = Fingerprint::of_open_term(state.open);
        sum.add(Weight::MONITOR, self.cache.monitor(state.monitor).digest);
        for (to, &local) in state.locals.iter().enumerate() {
            sum.add(Weight::LOCAL, self.cache.local(local).digest);
            for (from, &channel) in state.channels[to].iter().enumerate() {
                sum.add(Weight::channel(to, from), self.cache.channel(channel).digest);
            }
        }
        sum
    }

    pub fn expand(&mut self, state: &State<N>, sink: &mut impl Sink<N>) {
        let sum = self.fingerprint(state);
        for (actor, &local) in state.locals.iter().enumerate() {
            let timers = self.cache.timers(local, state.open);
            self.take(state, sum, actor, timers, sink);
            for (from, &channel) in state.channels[actor].iter().enumerate() {
                if channel != EMPTY {
                    let inbox = self.cache.inbox(local, from, channel);
                    self.take(state, sum, actor, inbox.moves, sink);
                }
            }
        }
        if state.open < self.last_term {
            self.close(state, sink);
        }
    }

    /// Takes each of an actor's `moves` from `parent`.
    #[inline]
    fn take(
        &mut self,
        parent: &State<N>,
        parent_sum: Fingerprint,
        actor: usize,
        moves: Span,
        sink: &mut impl Sink<N>,
    ) {
        for place in moves.range() {
            let step = self.cache.moves[place];
            let via = Via::Step { actor: actor as u8, input: step.input };
            let ruling = match step.event {
                _ if step.panics => Ruling::Violated,
                Some(event) => self.cache.ruling(parent.monitor, event),
                None => Ruling::Allowed(parent.monitor),
            };
            let (monitor, in_budget) = match ruling {
                Ruling::Allowed(monitor) => (monitor, true),
                Ruling::OverBudget(monitor) => (monitor, false),
                Ruling::Vetoed => continue,
                Ruling::Violated => {
                    sink.violation(via);
                    continue;
                }
            };
            let mut child = Child { state: *parent, sum: parent_sum, cache: &mut self.cache };
            child.set_local(actor, step.next);
            child.set_monitor(monitor);
            let unjudged = step.changes_facts || monitor != parent.monitor;
            if unjudged && !child.cache.invariant_holds(monitor, &child.state.locals) {
                sink.violation(via);
                continue;
            }
            if !in_budget {
                continue;
            }
            self.marks |= step.marks;
            if self.drop_idle && step.next != parent.locals[actor] {
                child.drop_idle(actor);
            }
            for send in step.sends.range() {
                let (to, messages) = child.cache.sends[send];
                child.send(actor, usize::from(to), messages, self.drop_idle);
            }
            let Child { mut state, mut sum, .. } = child;
            if sum != parent_sum {
                let places = self.canonical(&mut state, &mut sum);
                sink.successor(via, &places, &state, sum);
            }
        }
    }

    #[inline(always)]
    fn canonical(&mut self, state: &mut State<N>, sum: &mut Fingerprint) -> [u8; N] {
        match &self.sorter {
            Some(sorter) => sorter.sort(&mut self.cache, state, sum),
            None => const { identity() },
        }
    }

    /// What closing the open term leaves, or `None` if nobody has entered it: a real run skips no term.
    #[inline]
    pub fn ending(&mut self, state: &State<N>) -> Option<Ending<N>> {
        let mut entered = false;
        let locals = state.locals.map(|local| {
            let (term, closed) = self.cache.closed_local(local);
            let inside = u32::from(term) == state.open;
            entered |= inside;
            if inside { closed } else { local }
        });
        entered.then(|| (locals, self.cache.closed_monitor(state.monitor), state.open))
    }

    fn close(&mut self, parent: &State<N>, sink: &mut impl Sink<N>) {
        let Some(ending) = self.ending(parent) else { return };
        if let Some((state, sum, places)) = self.next_terms.get(&ending) {
            return sink.successor(Via::Close, places, state, *sum);
        }
        let closed = self.cache.oracle.next_term(&ending.0, ending.1, ending.2 as u16);
        let mut state = State {
            monitor: closed.monitor,
            open: closed.kept_terms.len() as u32,
            ..State::zeroed()
        };
        state.locals.copy_from_slice(&closed.locals);
        let mut sum = self.fingerprint(&state);
        let places = self.canonical(&mut state, &mut sum);
        self.next_terms.insert(ending, (state, sum, places));
        sink.successor(Via::Close, &places, &state, sum);
    }
}

/// A successor in the making, with its fingerprint kept in step.
struct Child<'c, 'a, const N: usize> {
    state: State<N>,
    sum: Fingerprint,
    cache: &'c mut Cache<'a, N>,
}

impl<const N: usize> Child<'_, '_, N> {
    #[inline(always)]
    fn set_local(&mut self, actor: usize, local: Id) {
        let old = std::mem::replace(&mut self.state.locals[actor], local);
        if old != local {
            self.sum.replace(
                Weight::LOCAL,
                self.cache.local(old).digest,
                self.cache.local(local).digest,
            );
        }
    }

    #[inline(always)]
    fn set_monitor(&mut self, monitor: Id) {
        let old = std::mem::replace(&mut self.state.monitor, monitor);
        if old != monitor {
            self.sum.replace(
                Weight::MONITOR,
                self.cache.monitor(old).digest,
                self.cache.monitor(monitor).digest,
            );
        }
    }

    #[inline(always)]
    fn set_channel(&mut self, from: usize, to: usize, channel: Id) {
        let old = std::mem::replace(&mut self.state.channels[to][from], channel);
        if old != channel {
            let weight = Weight::channel(to, from);
            self.sum.replace(
                weight,
                self.cache.channel(old).digest,
                self.cache.channel(channel).digest,
            );
        }
    }

    #[inline(always)]
    fn send(&mut self, from: usize, to: usize, messages: Id, drop_idle: bool) {
        let old = self.state.channels[to][from];
        let mut channel = self.cache.union(old, messages);
        if drop_idle && channel != old {
            channel = self.cache.inbox(self.state.locals[to], from, channel).left;
        }
        self.set_channel(from, to, channel);
    }

    #[inline(always)]
    fn drop_idle(&mut self, actor: usize) {
        for from in 0..N {
            let channel = self.state.channels[actor][from];
            if channel != EMPTY {
                let left = self.cache.inbox(self.state.locals[actor], from, channel).left;
                self.set_channel(from, actor, left);
            }
        }
    }
}
