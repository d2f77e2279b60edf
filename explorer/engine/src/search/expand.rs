//! The successors of a state. This is the inner loop.

use std::hash::BuildHasher;

use bytemuck::Zeroable;
use foldhash::fast::FixedState;
use raftcheck_system::{Judgement, StepStatus};

use super::cache::Cache;
use super::canonical::{Sorter, renamed};
use super::closing::{Closer, Ending};
use super::draft::{Draft, bits};
use super::lazy::Lazy;
use super::moves::{Move, NO_EVENT};
use super::path::Via;
use super::questions::Keys;
use super::state::{Fingerprint, State};
use crate::store::{ALL_OPEN, EMPTY, Id, Oracle, Ruling, Share, TermSet, identity};

/// What [`Expander::expand`] adds to. Fingerprints lie apart, since most successors are not new and
/// need nothing else read.
#[derive(Default)]
pub struct Successors<const N: usize> {
    pub sums: Vec<Fingerprint>,
    pub states: Vec<State<N>>,
    /// The ends of a term count as one.
    pub transitions: u64,
    /// If `labelled`, the steps of each edge, with the new place of each of the parent's actors.
    pub edges: Vec<(Vec<Via>, [u8; N])>,
    pub labelled: bool,
    /// If `labelled`, the steps of lazy actors that the next edges begin with.
    pub before: Vec<Via>,
    pub violations: Vec<Vec<Via>>,
}

impl<const N: usize> Successors<N> {
    #[inline(always)]
    pub(super) fn push(
        &mut self,
        via: Option<Via>,
        places: [u8; N],
        state: &State<N>,
        sum: Fingerprint,
    ) {
        self.transitions += u64::from(!matches!(via, Some(Via::Close(_))));
        self.sums.push(sum);
        self.states.push(*state);
        if self.labelled {
            self.edges.push((self.label(via), places));
        }
    }

    #[cold]
    fn label(&self, via: Option<Via>) -> Vec<Via> {
        self.before.iter().copied().chain(via).collect()
    }

