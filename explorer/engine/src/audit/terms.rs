//! The audit of closing terms.
//!
//! The search never lets a server meet a message of another term, so this does: every state with
//! every message, from every sender, with the message's terms in every order among the state's.

use hashbrown::HashSet;
use itertools::Itertools;
use raftcheck_system::numbering::{self, Usage};
use raftcheck_system::{Effect, Input, InputOf, Renaming, ServerId, System, Value, handle, start};
use rayon::prelude::*;

use super::placement::{MAX_TERMS, Place, Region, STRIDE, on};
use super::simplest;
use crate::Control;
use crate::store::{Id, Local, ONLY_COMPARED, Response, Store, ranks};

const LOWER_IS_IDLE: &str = "a message from a lower term must do nothing";
const HIGHER_IS_ENTERED: &str =
    "a step into a higher term must end in that term and send only in it";
const CLOSED_IS_ENOUGH: &str = "a step into a higher term must not depend on what closing forgets";
const TERM_IS_KEPT: &str = "no other step may change a server's term";
const SENT_IN_TERM: &str = "a message must carry its sender's term";
const CLOSED_FORM: &str = "closing must neither raise a term nor change what the invariant reads";
const STARTS_AT_ZERO: &str = "every server must start in term 0 and send only in it";

/// A value whose terms are renumbered by rank.
#[derive(PartialEq, Eq, Hash, Clone)]
struct Ranked<T> {
    value: T,
    /// How many nonzero terms it holds.
    terms: usize,
}

/// The distinct ranked forms of what a pool has held so far.
struct Forms<T> {
    read: Id,
    seen: HashSet<Ranked<T>>,
    list: Vec<Ranked<T>>,
}

impl<T> Default for Forms<T> {
    fn default() -> Self {
        Self { read: 0, seen: HashSet::new(), list: Vec::new() }
    }
}

impl<T: Value> Forms<T> {
    /// Reads what is new in `pool`, with `stride` between ranks. Gives how many forms were old.
    fn update<S: System>(
        &mut self,
        store: &Store<'_, S>,
        pool: &crate::store::Pool<T>,
        stride: u16,
    ) -> Result<usize, String> {
        let ids = std::mem::replace(&mut self.read, pool.len())..self.read;
        let rank = |id| {
            let terms = terms_of(pool.get(id));
            if terms.len() > MAX_TERMS {
                return Err(format!(
                    "a server or message may hold at most {MAX_TERMS} distinct terms"
                ));
            }
            let numbers: Vec<u16> = ranks(&terms).into_iter().map(|rank| rank * stride).collect();
            Ok(Ranked { value: store.renumbered(pool.get(id), &numbers), terms: terms.len() - 1 })
        };
        let old = self.list.len();
        let ranked: Vec<Ranked<T>> = ids.into_par_iter().map(rank).collect::<Result<_, _>>()?;
        self.list.extend(ranked.into_iter().filter(|form| self.seen.insert(form.clone())));
        Ok(old)
    }
}

/// The distinct terms in `value` and term 0, in order.
fn terms_of(value: &impl std::hash::Hash) -> Vec<u16> {
    numbering::numbers_in(value).into_iter().chain([0]).sorted_unstable().dedup().collect()
}

pub struct Audit<S: System> {
    steps: Id,
    states: Forms<Local<S::State>>,
    messages: Forms<S::Msg>,
}

impl<S: System> Default for Audit<S> {
    fn default() -> Self {
        Self { steps: 0, states: Forms::default(), messages: Forms::default() }
    }
}

impl<S: System> Audit<S> {
    pub fn run(&mut self, store: &Store<'_, S>, control: &Control) -> Result<(), String> {
        check_start(store.system)?;
        let steps = std::mem::replace(&mut self.steps, store.steps.len())..self.steps;
        simplest(steps.into_par_iter().filter_map(|place| check_step(store, place).err()))?;

        let old_states = self.states.update(store, &store.locals, STRIDE)?;
        let old_messages = self.messages.update(store, &store.messages, 1)?;
        if let Some(reason) = store.unclosable.get() {
            return Err(reason.clone());
        }
        let states =
            self.states.list.par_iter().enumerate().filter(|_| control.stopped().is_none());
        simplest(states.filter_map(|(place, state)| {
            let mut trial = Trial::new(store, state);
            let is_new = place >= old_states;
            let own =
                is_new.then(|| trial.closed_form().and_then(|()| trial.timers()).err()).flatten();
            let messages = &self.messages.list[if is_new { 0 } else { old_messages }..];
            let failures = messages.iter().filter_map(|message| trial.message(message).err());
            own.or_else(|| failures.min_by_key(|failure| (failure.len(), failure.clone())))
        }))
    }
}

