//! The numbers by which an adapter that `renumbers` knows its terms.
//!
//! The search moves terms about, and puts a message's terms between a server's. Real code counts them instead. So
//! the terms of a server are always given to it *spaced*, as `GAP`, `2 * GAP` and so on, whichever they stand for.
//! That leaves room between them, and lets states that differ only in their numbering share their steps.
//!
//! A server that stands for election adds 1 to its term, which leaves no room below the new one. The state that it
//! reaches is therefore kept with another history, in which a `set-term` first lifts it clear of its old term. Each
//! restore checks that this history leads to the same view and key.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use crate::host::Response;
use crate::state::{Observation, ServerState};
use crate::wire::{Entry, Input, Message, Role};

pub const GAP: u32 = 10_000;
/// How far apart a message's terms are put within a gap.
pub const PLACED: u32 = 10;
/// How far `set-term` lifts a server.
const LIFT: u32 = GAP / 2;

/// A value with terms in it.
pub trait Numbered: Sized {
    /// A copy with each term above 0 replaced.
    fn renumbered(&self, to: &mut dyn FnMut(u32) -> u32) -> Self;

    fn numbers(&self) -> Vec<u32> {
        let mut numbers = Vec::new();
        self.renumbered(&mut |number| {
            numbers.push(number);
            number
        });
        numbers
    }
}

fn renumber(term: &mut u32, to: &mut dyn FnMut(u32) -> u32) {
    if *term > 0 {
        *term = to(*term);
    }
}

fn renumber_log(log: &mut [Entry], to: &mut dyn FnMut(u32) -> u32) {
    (log.iter_mut()).for_each(|entry| renumber(&mut entry.term, to));
}

impl Numbered for Input {
    fn renumbered(&self, to: &mut dyn FnMut(u32) -> u32) -> Self {
        let mut input = self.clone();
        match &mut input {
            Self::Message { body, .. } => *body = body.renumbered(to),
            Self::SetTerm { term } => renumber(term, to),
            Self::Boot(disk) => {
                renumber(&mut disk.term, to);
                renumber_log(&mut disk.log, to);
            }
            _ => {}
        }
        input
    }
}

impl Numbered for Message {
    fn renumbered(&self, to: &mut dyn FnMut(u32) -> u32) -> Self {
        let mut message = self.clone();
        renumber(&mut message.term, to);
        message.body = message.body.renumbered(to);
        message
    }
}

impl Numbered for Observation {
    fn renumbered(&self, to: &mut dyn FnMut(u32) -> u32) -> Self {
        let mut observed = self.clone();
        renumber(&mut observed.shown.term, to);
        renumber_log(&mut observed.shown.log, to);
        renumber_log(
            observed.shown.durable.as_deref_mut().unwrap_or_default(),
            to,
        );
        observed.key = observed.key.map(|key| key.renumbered(to));
        observed
    }

    fn numbers(&self) -> Vec<u32> {
        let entries = (self.shown.log.iter()).chain(self.shown.durable.iter().flatten());
        let marked = self.key.iter().flat_map(|key| key.terms());
        let numbers = entries.map(|entry| entry.term).chain([self.shown.term]);
        numbers.chain(marked).filter(|&term| term > 0).collect()
    }
}

/// The distinct terms above 0 that a server holds, in order. A pre-candidate may also hold the one after its own,
/// which is not among them: it keeps its place right above.
pub fn held(observed: &Observation) -> Vec<u32> {
    let mut numbers = observed.numbers();
    numbers.retain(|&number| number != observed.shown.term + 1);
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}