    /// Keeps what `work` adds only if it succeeds.
    fn attempt(&mut self, work: impl FnOnce(&mut Self) -> bool) -> bool {
        let (states, transitions, violations) =
            (self.sums.len(), self.transitions, self.violations.len());
        let is_done = work(self);
        if !is_done {
            self.sums.truncate(states);
            self.states.truncate(states);
            self.edges.truncate(states);
            self.violations.truncate(violations);
            self.transitions = transitions;
        }
        self.before.clear();
        is_done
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
    pub(super) is_lazy: bool,
    pub lazy: Lazy<N>,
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
            is_lazy: rules.lazy,
            lazy: Lazy::default(),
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
            self.expand_as::<true>(state, out)
        } else {
            self.expand_as::<false>(state, out)
        }
    }

    fn expand_as<const SORTED: bool>(&mut self, state: &State<N>, out: &mut Successors<N>) {
        if self.is_lazy && out.attempt(|out| self.expand_lazily::<SORTED>(state, out)) {
            return;
        }
        let parent = Draft::<N, SORTED>::new(&mut self.cache, state);
        for actor in 0..N {
            self.each_step(&parent, actor, |this, step| {
                this.take(&parent, actor, step, out);
            });
        }
        if let Some(ending) = self.closer.ending(state) {
            out.transitions += 1;
            self.close(ending, out);
        }
    }

    /// Calls `take` with each step of `actor` that may lead somewhere new.
    #[inline(always)]
    pub(super) fn each_step<const SORTED: bool>(
        &mut self,
        parent: &Draft<N, SORTED>,
        actor: usize,
        mut take: impl FnMut(&mut Self, Move),
    ) {
        let (state, local) = (&parent.state, parent.state.locals[actor]);
        for place in self.cache.moves.timers(local, state.open).places(false) {
            take(self, self.cache.moves.listed(place));
        }
        for from in bits(parent.senders[actor]) {
            let inbox = self.cache.moves.inbox(local, from, state.channels[actor][from]);
            let mut fresh = inbox.echoes & !self.cache.channel(state.channels[from][actor]).echoes;
            if self.drop_idle && fresh != 0 {
                fresh &= !*self.cache.dropped_echoes(state.locals[from], actor);
            }
            for place in inbox.places(fresh != 0) {
                let step = self.cache.moves.listed(place);
                if step.echo() & !fresh == 0 {
                    take(self, step);
                }
            }
        }
    }

    pub(super) fn take<const SORTED: bool>(
        &mut self,
        parent: &Draft<N, SORTED>,
        actor: usize,
        step: Move,
        out: &mut Successors<N>,
    ) -> Ruling {
        let (cache, via) =
            (&mut self.cache, Some(Via::Step { actor: actor as u8, input: step.input }));
        let mut child = *parent;
        let moved = step.next != parent.state.locals[actor];
        if moved {
            child.set_local(cache, actor, step.next);
        }
        if step.event != NO_EVENT || step.changes_facts || step.panics {
            match judge(cache, &child.state, &step) {
                Ruling::Allowed(monitor) if monitor == parent.state.monitor => {}
                Ruling::Allowed(monitor) => child.set_monitor(cache, monitor),
                ruling @ (Ruling::Vetoed | Ruling::OverBudget(_)) => return ruling,
                Ruling::Violated => {
                    out.violations.push(out.label(via));
                    return Ruling::Violated;
                }
            }
        }
        cache.moves.note_taken(&step);
        if moved {
            self.drop_idle_mail(&mut child, actor);
        }
        for send in step.sends() {
            self.send(&mut child, actor, self.cache.moves.sends[send], step.echo());
        }
        if child.sum != parent.sum {
            self.emit(&child, |places, state, sum| out.push(via, places, state, sum));
        }
        Ruling::Allowed(child.state.monitor)
    }

    #[inline(always)]
    pub(super) fn drop_idle_mail<const SORTED: bool>(
        &mut self,
        draft: &mut Draft<N, SORTED>,
        actor: usize,
    ) {
        if self.drop_idle {
            for from in bits(draft.senders[actor]) {
                let State { locals, channels, .. } = &draft.state;
                let left = self.cache.moves.inbox(locals[actor], from, channels[actor][from]).left;
                draft.set_channel(&mut self.cache, from, actor, left);
            }
        }
    }

    /// `echo` is the bit of the `messages` if they are one.
    #[inline(always)]
    pub(super) fn send<const SORTED: bool>(
        &mut self,
        draft: &mut Draft<N, SORTED>,
        from: usize,
        (to, messages): (u8, Id),
        echo: u64,
    ) {
        let to = usize::from(to);
        let (cache, old, recipient) =
            (&mut self.cache, draft.state.channels[to][from], draft.state.locals[to]);
        let mut channel = cache.union(old, messages);
        if channel == old {
            cache.channel(old).echoes |= echo;
            return;
        }
        if self.drop_idle {
            channel = cache.moves.inbox(recipient, from, channel).left;
            if channel == old {
                // Some of the answer may be in the channel and the rest dropped, which says nothing of
                // other channels.
                if echo != 0 && cache.moves.inbox(recipient, from, messages).left == EMPTY {
                    *cache.dropped_echoes(recipient, from) |= echo;
                }
                return;
            }
        }
        draft.set_channel(cache, from, to, channel);
    }

    /// Gives `out` the canonical form of `draft`.
    #[inline(always)]
    pub(super) fn emit<const SORTED: bool>(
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
    pub(super) fn close(&mut self, ending: Ending<N>, out: &mut Successors<N>) {
        let slot = FixedState::default().hash_one(ending) as usize % ENDINGS;
        if self.next_terms[slot].as_ref().is_none_or(|(known, ..)| *known != ending) {
            let state = self.closer.next_term(&ending);
            let (mut draft, mut next) = (Draft::<N, true>::new(&mut self.cache, &state), None);
            // Of endings with one key, the search is given whichever comes first, so no tie may be left.
            let anonymous = |keys: &mut Keys<'_>, local| keys.anonymous(Share::Local, local);
            if self.cache.keys.key(state.monitor, state.locals, anonymous).is_anonymous {
                let digests = state.locals.map(|local| self.cache.oracle.nameless_digest(local));
                draft.signatures =
                    digests.map(|own| digests.iter().filter(|&&other| other < own).count() as u32);
            }
            self.emit(&draft, |places, state, sum| next = Some((ending, places, *state, sum)));
            self.next_terms[slot] = next;
        }
        let kept = if out.labelled { self.closer.kept_terms(&ending) } else { TermSet::default() };
        if let Some((_, places, state, sum)) = &self.next_terms[slot] {
            out.push(Some(Via::Close(kept)), *places, state, *sum);
        }
    }
}

/// The monitor's ruling on a step, and then the invariant's on the state that it leads to, which
/// still has its parent's monitor. So a budget never hides a violation.
#[inline(always)]
fn judge<const N: usize>(cache: &mut Cache<'_, N>, state: &State<N>, step: &Move) -> Ruling {
    if step.panics {
        return Ruling::Violated;
    }
    let observed =
        (step.event != NO_EVENT).then(|| match cache.ruling(state.monitor, step.event) {
            Ruling::Allowed(monitor) => Judgement::Allowed(monitor),
            Ruling::Vetoed => Judgement::Vetoed,
            Ruling::Violated => Judgement::Violated(()),
            Ruling::OverBudget(monitor) => Judgement::OverBudget(monitor),
        });
    let invariant = |&monitor: &Id| {
        let history = cache.history(monitor);
        let mut facts = state.locals;
        for id in &mut facts {
            *id = cache.facts(*id);
        }
        if cache.holds(history, &facts) { Ok(()) } else { Err(()) }
    };
    match raftcheck_system::judge(&state.monitor, observed, step.changes_facts, invariant) {
        None => Ruling::Vetoed,
        Some((monitor, StepStatus::Fine)) => Ruling::Allowed(monitor),
        Some((monitor, StepStatus::OverBudget)) => Ruling::OverBudget(monitor),
        Some((_, StepStatus::Violated(()))) => Ruling::Violated,
    }
}
