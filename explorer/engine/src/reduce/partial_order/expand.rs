//! The successors of a state whose actors stand for their local closures.

use hashbrown::HashSet;
use raftcheck_system::{Judgement, StepStatus};
use smallvec::SmallVec;

use super::closure::{Closure, Closures, Offer, WalkEnd};
use super::id_sets::{IdSet, IdSets};
use super::plain_steps::{Parts, PlainSteps};
use super::survey::Situation;
use crate::cache::{Cache, Ids, JointKey, LocalStep, PoolKind, Table};
use crate::intern::Id;
use crate::memo::EMPTY;
use crate::reduce::closed_rounds::{Rounds, TermEnd};
use crate::state::{Draft, EdgeStep, State};

/// Expands states under partial-order reduction. Its fields are one thread's caches.
#[derive(Default)]
pub struct LazyExpander<const N: usize> {
    closures: Closures<N>,
    sets: IdSets,
    /// Whether the invariant holds of every combination, by history and sets of facts.
    holds: Table<JointKey<N>, bool>,
    /// Whether a set of events leaves a monitor as it is.
    quiet: Table<(IdSet, Id), bool>,
    /// Terms with a set of closed forms for each actor, of which every combination has been given
    /// to the search. Without it, a search of five servers takes over twice as long.
    closed: HashSet<(u32, JointKey<N>)>,
}

/// A state, with what each actor can do on its own.
struct LazyState<'s, const N: usize> {
    state: &'s State<N>,
    closures: [Option<Closure>; N],
    /// For an actor that is not lazy, the timer by which it enters its closure, as a leader steps down.
    entries: [Option<Id>; N],
    /// For each actor, the facts of its own state and of those in its closure.
    facts: [IdSet; N],
}

impl<const N: usize> LazyState<'_, N> {
    /// Whether the steps from the actor's own state are taken one by one.
    fn is_eager(&self, actor: usize) -> bool {
        self.closures[actor].is_none() || self.entries[actor].is_some()
    }
}

