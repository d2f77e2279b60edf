//! The audit of communication-closed rounds. The numbers are those of the conditions in `mod.rs`.
//!
//! The steps that the search took are checked in the memo (2 and 4). The search never lets an actor
//! meet a message of another term, so a [`Trial`] does (1, 2, 3 and 5): every state of each actor
//! with every message that was ever sent to it, whatever their terms. The memo and the trials both
//! watch what is done with terms (6).

use foldhash::fast::RandomState;
use hashbrown::HashSet;
use indexmap::IndexSet;
use itertools::Itertools;
use raftcheck_system::{Input, Renaming, ServerId, System, Value};
use rayon::prelude::*;

use super::placement::{MAX_TERMS, STRIDE};
use super::trial::{HIGHER_IS_ENTERED, Ranked, Trial, terms_of};
use crate::control::Control;
use crate::intern::{Id, MemberId};
use crate::memo::{Local, Memo, Response, ranks};
use crate::reduce::audit::{Audit, Failure, simplest, since};

const TERM_IS_KEPT: &str = "no other step may change a server's term";
const SENT_IN_TERM: &str = "a message must carry its sender's term";

/// The number of orbits that are ranked at once.
const BATCH: usize = 1024;

/// The distinct ranked forms of some values, in the order in which they came.
type Forms<T> = IndexSet<Ranked<T>, RandomState>;

/// `value` with each term numbered by its rank times `stride`.
fn ranked<S: System, T: Value>(
    memo: &Memo<'_, S>,
    value: &T,
    stride: u16,
) -> Result<Ranked<T>, String> {
    let terms = terms_of(value);
    if terms.len() > MAX_TERMS {
        return Err(format!(
            "a server or message may hold at most {MAX_TERMS} distinct terms"
        ));
    }
    let numbers: Vec<u16> = ranks(&terms)
        .into_iter()
        .map(|rank| rank * stride)
        .collect();
    Ok(Ranked {
        value: memo.renumbered(value, &numbers),
        terms: terms.len() - 1,
    })
}

pub struct RoundsAudit<S: System> {
    /// The number of remembered steps that have been read.
    steps: Id,
    /// The number of orbits of local states that have been read.
    locals: Id,
    /// The sender, recipient and channel of each send that has been read.
    sends: HashSet<(ServerId, ServerId, Id)>,
    /// One local state for each ranked form. The forms themselves would take much memory between
    /// audits.
    states: Vec<MemberId>,
    /// The ranked form of each message, after its sender and recipient.
    messages: Forms<((ServerId, ServerId), S::Msg)>,
}

impl<S: System> Default for RoundsAudit<S> {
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

impl<S: System> Audit<S> for RoundsAudit<S> {
    fn run(&mut self, memo: &Memo<'_, S>, control: &Control) -> Result<(), Failure> {
        let steps = since(&mut self.steps, memo.steps.len());
        let unread = steps
            .clone()
            .into_par_iter()
            .filter(|_| !control.is_stopped());
        simplest(unread.filter_map(|place| check_step(memo, place).err()))?;

        let old_states = self.states.len();
        let old_messages = self.messages.len();
        let states = self.ranked_states(memo, control)?;
        for message in self.sent_by(memo, steps) {
            self.messages.insert(ranked(memo, &message, 1)?);
        }
        if let Some(reason) = memo.term_misuse.get() {
            return Err(reason.clone().into());
        }
        let (old, new) = states.as_slice().split_at(old_states);
        let messages = self.messages.iter().collect_vec();
        simplest(
            Trial::all(memo, new, control)
                .into_par_iter()
                .filter_map(|trial| trial.on_its_own().err()),
        )?;
        for (states, messages) in [(new, &messages[..]), (old, &messages[old_messages..])] {
            let trials = if messages.is_empty() {
                Vec::new()
            } else {
                Trial::all(memo, states, control)
            };
            let pairs = trials
                .par_iter()
                .flat_map(|trial| messages.par_iter().map(move |message| (trial, message)));
            let pairs = pairs.filter(|_| !control.is_stopped());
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
}

impl<S: System> RoundsAudit<S> {
    /// The ranked forms of all local states, those of earlier audits first.
    fn ranked_states(
        &mut self,
        memo: &Memo<'_, S>,
        control: &Control,
    ) -> Result<Forms<Local<S::State>>, String> {
        let form = |name| ranked(memo, &*memo.locals.value(name), STRIDE);
        let old: Vec<_> = self
            .states
            .par_iter()
            .copied()
            .map(form)
            .collect::<Result<_, _>>()?;
        let mut forms = Forms::from_iter(old);
        let unread = since(&mut self.locals, memo.locals.orbits()).collect_vec();
        for orbits in unread.chunks(BATCH).take_while(|_| !control.is_stopped()) {
            let names = orbits
                .par_iter()
                .flat_map_iter(|&orbit| memo.locals.members(orbit));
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
        memo: &Memo<'_, S>,
        steps: std::ops::Range<Id>,
    ) -> IndexSet<((ServerId, ServerId), S::Msg), RandomState> {
        let mut sent: IndexSet<_, _> = memo.first_messages().collect();
        for place in steps {
            let ((orbit, _), Response::Acted(act)) = memo.steps.entry(place) else {
                continue;
            };
            for &(to, channel) in &act.sends {
                let from = memo.locals.representative(orbit).id;
                let to = ServerId(to);
                if self.sends.insert((from, to, channel)) {
                    let messages = memo.channels.messages(channel).iter();
                    sent.extend(
                        messages.map(|&message| ((from, to), memo.messages.get(message).clone())),
                    );
                }
            }
        }
        let mut next = 0;
        while let Some(message) = sent.get_index(next).cloned() {
            let swaps = memo.setup.group.swaps.iter();
            sent.extend(swaps.map(|swap| Renaming::servers(&swap.names).of(&message)));
            next += 1;
        }
        sent
    }
}

/// Checks that a remembered step ends in the term that it belongs to, and sends only in that term.
fn check_step<S: System>(memo: &Memo<'_, S>, place: Id) -> Result<(), String> {
    let ((orbit, given), Response::Acted(act)) = memo.steps.entry(place) else {
        return Ok(());
    };
    let Local { id, state } = memo.locals.representative(orbit);
    let input = memo.inputs.get(given);
    let system = memo.system;
    let before = memo.system.term(state);
    let after = system.term(
        &memo
            .locals
            .representative(act.next.map_or(orbit, |next| next.orbit))
            .state,
    );
    let is_plain_timer = |name| {
        let local = memo.locals.value(name);
        let by = memo.locals.permutation(name);
        let timers = system.timers(local.id, &local.state).into_iter();
        timers
            .map(Input::Timer)
            .contains(memo.inputs.get(memo.inputs.renamed(given, &by)))
    };
    let fail = |condition| {
        Err(format!(
            "{condition}, but {} ends in term {after}",
            memo.describe_step(*id, state, input)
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
        Input::Timer(_) if after != before && memo.locals.members(orbit).any(is_plain_timer) => {
            return fail(TERM_IS_KEPT);
        }
        _ => {}
    }
    let mut sent = act
        .sends
        .iter()
        .flat_map(|&(_, channel)| memo.channels.messages(channel));
    match sent.find(|&&message| system.message_term(memo.messages.get(message)) != after) {
        Some(&message) => fail(SENT_IN_TERM)
            .map_err(|reason| format!("{reason} and sends {:?}", memo.messages.get(message))),
        None => Ok(()),
    }
}