/// The state that a spaced server is in once it has been given the `input` and is `observed`. If its terms had to
/// be spaced anew, also the numbers that they had.
pub fn after(
    before: &ServerState,
    input: &Arc<Input>,
    observed: Observation,
) -> (ServerState, Option<Vec<u32>>) {
    let held = held(&observed);
    let own = before.observed.shown.term;
    let is_spaced = (1..).zip(&held).all(|(rank, &number)| number == rank * GAP);
    if is_spaced && !matches!(**input, Input::Boot(_)) {
        return (before.after(input, observed), None);
    }
    let state = match **input {
        Input::Boot(_) => spaced(&observed, std::slice::from_ref(input), false),
        _ if observed.shown.term == own + 1 => {
            let lift = |from: u32| {
                move |number| number + LIFT * u32::from((from..=own + 1).contains(&number))
            };
            let lifted = [
                Input::SetTerm { term: own + LIFT },
                input.renumbered(&mut lift(own)),
            ];
            let history = (before.history.iter().cloned()).chain(lifted.map(Arc::new));
            let observed = observed.renumbered(&mut lift(own + 1));
            spaced(&observed, &history.collect_vec(), before.is_renamed)
        }
        _ => {
            let history = [&before.history[..], std::slice::from_ref(input)].concat();
            spaced(&observed, &history, before.is_renamed)
        }
    };
    (state, Some(held))
}

/// Every number in a `history`, with the terms that its server stands for.
fn numbers_in(history: &[Arc<Input>]) -> impl Iterator<Item = u32> {
    history.iter().flat_map(|input| match **input {
        Input::SetTerm { term } => vec![term, term + 1],
        _ => input.numbers(),
    })
}

fn with_numbers(
    observed: &Observation,
    history: &[Arc<Input>],
    is_renamed: bool,
    numbers: &BTreeMap<u32, u32>,
) -> ServerState {
    let to = &mut |number| numbers[&number];
    let history = history.iter().map(|input| Arc::new(input.renumbered(to)));
    let history = history.collect();
    ServerState::new(observed.renumbered(to), history, is_renamed)
}

/// The state that is `observed` after the `history`, with its terms spaced. All numbers keep their order, and
/// neighbours stay neighbours unless the server holds both.
pub fn spaced(observed: &Observation, history: &[Arc<Input>], is_renamed: bool) -> ServerState {
    let held = held(observed);
    let all = numbers_in(history).chain(observed.numbers());
    let all = all.sorted_unstable().dedup().collect_vec();
    let mut numbers = BTreeMap::new();
    let mut last = (0, 0);
    for (place, &number) in all.iter().enumerate() {
        let rank = held.partition_point(|&held| held < number);
        let spot = (rank as u32 + 1) * GAP;
        let below = held.get(rank).map(|&held| held - number);
        let new = match below {
            Some(below) if all.get(place + below as usize) == held.get(rank) => spot - below,
            _ if number == last.0 + 1 => last.1 + 1,
            _ => last.1 + PLACED + 1,
        };
        numbers.insert(number, new);
        last = (number, new);
    }
    with_numbers(observed, history, is_renamed, &numbers)
}

/// A `known` step with its terms numbered 1, 2, 3 and so on: the server, the input, and what should come of it.
pub fn packed(
    server: &ServerState,
    input: &Input,
    known: &Response,
) -> (ServerState, Input, (Observation, Vec<Message>)) {
    let shown = &server.observed.shown;
    let next = known
        .next
        .observed
        .renumbered(&mut |number| known.number_in_step(number));
    let asked_for = (shown.role == Role::PreCandidate).then_some(shown.term + 1);
    let all = numbers_in(&server.history)
        .chain(server.observed.numbers())
        .chain(input.numbers())
        .chain(next.numbers())
        .chain(known.sent.iter().flat_map(Numbered::numbers))
        .chain(asked_for);
    let numbers = all.sorted_unstable().dedup().zip(1..).collect();
    let server = with_numbers(&server.observed, &server.history, false, &numbers);
    let to = &mut |number| numbers[&number];
    let sent = known.sent.iter().map(|message| message.renumbered(to));
    let sent = sent.collect();
    (server, input.renumbered(to), (next.renumbered(to), sent))
}

impl Response {
    /// The number that the step had for a term of its `next` state.
    fn number_in_step(&self, spaced: u32) -> u32 {
        match (&self.respaced, (spaced / GAP).checked_sub(1)) {
            (Some(numbers), Some(rank)) => numbers[rank as usize] + spaced % GAP,
            _ => spaced,
        }
    }
}
