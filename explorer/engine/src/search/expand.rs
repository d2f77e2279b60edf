//! The successors of a state. This is the inner loop.

use std::hash::BuildHasher;

use bytemuck::Zeroable;
use foldhash::fast::FixedState;

use super::cache::Cache;
use super::canonical::{Sorter, identity, renamed};
use super::closing::{Closer, Ending};
use super::draft::{Draft, bits};
use super::moves::{Move, NO_EVENT};
use super::path::Via;
use super::state::{Fingerprint, State};
use crate::store::{ALL_OPEN, EMPTY, Oracle, Ruling};

/// What [`Expander::expand`] adds to. Fingerprints lie apart, since most successors are not new and
/// need nothing else read.
#[derive(Default)]
pub struct Successors<const N: usize> {
    pub sums: Vec<Fingerprint>,
    pub states: Vec<State<N>>,
    /// If `labelled`, each edge, with the new place of each of the parent's actors.
    pub edges: Vec<(Via, [u8; N])>,
    pub labelled: bool,
    pub violations: Vec<Via>,
}

impl<const N: usize> Successors<N> {
    #[inline(always)]
    fn push(&mut self, via: Via, places: [u8; N], state: &State<N>, sum: Fingerprint) {
        self.sums.push(sum);
        self.states.push(*state);
        if self.labelled {
            self.edges.push((via, places));
        }
    }
}

/// How many endings of a term each thread remembers. Neighbouring states mostly share theirs.
const ENDINGS: usize = 1024;

/// An ending, and the canonical state that it leads to.
type NextTerm<const N: usize> = (Ending<N>, [u8; N], State<N>, Fingerprint);

pub struct Expander<'a, const N: usize> {
    pub cache: Cache<'a, N>,
    sorter: Sorter<N>,
    symmetric: bool,
    drop_idle: bool,
    pub closer: Closer<'a>,
    next_terms: Vec<Option<NextTerm<N>>>,
}

impl<'a, const N: usize> Expander<'a, N> {
    pub fn new(oracle: &'a dyn Oracle) -> Self {
        let rules = oracle.rules();
        Self {
            cache: Cache::new(oracle),
            sorter: Sorter::new(&rules.group),
            symmetric: !rules.group.swaps.is_empty(),
            drop_idle: rules.drop_idle,
            closer: Closer::new(oracle),
            next_terms: vec![None; ENDINGS],
        }
    }

    pub fn initial(&mut self) -> State<N> {
        let start = self.cache.oracle.start();
        let rules = self.cache.oracle.rules();
        let open = if rules.close_terms && rules.first_terms > 0 {
            ALL_OPEN | rules.first_terms
        } else {
            0
        };
        let mut state = State { monitor: start.monitor, open: open.into(), ..State::zeroed() };
        state.locals.copy_from_slice(&start.locals);
        for (from, to, channel) in start.channels {
            state.channels[to][from] = self.cache.moves.inbox(state.locals[to], from, channel).left;
        }
        state
    }

    pub fn fingerprint(&mut self, state: &State<N>) -> Fingerprint {
        Draft::<N, false>::new(&mut self.cache, state).sum
    }

    pub fn expand(&mut self, state: &State<N>, out: &mut Successors<N>) {
        if self.symmetric {
            self.steps::<true>(state, out)
        } else {
            self.steps::<false>(state, out)
        }
        if let Some(ending) = self.closer.ending(state) {
            self.close(ending, out);
        }
    }

    fn steps<const SORTED: bool>(&mut self, state: &State<N>, out: &mut Successors<N>) {
        let parent = Draft::<N, SORTED>::new(&mut self.cache, state);
        for (actor, &local) in state.locals.iter().enumerate() {
            for place in self.cache.moves.timers(local, state.open).places(false) {
                self.take(&parent, actor, self.cache.moves.listed(place), out);
            }
            for from in bits(parent.senders[actor]) {
                let inbox = self.cache.moves.inbox(local, from, state.channels[actor][from]);
                let mut fresh =
                    inbox.echoes & !self.cache.channel(state.channels[from][actor]).echoes;
                if self.drop_idle && fresh != 0 {
                    fresh &= !*self.cache.dropped_echoes(state.locals[from], actor);
                }
                for place in inbox.places(fresh != 0) {
                    let step = self.cache.moves.listed(place);
                    if step.echo() & !fresh == 0 {
                        self.take(&parent, actor, step, out);
                    }
                }
            }
        }
    }