fn check_start<S: System>(system: &S) -> Result<(), String> {
    for id in ServerId::all(system.actors()) {
        let (state, sent) = start(system, id);
        if terms_of(&(&state, sent)) != [0] {
            return Err(format!(
                "{STARTS_AT_ZERO}, but {} does not",
                system.describe_state(id, &state)
            ));
        }
    }
    Ok(())
}

/// A step that the search took ends in the term that it belongs to, and sends in it.
fn check_step<S: System>(store: &Store<'_, S>, place: Id) -> Result<(), String> {
    let &((local, input), Response::Acted(ref act)) = store.steps.entry(place) else {
        return Ok(());
    };
    let (Local { id, state }, input) = (store.locals.get(local), store.inputs.get(input));
    let (system, before) = (store.system, store.system.term(state));
    let after = system.term(&store.locals.get(act.next).state);
    let fail = |condition| {
        Err(format!(
            "{condition}, but {} ends in term {after}",
            store.describe_step(*id, state, input)
        ))
    };
    match input {
        Input::Deliver { message, .. } if after != system.message_term(message) => {
            return fail(if before < system.message_term(message) {
                HIGHER_IS_ENTERED
            } else {
                TERM_IS_KEPT
            });
        }
        Input::Timer(timer) if after != before && system.timers(*id, state).contains(timer) => {
            return fail(TERM_IS_KEPT);
        }
        _ => {}
    }
    let mut sent = act.sends.iter().flat_map(|&(_, channel)| store.channels.messages(channel));
    match sent.find(|&&message| system.message_term(store.messages.get(message)) != after) {
        Some(&message) => fail(SENT_IN_TERM)
            .map_err(|reason| format!("{reason} and sends {:?}", store.messages.get(message))),
        None => Ok(()),
    }
}

/// One ranked state, on trial against other terms.
struct Trial<'a, S: System> {
    store: &'a Store<'a, S>,
    id: ServerId,
    state: &'a S::State,
    terms: usize,
    closed: S::State,
    /// The rank of its own term.
    own: usize,
    usage: Usage,
}

/// A broken condition, and what the server did.
type Breach = (&'static str, &'static str);

impl<'a, S: System> Trial<'a, S> {
    fn new(store: &'a Store<'a, S>, ranked: &'a Ranked<Local<S::State>>) -> Self {
        let Local { id, state } = &ranked.value;
        let own = usize::from(numbering::number(store.system.term(state)) / STRIDE);
        Self {
            store,
            id: *id,
            state,
            terms: ranked.terms,
            closed: store.system.close(state),
            own,
            usage: Usage::default(),
        }
    }

    fn closed_form(&self) -> Result<(), String> {
        let system = self.store.system;
        if system.term(&self.closed) <= system.term(self.state)
            && system.facts(&self.closed) == system.facts(self.state)
        {
            return Ok(());
        }
        let state = Renaming::terms(&ranks(&terms_of(self.state))).of(self.state);
        Err(format!("{CLOSED_FORM}, but it does for {}", system.describe_state(self.id, &state)))
    }

    /// The places above the server's own term.
    fn higher(&self) -> std::ops::RangeInclusive<Place> {
        2 * self.own as Place..=Place::MAX
    }

    fn timers(&mut self) -> Result<(), String> {
        let system = self.store.system;
        let region = Region::all(1, self.terms).with(1, self.higher());
        let mut run = |numbers: &[u16], compared: &mut Vec<(u16, u16)>| {
            let new = numbering::term(numbers[1]);
            let list =
                || [self.state, &self.closed].map(|state| system.term_timers(self.id, state, new));
            let [timers, when_closed] = numbering::watch(&mut self.usage, list);
            compared.append(&mut self.usage.compared);
            let revealed = !self.usage.revealed.is_empty();
            for timer in timers {
                let input = Input::Timer(timer.clone());
                let offered = when_closed.contains(&timer);
                let breach = match self.watched(compared, |trial| trial.enter(new, &input, offered))
                {
                    Ok(()) if revealed => Err((ONLY_COMPARED, "uses a term's number")),
                    other => other,
                };
                breach.map_err(|breach| self.explain(breach, &input))?;
            }
            Ok(())
        };
        region.cover(&mut run, &mut Vec::new())
    }

