//! The audit of closing terms.
//!
//! The search never lets a server meet a message of another term, so this does: every state of each
//! actor with every message that was ever sent to it, whatever their terms.

use foldhash::fast::RandomState;
use hashbrown::HashSet;
use indexmap::IndexSet;
use itertools::Itertools;
use raftcheck_system::{Input, Renaming, ServerId, System, Value};
use rayon::prelude::*;

use super::placement::{MAX_TERMS, STRIDE};
use super::trial::{HIGHER_IS_ENTERED, Ranked, Trial, terms_of};
use super::{simplest, since};
use crate::Control;
use crate::store::{Id, Local, Name, Response, Store, ranks};

const TERM_IS_KEPT: &str = "no other step may change a server's term";
const SENT_IN_TERM: &str = "a message must carry its sender's term";

/// How many orbits are ranked at once.
const BATCH: usize = 1024;

/// The distinct ranked forms of some values, in the order in which they came.
type Forms<T> = IndexSet<Ranked<T>, RandomState>;

/// With `stride` between ranks.
fn ranked<S: System, T: Value>(
    store: &Store<'_, S>,
    value: &T,
    stride: u16,
) -> Result<Ranked<T>, String> {
    let terms = terms_of(value);
    if terms.len() > MAX_TERMS {
        return Err(format!("a server or message may hold at most {MAX_TERMS} distinct terms"));
    }
    let numbers: Vec<u16> = ranks(&terms).into_iter().map(|rank| rank * stride).collect();
    Ok(Ranked { value: store.renumbered(value, &numbers), terms: terms.len() - 1 })
}

pub struct Audit<S: System> {
    /// How many remembered steps and orbits of local states have been read.
    steps: Id,
    locals: Id,
    /// Sender, recipient and channel.
    sends: HashSet<(ServerId, ServerId, Id)>,
    /// A local state of each form. The forms themselves would take much room between audits.
    states: Vec<Name>,
    /// Each with its sender and recipient.
    messages: Forms<((ServerId, ServerId), S::Msg)>,
}

impl<S: System> Default for Audit<S> {
    fn default() -> Self {
        Self {
            steps: 0,
            locals: 0,
            sends: HashSet::new(),
            states: Vec::new(),
            messages: Forms::default(),
        }
    }
}

impl<S: System> Audit<S> {
    pub fn run(&mut self, store: &Store<'_, S>, control: &Control) -> Result<(), String> {
        let steps = since(&mut self.steps, store.steps.len());
        simplest(steps.clone().into_par_iter().filter_map(|place| check_step(store, place).err()))?;

        let (old_states, old_messages) = (self.states.len(), self.messages.len());
        let states = self.ranked_states(store)?;
        for message in self.sent_by(store, steps) {
            self.messages.insert(ranked(store, &message, 1)?);
        }
        if let Some(reason) = store.unclosable.get() {
            return Err(reason.clone());
        }
        let (old, new) = states.as_slice().split_at(old_states);
        let messages = self.messages.iter().collect_vec();
        simplest(
            Trial::all(store, new).into_par_iter().filter_map(|trial| trial.on_its_own().err()),
        )?;
        for (states, messages) in [(new, &messages[..]), (old, &messages[old_messages..])] {
            let trials = if messages.is_empty() { Vec::new() } else { Trial::all(store, states) };
            let pairs = trials
                .par_iter()
                .flat_map(|trial| messages.par_iter().map(move |message| (trial, message)));
            let pairs = pairs.filter(|_| control.stopped().is_none());
            simplest(
                pairs
                    .map_init(Default::default, |usage, (trial, message)| {
                        trial.against(message, usage).err()
                    })
                    .flatten(),
            )?;
        }
        Ok(())
    }

    /// The forms of all local states, those of earlier audits first.
    fn ranked_states(&mut self, store: &Store<'_, S>) -> Result<Forms<Local<S::State>>, String> {
        let form = |name| ranked(store, &*store.locals.value(name), STRIDE);
        let old: Vec<_> = self.states.par_iter().copied().map(form).collect::<Result<_, _>>()?;
        let mut forms = Forms::from_iter(old);
        for orbits in since(&mut self.locals, store.locals.orbits()).collect_vec().chunks(BATCH) {
            let names = orbits.par_iter().flat_map_iter(|&orbit| store.locals.members(orbit));
            let named = names.map(|name| Ok((name, form(name)?)));
            let unseen =
                named.filter(|named| !named.as_ref().is_ok_and(|(_, form)| forms.contains(form)));
            for (name, form) in unseen.collect::<Result<Vec<_>, String>>()? {
                self.states.extend(forms.insert(form).then_some(name));
            }
        }
        Ok(forms)
    }

    /// The first messages, and what these remembered `steps` send that no earlier step did, under every name.
    fn sent_by(
        &mut self,
        store: &Store<'_, S>,
        steps: std::ops::Range<Id>,
    ) -> IndexSet<((ServerId, ServerId), S::Msg), RandomState> {
        let mut sent: IndexSet<_, _> = store.first_messages().collect();
        for place in steps {
            let ((orbit, _), Response::Acted(act)) = store.steps.entry(place) else {
                continue;
            };
            for &(to, channel) in &act.sends {
                let (from, to) = (store.locals.head(orbit).id, ServerId(to));
                if self.sends.insert((from, to, channel)) {
                    let messages = store.channels.messages(channel).iter();
                    sent.extend(
                        messages.map(|&message| ((from, to), store.messages.get(message).clone())),
                    );
                }
            }
        }
        let mut next = 0;
        while let Some(message) = sent.get_index(next).cloned() {
            let swaps = store.rules.group.swaps.iter();
            sent.extend(swaps.map(|swap| Renaming::servers(&swap.names).of(&message)));
            next += 1;
        }
        sent
    }
}

/// A step that the search took ends in the term that it belongs to, and sends in it.
fn check_step<S: System>(store: &Store<'_, S>, place: Id) -> Result<(), String> {
    let ((orbit, given), Response::Acted(act)) = store.steps.entry(place) else {
        return Ok(());
    };
    let (Local { id, state }, input) = (store.locals.head(orbit), store.inputs.get(given));
    let (system, before) = (store.system, store.system.term(state));
    let after = system.term(&store.locals.head(act.next.map_or(orbit, |next| next.orbit)).state);
    let is_plain_timer = |name| {
        let (local, by) = (store.locals.value(name), store.locals.permutation(name));
        let timers = system.timers(local.id, &local.state).into_iter();
        timers.map(Input::Timer).contains(store.inputs.get(store.inputs.renamed(given, &by)))
    };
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
        Input::Timer(_) if after != before && store.locals.members(orbit).any(is_plain_timer) => {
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
