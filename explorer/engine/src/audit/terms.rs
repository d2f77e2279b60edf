//! The audit of closing terms.
//!
//! The search never lets a server meet a message of another term, so this does: every state of each
//! actor with every message that was ever sent to it, whatever their terms.

use hashbrown::HashSet;
use raftcheck_system::{Input, Renaming, ServerId, System, Value};
use rayon::prelude::*;

use super::placement::{MAX_TERMS, STRIDE};
use super::simplest;
use super::trial::{HIGHER_IS_ENTERED, Ranked, Trial, terms_of};
use crate::Control;
use crate::store::{Id, Local, Response, Store, ranks};

const TERM_IS_KEPT: &str = "no other step may change a server's term";
const SENT_IN_TERM: &str = "a message must carry its sender's term";

/// The distinct ranked forms of some values, in the order in which they came.
struct Forms<T> {
    seen: HashSet<Ranked<T>>,
    list: Vec<Ranked<T>>,
}

impl<T: Value> Forms<T> {
    fn new() -> Self {
        Self { seen: HashSet::new(), list: Vec::new() }
    }

    /// Adds `values`, with `stride` between ranks. Gives how many forms there were before.
    fn add<S: System>(
        &mut self,
        store: &Store<'_, S>,
        values: impl ParallelIterator<Item = T>,
        stride: u16,
    ) -> Result<usize, String> {
        let rank = |value: T| {
            let terms = terms_of(&value);
            if terms.len() > MAX_TERMS {
                return Err(format!(
                    "a server or message may hold at most {MAX_TERMS} distinct terms"
                ));
            }
            let numbers: Vec<u16> = ranks(&terms).into_iter().map(|rank| rank * stride).collect();
            Ok(Ranked { value: store.renumbered(&value, &numbers), terms: terms.len() - 1 })
        };
        let (old, ranked) = (self.list.len(), values.map(rank).collect::<Result<Vec<_>, _>>()?);
        self.list.extend(ranked.into_iter().filter(|form| self.seen.insert(form.clone())));
        Ok(old)
    }
}

pub struct Audit<S: System> {
    /// How many remembered steps and local states have been read.
    steps: Id,
    locals: Id,
    /// Sender, recipient and channel.
    sends: HashSet<(ServerId, ServerId, Id)>,
    states: Forms<Local<S::State>>,
    /// Each with its sender and recipient.
    messages: Forms<((ServerId, ServerId), S::Msg)>,
}

impl<S: System> Default for Audit<S> {
    fn default() -> Self {
        Self {
            steps: 0,
            locals: 0,
            sends: HashSet::new(),
            states: Forms::new(),
            messages: Forms::new(),
        }
    }
}

impl<S: System> Audit<S> {
    pub fn run(&mut self, store: &Store<'_, S>, control: &Control) -> Result<(), String> {
        let steps = std::mem::replace(&mut self.steps, store.steps.len())..self.steps;
        simplest(steps.clone().into_par_iter().filter_map(|place| check_step(store, place).err()))?;

        let locals = std::mem::replace(&mut self.locals, store.locals.len())..self.locals;
        let old_states = self.states.add(
            store,
            locals.into_par_iter().map(|local| store.locals.get(local).clone()),
            STRIDE,
        )?;
        let sent = self.sent_by(store, steps);
        let old_messages = self.messages.add(store, sent.into_par_iter(), 1)?;
        if let Some(reason) = store.unclosable.get() {
            return Err(reason.clone());
        }
        let (old, new) = self.states.list.split_at(old_states);
        simplest(
            Trial::all(store, new).into_par_iter().filter_map(|trial| trial.on_its_own().err()),
        )?;
        for (states, messages) in
            [(new, &self.messages.list[..]), (old, &self.messages.list[old_messages..])]
        {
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

    /// The first messages, and what these remembered `steps` send that no earlier step did.
    fn sent_by(
        &mut self,
        store: &Store<'_, S>,
        steps: std::ops::Range<Id>,
    ) -> Vec<((ServerId, ServerId), S::Msg)> {
        // The search meets the first messages under every name too.
        let mut sent: Vec<_> = store.first_messages().collect();
        let mut seen: HashSet<_> = sent.iter().cloned().collect();
        let mut next = 0;
        while let Some(message) = sent.get(next).cloned() {
            let renamed = store
                .rules
                .group
                .swaps
                .iter()
                .map(|swap| Renaming::servers(&swap.names).of(&message));
            sent.extend(renamed.filter(|renamed| seen.insert(renamed.clone())));
            next += 1;
        }
        for place in steps {
            let &((local, _), Response::Acted(ref act)) = store.steps.entry(place) else {
                continue;
            };
            for &(to, channel) in &act.sends {
                let (from, to) = (store.locals.get(local).id, ServerId(to));
                if self.sends.insert((from, to, channel)) {
                    let messages = store.channels.messages(channel).iter();
                    sent.extend(
                        messages.map(|&message| ((from, to), store.messages.get(message).clone())),
                    );
                }
            }
        }
        sent
    }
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