impl<'a, const N: usize> LazyExpander<N> {
    /// Adds the successors of `state`, and tells whether the conditions hold there. If they do not, what it
    /// has added must be discarded, and the state expanded step by step.
    pub fn try_expand(&mut self, plain: &mut impl PlainSteps<'a, N>, state: &State<N>) -> bool {
        let parent = &Draft::new(plain.parts().cache, state);
        if send_first(plain, parent) {
            return true;
        }
        let lazy = &self.with_closures(plain.parts(), state);
        if !self.holds_of_all(plain.parts(), state.monitor, &lazy.facts) {
            self.add_violations(plain.parts(), lazy);
            return true;
        }
        // Nothing here stops early, since the order of ids must not decide what the audits see.
        let mut commutes = true;
        for (actor, closure) in lazy.closures.iter().enumerate() {
            if lazy.is_eager(actor) {
                commutes &= self.take_each_step(plain, lazy, parent, actor);
            }
            let Some(closure) = closure else { continue };
            for place in closure.offers.places() {
                commutes &=
                    self.take_offer(plain, lazy, parent, actor, self.closures.offers.0[place]);
            }
            for place in closure.exits.places() {
                let (end, step) = self.closures.exits.0[place];
                let before = self.after_walk(plain, lazy, parent, actor, end);
                commutes &= self.take(plain, lazy, &before, actor, step);
            }
        }
        if commutes {
            self.close_term(plain, lazy);
        }
        commutes
    }

    /// Every combination of local states that `state` stands for.
    pub fn combinations(
        &mut self,
        plain: &mut impl PlainSteps<'a, N>,
        state: &State<N>,
    ) -> Vec<[Id; N]> {
        let lazy = self.with_closures(plain.parts(), state);
        let locals = std::array::from_fn(|actor| {
            let reached = self.closures.locals(lazy.closures[actor]);
            self.sets.of(reached.chain([state.locals[actor]]))
        });
        self.sets.combinations(&locals).collect()
    }

    /// The number of answers in its caches.
    pub fn entries(&self) -> usize {
        self.closures.entries()
            + self.sets.len()
            + self.holds.len()
            + self.quiet.len()
            + self.closed.len()
    }

    /// Forgets which ends of terms the search has been given.
    pub fn forget_term_ends(&mut self) {
        self.closed.clear();
    }

    fn with_closures<'s>(
        &mut self,
        parts: Parts<'_, 'a, N>,
        state: &'s State<N>,
    ) -> LazyState<'s, N> {
        let Parts {
            cache, out, rounds, ..
        } = parts;
        let State {
            locals,
            channels,
            monitor,
            open,
        } = *state;
        let mut lazy = LazyState {
            state,
            closures: [None; N],
            entries: [None; N],
            facts: [0; N],
        };
        for (actor, local) in locals.into_iter().enumerate() {
            let inbox = Ids(channels[actor]);
            let mut closure_from = |cache: &mut Cache<'a, N>, local| {
                let situation = Situation {
                    local,
                    inbox,
                    monitor,
                    open,
                    is_labelled: out.is_labelled,
                };
                self.closures.of(situation, cache, rounds, &mut self.sets)
            };
            if cache.is_lazy(local) {
                lazy.closures[actor] = closure_from(cache, local);
            } else {
                (lazy.entries[actor], lazy.closures[actor]) =
                    best_entry(cache, local, open, closure_from).unzip();
            }
            let own = IdSets::only(cache.facts(local));
            lazy.facts[actor] =
                lazy.closures[actor].map_or(own, |closure| self.sets.with(closure.facts, own));
        }
        lazy
    }

    /// Takes each step of an eager actor, but for the silent ones that lead into its closure. Tells whether
    /// conditions 1 and 2 hold.
    fn take_each_step(
        &mut self,
        plain: &mut impl PlainSteps<'a, N>,
        lazy: &LazyState<N>,
        parent: &Draft<N>,
        actor: usize,
    ) -> bool {
        let mut commutes = true;
        plain.parts().out.prefix.clear();
        plain.for_each_step(parent, actor, |plain, step| {
            if step.is_silent()
                && self
                    .closures
                    .locals(lazy.closures[actor])
                    .any(|local| local == step.next)
            {
                plain.parts().cache.steps.note_taken(&step);
            } else {
                commutes &= self.take(plain, lazy, parent, actor, step);
            }
        });
        commutes
    }

    /// Has the actor `from` send a message of its closure, and the recipient take it at once. If the recipient
    /// could take it inside its own closure, the message only joins the network. Tells whether conditions 1 and
    /// 2 hold.
    fn take_offer(
        &mut self,
        plain: &mut impl PlainSteps<'a, N>,
        lazy: &LazyState<N>,
        parent: &Draft<N>,
        from: usize,
        Offer {
            to: recipient,
            message,
            end,
        }: Offer,
    ) -> bool {
        let cache = plain.parts().cache;
        let to = usize::from(recipient);
        let mut step_in = |local: Id| cache.steps.deliveries(local, from, message).all().next();
        let at_once = (to != from && lazy.is_eager(to))
            .then(|| step_in(lazy.state.locals[to]))
            .flatten();
        let is_put_off = to == from
            || self
                .closures
                .locals(lazy.closures[to])
                .any(|local| step_in(local).is_some());
        let channel = lazy.state.channels[to][from];
        // Nobody would take the message, or it is in the network already.
        if at_once.is_none() && !is_put_off || cache.union(channel, message) == channel {
            return true;
        }
        let mut before = self.after_walk(plain, lazy, parent, from, end);
        match at_once {
            Some(place) if !is_put_off => {
                let step = plain.parts().cache.steps.listed(place);
                self.take(plain, lazy, &before, to, step)
            }
            _ => {
                plain.send(&mut before, from, (recipient, message), 0);
                plain.emit(&before, None);
                true
            }
        }
    }

    /// Takes a step, and tells whether conditions 1 and 2 hold: whether the other actors' own steps may as
    /// well come after it.
    fn take(
        &mut self,
        plain: &mut impl PlainSteps<'a, N>,
        lazy: &LazyState<N>,
        before: &Draft<N>,
        actor: usize,
        step: LocalStep,
    ) -> bool {
        match plain.take(before, actor, step) {
            Some((monitor, StepStatus::Fine)) if monitor != lazy.state.monitor => {
                let mut others = (0..N)
                    .filter(|&other| other != actor)
                    .filter_map(|other| lazy.closures[other]);
                others.all(|closure| self.are_quiet(plain.parts().cache, closure.events, monitor))
            }
            Some((monitor, StepStatus::OverBudget)) => {
                let mut facts = lazy.facts;
                facts[actor] = IdSets::only(plain.parts().cache.facts(step.next));
                self.holds_of_all(plain.parts(), monitor, &facts)
            }
            _ => true,
        }
    }

    /// `parent`, after a walk of `actor` inside its closure. The next edges begin with that walk.
    fn after_walk(
        &mut self,
        plain: &mut impl PlainSteps<'a, N>,
        lazy: &LazyState<N>,
        parent: &Draft<N>,
        actor: usize,
        end: WalkEnd,
    ) -> Draft<N> {
        let mut draft = *parent;
        plain.move_actor(&mut draft, actor, end.local);
        let sends = self.closures.trail(end).sends;
        for send in (0..).zip(sends).filter(|&(_, channel)| channel != EMPTY) {
            plain.send(&mut draft, actor, send, 0);
        }
        let out = plain.parts().out;
        if out.is_labelled {
            out.prefix = self.steps_to(lazy, actor, end);
        }
        draft
    }

    fn are_quiet(&mut self, cache: &mut Cache<'a, N>, events: IdSet, monitor: Id) -> bool {
        self.quiet.get_or((events, monitor), || {
            let is_loud =
                |&&event: &&Id| cache.observe(monitor, event) != Judgement::Allowed(monitor);
            // Every event is asked about, so that the order of ids does not decide what the audits see.
            self.sets.members(&events).iter().filter(is_loud).count() == 0
        })
    }

    /// Whether the invariant holds of every combination of the `facts`.
    fn holds_of_all(&mut self, parts: Parts<'_, 'a, N>, monitor: Id, facts: &[IdSet; N]) -> bool {
        let Parts {
            cache, symmetry, ..
        } = parts;
        let history = cache.history(monitor);
        let anonymous =
            |cache: &mut Cache<'_, N>, set| self.sets.anonymous(cache, PoolKind::Facts, set);
        let key = symmetry.key(cache, history, *facts, anonymous);
        self.holds.get_or(key, || {
            let is_broken = |combination: &[Id; N]| {
                cache.oracle.interrupt_if_stopped();
                !symmetry.invariant_holds(cache, history, combination)
            };
            self.sets.combinations(facts).filter(is_broken).count() == 0
        })
    }

    /// Adds a violation for each combination that breaks the invariant.
    fn add_violations(&self, parts: Parts<'_, 'a, N>, lazy: &LazyState<N>) {
        let Parts {
            cache,
            out,
            symmetry,
            ..
        } = parts;
        let history = cache.history(lazy.state.monitor);
        for facts in self.sets.combinations(&lazy.facts) {
            cache.oracle.interrupt_if_stopped();
            if !symmetry.invariant_holds(cache, history, &facts) {
                let is_wanted = |actor: usize, local| cache.facts(local) == facts[actor];
                out.violations
                    .push(self.steps_to_combination(lazy, is_wanted));
            }
        }
    }

    /// Ends the open term for every combination, in each way.
    fn close_term(&mut self, plain: &mut impl PlainSteps<'a, N>, lazy: &LazyState<N>) {
        let Parts {
            cache, out, rounds, ..
        } = plain.parts();
        let mut closures = lazy.closures.iter().flatten();
        if !closures.any(|closure| closure.enters_open_term) && !rounds.may_close(cache, lazy.state)
        {
            return;
        }
        out.transitions += 1;
        for way in rounds.ways() {
            let cache = plain.parts().cache;
            let Some(mut end) = Rounds::term_end(cache, lazy.state, way) else {
                continue;
            };
            for (own, &closure) in end.locals.iter_mut().zip(&lazy.closures) {
                *own = match closure {
                    Some(closure) if way == 0 => self.sets.with(closure.closed_forms, *own),
                    _ => {
                        let reached = self.closures.locals(closure);
                        let left = reached.map(|local| Rounds::left_of(cache, local, way));
                        self.sets.of(left.chain([*own]))
                    }
                };
            }
            self.close_combinations(plain, lazy, end, way);
        }
    }

    /// Closes the term for each combination of `end.locals`, which here are [`IdSet`]s. It chooses for one actor
    /// at a time, since many states leave the same sets for the rest.
    fn close_combinations(
        &mut self,
        plain: &mut impl PlainSteps<'a, N>,
        lazy: &LazyState<N>,
        mut end: TermEnd<N>,
        way: u8,
    ) {
        let Parts {
            cache,
            out,
            symmetry,
            ..
        } = plain.parts();
        let sets = end.locals;
        let anonymous =
            |cache: &mut Cache<'_, N>, set| self.sets.anonymous(cache, PoolKind::Local, set);
        let key = symmetry.key(cache, end.monitor, sets, anonymous);
        if !out.is_labelled && !self.closed.insert((end.term, key)) {
            return;
        }
        let Some(actor) = sets.iter().position(|&set| !IdSets::is_single(set)) else {
            cache.oracle.interrupt_if_stopped();
            if out.is_labelled {
                let is_wanted =
                    |actor: usize, local| Rounds::left_of(cache, local, way) == sets[actor];
                out.prefix = self.steps_to_combination(lazy, is_wanted);
            }
            return plain.close_term(&end);
        };
        for place in 0..self.sets.members(&sets[actor]).len() {
            end.locals[actor] = self.sets.members(&sets[actor])[place];
            self.close_combinations(plain, lazy, end, way);
        }
    }

    /// The steps that take `actor` from its own state to the `end` of a walk.
    fn steps_to(&self, lazy: &LazyState<N>, actor: usize, end: WalkEnd) -> Vec<EdgeStep> {
        let inputs = lazy.entries[actor]
            .iter()
            .chain(&self.closures.trail(end).inputs);
        inputs
            .map(|&input| EdgeStep::Step {
                actor: actor as u8,
                input,
            })
            .collect()
    }

    /// The steps that take each actor to the first of its local states that `is_wanted`.
    fn steps_to_combination(
        &self,
        lazy: &LazyState<N>,
        mut is_wanted: impl FnMut(usize, Id) -> bool,
    ) -> Vec<EdgeStep> {
        let mut steps = Vec::new();
        for (actor, closure) in lazy.closures.iter().enumerate() {
            if let Some(closure) = closure
                && !is_wanted(actor, lazy.state.locals[actor])
            {
                let mut ends = self.closures.ends[closure.states].iter();
                let end = ends.find(|end| is_wanted(actor, end.local));
                steps.extend(self.steps_to(
                    lazy,
                    actor,
                    *end.expect("the combination is from these"),
                ));
            }
        }
        steps
    }
}