    fn message(&mut self, message: &Ranked<S::Msg>) -> Result<(), String> {
        let system = self.store.system;
        let rank = usize::from(numbering::number(system.message_term(&message.value)));
        let all = Region::all(message.terms, self.terms);
        let (lower, higher) = match (rank, self.own) {
            (0, 0) => (None, None),
            (0, _) => (Some(all), None),
            (_, 0) => (None, Some(all)),
            _ => (Some(all.with(rank, 0..=on(self.own) - 1)), Some(all.with(rank, self.higher()))),
        };
        let mut scratch = Vec::new();
        for (region, is_higher) in [(lower, false), (higher, true)] {
            let mut run = |numbers: &[u16], compared: &mut Vec<(u16, u16)>| {
                let message = Renaming::terms(numbers).of(&message.value);
                let term = system.message_term(&message);
                let mut input = Input::Deliver { from: self.id, message };
                for sender in ServerId::all(system.actors()) {
                    if let Input::Deliver { from, .. } = &mut input {
                        *from = sender;
                    }
                    let judge = |trial: &Self| {
                        if is_higher {
                            trial.enter(term, &input, true)
                        } else {
                            trial.ignore(&input)
                        }
                    };
                    self.watched(compared, judge).map_err(|breach| self.explain(breach, &input))?;
                }
                Ok::<(), String>(())
            };
            region.map_or(Ok(()), |region| region.cover(&mut run, &mut scratch))?;
        }
        Ok(())
    }

    /// Runs `judge`, which tells whether a handler panicked, and adds to `compared` what it compared.
    fn watched(
        &mut self,
        compared: &mut Vec<(u16, u16)>,
        judge: impl FnOnce(&Self) -> Result<bool, Breach>,
    ) -> Result<(), Breach> {
        let mut usage = std::mem::take(&mut self.usage);
        let panicked = numbering::watch(&mut usage, || judge(self));
        compared.append(&mut usage.compared);
        self.usage = usage;
        // The words of a panic may name a term.
        if panicked? || self.usage.revealed.is_empty() {
            Ok(())
        } else {
            Err((ONLY_COMPARED, "uses a term's number"))
        }
    }

    fn ignore(&self, input: &InputOf<S>) -> Result<bool, Breach> {
        match handle(self.store.system, self.id, self.state, input.clone()) {
            Effect::Idle => Ok(false),
            _ => Err((LOWER_IS_IDLE, "acts on it")),
        }
    }

    /// `input` belongs to the higher `term`. `offered` tells whether the closed form can get it.
    fn enter(
        &self,
        term: raftcheck_system::Term,
        input: &InputOf<S>,
        offered: bool,
    ) -> Result<bool, Breach> {
        let system = self.store.system;
        let effect = handle(system, self.id, self.state, input.clone());
        if let Effect::Acted { state, sent } = &effect
            && (system.term(state) != term
                || sent.iter().any(|(_, message)| system.message_term(message) != term))
        {
            return Err((HIGHER_IS_ENTERED, "does not"));
        }
        if effect == Effect::Idle {
            return Ok(false);
        }
        match (effect, handle(system, self.id, &self.closed, input.clone())) {
            (Effect::Panicked(_), Effect::Panicked(_)) if offered => Ok(true),
            (effect, when_closed) if offered && effect == when_closed => Ok(false),
            _ => Err((CLOSED_IS_ENOUGH, "does what its closed form would not")),
        }
    }

    fn explain(&self, (condition, deed): Breach, input: &InputOf<S>) -> String {
        let numbers = ranks(&terms_of(&(self.state, input)));
        let small = Renaming::terms(&numbers);
        format!(
            "{condition}, but {} {deed}",
            self.store.describe_step(self.id, &small.of(self.state), &small.of(input))
        )
    }
}