    fn take<const SORTED: bool>(
        &mut self,
        parent: &Draft<N, SORTED>,
        actor: usize,
        step: Move,
        out: &mut Successors<N>,
    ) {
        let (cache, via) = (&mut self.cache, Via::Step { actor: actor as u8, input: step.input });
        let mut child = *parent;
        let moved = step.next != parent.state.locals[actor];
        if moved {
            child.set_local(cache, actor, step.next);
        }
        if step.event != NO_EVENT || step.changes_facts || step.panics {
            match judge(cache, &child.state, &step) {
                Ruling::Allowed(monitor) if monitor == parent.state.monitor => {}
                Ruling::Allowed(monitor) => child.set_monitor(cache, monitor),
                Ruling::Vetoed | Ruling::OverBudget(_) => return,
                Ruling::Violated => return out.violations.push(via),
            }
        }
        cache.moves.note_taken(&step);
        if self.drop_idle && moved {
            for from in bits(parent.senders[actor]) {
                let left =
                    cache.moves.inbox(step.next, from, parent.state.channels[actor][from]).left;
                child.set_channel(cache, from, actor, left);
            }
        }
        for send in step.sends() {
            let (to, messages) = cache.moves.sends[send];
            let (old, recipient) =
                (child.state.channels[usize::from(to)][actor], child.state.locals[usize::from(to)]);
            let mut channel = cache.union(old, messages);
            if channel == old {
                cache.channel(old).echoes |= step.echo();
                continue;
            }
            if self.drop_idle {
                channel = cache.moves.inbox(recipient, actor, channel).left;
                if channel == old {
                    // Some of the answer may be in the channel and the rest dropped, which says
                    // nothing of other channels.
                    if step.echo() != 0
                        && cache.moves.inbox(recipient, actor, messages).left == EMPTY
                    {
                        *cache.dropped_echoes(recipient, actor) |= step.echo();
                    }
                    continue;
                }
            }
            child.set_channel(cache, actor, usize::from(to), channel);
        }
        if child.sum != parent.sum {
            self.emit(&child, |places, state, sum| out.push(via, places, state, sum));
        }
    }

    /// Gives `out` the canonical form of `draft`.
    #[inline(always)]
    fn emit<const SORTED: bool>(
        &mut self,
        draft: &Draft<N, SORTED>,
        out: impl FnOnce([u8; N], &State<N>, Fingerprint),
    ) {
        let places =
            if SORTED { self.sorter.places(&draft.signatures) } else { const { identity() } };
        if places == const { identity() } {
            return out(places, &draft.state, draft.sum);
        }
        let (state, sum) = renamed(&mut self.cache, draft, places);
        out(places, &state, sum);
    }

    #[inline(never)]
    fn close(&mut self, ending: Ending<N>, out: &mut Successors<N>) {
        let slot = FixedState::default().hash_one(ending) as usize % ENDINGS;
        if self.next_terms[slot].as_ref().is_none_or(|(known, ..)| *known != ending) {
            let state = self.closer.next_term(&ending);
            let (draft, mut next) = (Draft::<N, true>::new(&mut self.cache, &state), None);
            self.emit(&draft, |places, state, sum| next = Some((ending, places, *state, sum)));
            self.next_terms[slot] = next;
        }
        self.next_terms[slot]
            .iter()
            .for_each(|(_, places, state, sum)| out.push(Via::Close, *places, state, *sum));
    }
}

/// The monitor's ruling on a step, and then the invariant's on the state that it leads to, which
/// still has its parent's monitor. So a budget never hides a violation.
#[inline(always)]
fn judge<const N: usize>(cache: &mut Cache<'_, N>, state: &State<N>, step: &Move) -> Ruling {
    let ruling = match step.event {
        _ if step.panics => Ruling::Violated,
        NO_EVENT => Ruling::Allowed(state.monitor),
        event => cache.ruling(state.monitor, event),
    };
    match ruling {
        Ruling::Allowed(monitor) | Ruling::OverBudget(monitor)
            if (step.changes_facts || monitor != state.monitor)
                && !cache.invariant_holds(monitor, &state.locals) =>
        {
            Ruling::Violated
        }
        _ => ruling,
    }
}