/// If an actor that is not lazy has a step that only sends something new, takes that step alone. More messages
/// never disable a step, so its successor can do all that `parent` can.
fn send_first<'a, const N: usize>(plain: &mut impl PlainSteps<'a, N>, parent: &Draft<N>) -> bool {
    if !plain.parts().cache.oracle.setup().close_terms {
        return false;
    }
    let mut steps = SmallVec::<(u128, usize, LocalStep), 8>::new();
    for actor in 0..N {
        if !plain.parts().cache.is_lazy(parent.state.locals[actor]) {
            plain.for_each_step(parent, actor, |plain, step| {
                if step.only_sends {
                    steps.push((plain.parts().cache.input_digest(step.input), actor, step));
                }
            });
        }
    }
    steps.sort_unstable_by_key(|&(input, actor, _)| (actor, input));
    let earlier = plain.parts().out.sums.len();
    steps.into_iter().any(|(_, actor, step)| {
        plain.take(parent, actor, step);
        plain.parts().out.sums.len() > earlier
    })
}

/// Of the silent timers that make an actor in the state `local` lazy, the one that leaves it the largest closure,
/// and that closure.
fn best_entry<'a, const N: usize>(
    cache: &mut Cache<'a, N>,
    local: Id,
    open: u32,
    mut closure_from: impl FnMut(&mut Cache<'a, N>, Id) -> Option<Closure>,
) -> Option<(Id, Closure)> {
    let entries = cache.steps.timers(local, open).all().filter_map(|place| {
        let step = cache.steps.listed(place);
        let makes_lazy = step.is_silent() && cache.is_lazy(step.next);
        let closure = makes_lazy.then(|| closure_from(cache, step.next))??;
        let rank = (
            closure.states.places().len(),
            cache.input_digest(step.input),
        );
        Some((rank, (step.input, closure)))
    });
    entries
        .max_by_key(|(rank, _)| *rank)
        .map(|(_, entry)| entry)
}
