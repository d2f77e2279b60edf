//! The successors of a state whose lazy actors stand for all that they can do on their own.
//!
//! Such an actor moves only when another needs a message from it, or when it leaves its [`Leeway`].
//! The invariant and the end of a term see every combination of where they may be.
//! docs/reductions.md gives the argument.

use hashbrown::{HashMap, HashSet};

use super::choices::{Choice, Choices};
use super::closing::Ending;
use super::draft::Draft;
use super::expand::{Expander, Successors};
use super::leeway::{Leeway, Leeways, Offer, Stand, Tools};
use super::moves::Move;
use super::path::Via;
use super::questions::Key;
use super::state::State;
use super::survey::Situation;
use super::table::{Ids, MAX_REMEMBERED, Table, pair};
use crate::store::{EMPTY, Id, Ruling, Share};

/// One thread's memory of lazy actors.
#[derive(Default)]
pub struct Lazy<const N: usize> {
    leeways: Leeways<N>,
    choices: Choices,
    /// Whether the invariant holds of every pick, by history and facts.
    holds: HashMap<Key<N>, bool>,
    /// Whether events leave a monitor as it is.
    quiet: Table<bool>,
    /// Endings with a choice for each actor, of which every pick has been given to the search.
    closed: HashSet<(u32, Key<N>)>,
}

impl<const N: usize> Lazy<N> {
    pub fn trim(&mut self) {
        // All the rest speaks of choices.
        if self.choices.len().max(self.quiet.len()) > 2 * MAX_REMEMBERED {
            self.leeways.clear();
            self.choices = Choices::default();
            self.holds.clear();
            self.quiet.clear();
            self.forget_endings();
        }
        self.leeways.trim();
        if self.holds.len() > MAX_REMEMBERED {
            self.holds.clear();
        }
        if self.closed.len() > 4 * MAX_REMEMBERED {
            self.forget_endings();
        }
    }

    /// For when the search has forgotten its states.
    pub fn forget_endings(&mut self) {
        self.closed.clear();
    }

    fn reaches(&self, leeway: &Leeway, local: Id) -> bool {
        self.leeways.stands[leeway.stands].iter().any(|stand| stand.local == local)
    }
}

/// A state, with what each actor can do on its own.
struct Spread<'s, const N: usize> {
    state: &'s State<N>,
    leeways: [Option<Leeway>; N],
    /// For an actor that is not lazy, the timer by which it enters its leeway, as a leader steps down.
    retirements: [Option<Id>; N],
    facts: [Choice; N],
}

impl<const N: usize> Spread<'_, N> {
    /// Whether the search takes its steps one by one.
    fn is_eager(&self, actor: usize) -> bool {
        self.leeways[actor].is_none() || self.retirements[actor].is_some()
    }
}

impl<const N: usize> Expander<'_, N> {
    /// Fails if the state must be expanded step by step instead.
    pub(super) fn expand_lazily<const SORTED: bool>(
        &mut self,
        state: &State<N>,
        out: &mut Successors<N>,
    ) -> bool {
        let spread = self.spread(state, out.labelled);
        if !self.holds_of_all(state.monitor, &spread.facts) {
            self.blame(&spread, out);
            return true;
        }
        // Nothing here stops early, since the order of ids must not decide what the audits see.
        let mut commutes = true;
        let parent = Draft::<N, SORTED>::new(&mut self.cache, state);
        for (actor, leeway) in spread.leeways.iter().enumerate() {
            if spread.is_eager(actor) {
                out.before.clear();
                self.each_step(&parent, actor, |this, step| {
                    if step.is_silent()
                        && leeway.is_some_and(|leeway| this.lazy.reaches(&leeway, step.next))
                    {
                        this.cache.moves.note_taken(&step);
                    } else {
                        commutes &= this.take_among(&spread, &parent, actor, step, out);
                    }
                });
            }
            let Some(leeway) = leeway else { continue };
            for place in leeway.offers.places() {
                commutes &= self.take_offer(
                    &spread,
                    &parent,
                    actor,
                    self.lazy.leeways.offers.0[place],
                    out,
                );
            }
            for place in leeway.exits.places() {
                let (stand, step) = self.lazy.leeways.exits.0[place];
                let before = self.moved(&spread, &parent, actor, stand, out);
                commutes &= self.take_among(&spread, &before, actor, step, out);
            }
        }
        commutes && self.close_all(&spread, out)
    }

    /// Every combination of local states that `state` stands for.
    pub fn combinations(&mut self, state: &State<N>) -> Vec<[Id; N]> {
        if !self.is_lazy {
            return vec![state.locals];
        }
        let (spread, Lazy { leeways, choices, .. }) = (self.spread(state, false), &mut self.lazy);
        let locals = std::array::from_fn(|actor| {
            let stands =
                spread.leeways[actor].iter().flat_map(|leeway| &leeways.stands[leeway.stands]);
            choices.among(stands.map(|stand| stand.local).chain([state.locals[actor]]))
        });
        choices.picks(&locals).collect()
    }

    fn spread<'s>(&mut self, state: &'s State<N>, is_labelled: bool) -> Spread<'s, N> {
        let mut spread =
            Spread { state, leeways: [None; N], retirements: [None; N], facts: [0; N] };
        let State { locals, channels, monitor, open } = *state;
        for (actor, local) in locals.into_iter().enumerate() {
            let situation =
                Situation { local, inbox: Ids(channels[actor]), monitor, open, is_labelled };
            if self.cache.is_lazy(local) {
                spread.leeways[actor] = self.leeway(situation);
            } else {
                (spread.retirements[actor], spread.leeways[actor]) =
                    self.retirement(situation).unzip();
            }
            let own = Choices::only(self.cache.facts(local));
            spread.facts[actor] = spread.leeways[actor]
                .map_or(own, |leeway| self.lazy.choices.with(leeway.facts, own));
        }
        spread
    }

    fn leeway(&mut self, situation: Situation<N>) -> Option<Leeway> {
        let Self { cache, closer, lazy: Lazy { leeways, choices, .. }, .. } = self;
        leeways.of(situation, Tools { cache, closer, choices })
    }

    /// Of the silent timers that make an actor lazy, the one that leaves it the widest leeway.
    fn retirement(&mut self, situation: Situation<N>) -> Option<(Id, Leeway)> {
        let places = self.cache.moves.timers(situation.local, situation.open).places(false);
        let retired = |place| {
            let step = self.cache.moves.listed(place);
            let retires = step.is_silent() && self.cache.is_lazy(step.next);
            let leeway =
                retires.then(|| self.leeway(Situation { local: step.next, ..situation }))??;
            Some((
                (leeway.stands.places().len(), self.cache.input_digest(step.input)),
                (step.input, leeway),
            ))
        };
        places.filter_map(retired).max_by_key(|(width, _)| *width).map(|(_, retirement)| retirement)
    }

    /// The recipient takes the message at once. If it would do so lazily, the message joins the network.
    fn take_offer<const SORTED: bool>(
        &mut self,
        spread: &Spread<N>,
        parent: &Draft<N, SORTED>,
        from: usize,
        Offer { to: recipient, letter, stand }: Offer,
        out: &mut Successors<N>,
    ) -> bool {
        let (to, moves) = (usize::from(recipient), &mut self.cache.moves);
        let mut step_in = |local: Id| moves.inbox(local, from, letter).places(true).next();
        let at_once =
            (to != from && spread.is_eager(to)).then(|| step_in(spread.state.locals[to])).flatten();
        let mut stands =
            spread.leeways[to].iter().flat_map(|leeway| &self.lazy.leeways.stands[leeway.stands]);
        let lazily = to == from || stands.any(|stand| step_in(stand.local).is_some());
        let channel = spread.state.channels[to][from];
        if at_once.is_none() && !lazily || self.cache.union(channel, letter) == channel {
            return true;
        }
        let mut before = self.moved(spread, parent, from, stand, out);
        match at_once {
            Some(place) if !lazily => {
                self.take_among(spread, &before, to, self.cache.moves.listed(place), out)
            }
            _ => {
                self.send(&mut before, from, (recipient, letter), 0);
                self.emit(&before, |places, state, sum| out.push(None, places, state, sum));
                true
            }
        }
    }

    fn moved<const SORTED: bool>(
        &mut self,
        spread: &Spread<N>,
        parent: &Draft<N, SORTED>,
        actor: usize,
        stand: Stand,
        out: &mut Successors<N>,
    ) -> Draft<N, SORTED> {
        let mut draft = *parent;
        if stand.local != draft.state.locals[actor] {
            draft.set_local(&mut self.cache, actor, stand.local);
            self.drop_idle_mail(&mut draft, actor);
        }
        let Ids(sends) = self.lazy.leeways.way(stand).sends;
        for send in (0..).zip(sends).filter(|&(_, channel)| channel != EMPTY) {
            self.send(&mut draft, actor, send, 0);
        }
        if out.labelled {
            out.before = self.steps_to(spread, actor, stand);
        }
        draft
    }

    fn steps_to(&self, spread: &Spread<N>, actor: usize, stand: Stand) -> Vec<Via> {
        let inputs = spread.retirements[actor].iter().chain(&self.lazy.leeways.way(stand).inputs);
        inputs.map(|&input| Via::Step { actor: actor as u8, input }).collect()
    }

    /// The steps that take each actor to its first state that `is_picked`.
    fn steps_to_pick(
        &mut self,
        spread: &Spread<N>,
        is_picked: impl Fn(&mut Self, usize, Id) -> bool,
    ) -> Vec<Via> {
        let mut steps = Vec::new();
        for (actor, leeway) in spread.leeways.iter().enumerate() {
            if let Some(leeway) = leeway
                && !is_picked(self, actor, spread.state.locals[actor])
            {
                let stand = leeway.stands.places().find_map(|place| {
                    let stand = self.lazy.leeways.stands.0[place];
                    is_picked(self, actor, stand.local).then_some(stand)
                });
                steps.extend(self.steps_to(
                    spread,
                    actor,
                    stand.expect("it was picked from these"),
                ));
            }
        }
        steps
    }

    /// Takes a step, and tells whether the other actors' own steps may as well come after it.
    fn take_among<const SORTED: bool>(
        &mut self,
        spread: &Spread<N>,
        before: &Draft<N, SORTED>,
        actor: usize,
        step: Move,
        out: &mut Successors<N>,
    ) -> bool {
        match self.take(before, actor, step, out) {
            Ruling::Allowed(monitor) if monitor != spread.state.monitor => {
                let others = (0..N)
                    .filter(|&other| other != actor)
                    .filter_map(|other| spread.leeways[other]);
                others.into_iter().all(|leeway| self.are_quiet(leeway.events, monitor))
            }
            Ruling::OverBudget(monitor) => {
                let mut facts = spread.facts;
                facts[actor] = Choices::only(self.cache.facts(step.next));
                self.holds_of_all(monitor, &facts)
            }
            _ => true,
        }
    }

    fn are_quiet(&mut self, events: Choice, monitor: Id) -> bool {
        let Lazy { quiet, choices, .. } = &mut self.lazy;
        quiet.get_or(pair(events, monitor), || {
            let events = choices.members(&events).iter();
            events
                .filter(|&&event| self.cache.ruling(monitor, event) != Ruling::Allowed(monitor))
                .count()
                == 0
        })
    }

    fn holds_of_all(&mut self, monitor: Id, facts: &[Choice; N]) -> bool {
        let (Lazy { holds, choices, .. }, history) = (&mut self.lazy, self.cache.history(monitor));
        *holds
            .entry(choices.key(&mut self.cache.keys, history, Share::Facts, *facts))
            .or_insert_with(|| {
                choices.picks(facts).filter(|pick| !self.cache.holds(history, pick)).count() == 0
            })
    }

    /// Gives a violation for each pick that breaks the invariant.
    fn blame(&mut self, spread: &Spread<N>, out: &mut Successors<N>) {
        let history = self.cache.history(spread.state.monitor);
        for pick in self.lazy.choices.picks(&spread.facts).collect::<Vec<_>>() {
            if !self.cache.holds(history, &pick) {
                out.violations.push(self.steps_to_pick(spread, |this, actor, local| {
                    this.cache.facts(local) == pick[actor]
                }));
            }
        }
    }

    /// Fails if only some picks can end the term.
    fn close_all(&mut self, spread: &Spread<N>, out: &mut Successors<N>) -> bool {
        let Some(mut ending) = self.closer.ending(spread.state) else {
            return spread.leeways.iter().flatten().all(|leeway| !leeway.enters);
        };
        for (own, leeway) in ending.locals.0.iter_mut().zip(&spread.leeways) {
            *own = leeway
                .map_or(Choices::only(*own), |leeway| self.lazy.choices.with(leeway.left, *own));
        }
        out.transitions += 1;
        self.close_picks(spread, ending, out);
        true
    }

    /// Picks for one actor at a time, since many states leave the same choices for the rest.
    fn close_picks(&mut self, spread: &Spread<N>, mut ending: Ending<N>, out: &mut Successors<N>) {
        let Ids(left) = ending.locals;
        let key = self.lazy.choices.key(&mut self.cache.keys, ending.monitor, Share::Local, left);
        if !out.labelled && !self.lazy.closed.insert((ending.open, key)) {
            return;
        }
        let Some(actor) = Choices::first_of_several(&left) else {
            if out.labelled {
                let open = spread.state.open;
                out.before = self.steps_to_pick(spread, |this, actor, local| {
                    this.closer.left_of(local, open).0 == left[actor]
                });
            }
            return self.close(ending, out);
        };
        for place in 0..self.lazy.choices.members(&left[actor]).len() {
            ending.locals.0[actor] = self.lazy.choices.members(&left[actor])[place];
            self.close_picks(spread, ending, out);
        }
    }
}
