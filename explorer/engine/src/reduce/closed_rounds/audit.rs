//! The audit of communication-closed rounds. The numbers are those of the conditions in `mod.rs`.
//!
//! The steps that the search took are checked in the memo (1, 3 and 4). The search never lets an actor meet a
//! message of another term unless it is offered, so a [`Trial`] does (1, 2, 3 and 5): every state of each
//! actor with every message that was ever sent to it, whatever their terms. The memo and the trials both
//! watch what is done with terms (6).

use foldhash::fast::RandomState;
use hashbrown::HashSet;
use indexmap::IndexSet;
use itertools::Itertools;
use parking_lot::Mutex;
use raftcheck_system::{Input, ServerId, System, Value};
use rayon::prelude::*;

use super::placement::{MAX_TERMS, STRIDE};
use super::trial::{Ranked, Trial};
use crate::control::Control;
use crate::intern::{Id, MemberId};
use crate::memo::{Local, Memo, Response, Shape, Shapes, ranks, terms_of};
use crate::reduce::audit::{Audit, Failure, simplest, since};

pub const TERM_IS_KEPT: &str = "no other step may change a server's term";
const DISK_IS_KEPT: &str = "a term that has reached the disk must stay there";
const UNSEEN_UNTIL_ON_DISK: &str =
    "a server must not be heard from in a term that a crash can lose";

const WATCHED_NETWORK: &str =
    "on a network that repeats nothing, no message may cross terms and no write may wait";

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
    messages: IndexSet<Shape<S::Msg>, RandomState>,
}

impl<S: System> Default for RoundsAudit<S> {
    fn default() -> Self {
        Self {
            steps: 0,
            locals: 0,
            sends: HashSet::new(),
            states: Vec::new(),
            messages: IndexSet::default(),
        }
    }
}

impl<S: System> Audit<S> for RoundsAudit<S> {
    /// A lesson comes before a failure, since it may be the cure.
    fn run(&mut self, memo: &Memo<'_, S>, control: &Control) -> Result<(), Failure> {
        let steps = since(&mut self.steps, memo.steps.len());
        let unread = steps
            .clone()
            .into_par_iter()
            .filter(|_| !control.is_stopped());
        let strays = Mutex::default();
        let of_steps = simplest(unread.filter_map(|place| check_step(memo, place, &strays).err()));

        let old_states = self.states.len();
        let old_messages = self.messages.len();
        let states = self.ranked_states(memo, control)?;
        let sent = self.sent_by(memo, steps)?;
        self.messages.extend(sent);
        if let Some(reason) = memo.term_misuse.get() {
            return of_steps.and(Err(reason.clone())).map_err(Failure::Unfit);
        }
        let (old, new) = states.as_slice().split_at(old_states);
        let messages = self.messages.iter().collect_vec();
        let has_learnt = || !memo.lessons.lock().is_empty() && !control.is_stopped();
        let mut trials = [
            (new, &messages[..], true),
            (old, &messages[old_messages..], false),
        ]
        .map(|(states, messages, are_new)| {
            let trials = match messages.is_empty() && !are_new {
                true => Vec::new(),
                false => Trial::all(memo, states, control),
            };
            (trials, messages, are_new)
        });
        // The closed forms show most lessons, and a lesson makes the rest of the audit a waste.
        for (trials, messages, _) in &trials {
            let closed_forms = trials.par_iter().filter_map(Trial::of_closed_form);
            closed_forms.for_each(|trial| drop(trial.breaches(messages, false)));
        }
        let mut of_trials = Ok(());
        for (trials, messages, are_new) in trials.iter_mut().take_while(|_| !has_learnt()) {
            let breaches = trials
                .par_drain(..)
                .flat_map_iter(|trial| trial.breaches(messages, *are_new));
            of_trials = of_trials.and(simplest(breaches));
        }
        // A message that was not yet known to cross terms can take a server out of the open term, and what that
        // server then sends only seems to stray.
        if !has_learnt() {
            memo.lessons.lock().ambient = strays.into_inner();
        }
        let has_queue =
            || (states.iter()).any(|local| memo.system.next_write(&local.value.state).is_some());
        if memo.system.watches_network() && (has_learnt() || has_queue()) {
            return Err(Failure::Unfit(WATCHED_NETWORK.to_owned()));
        }
        if has_learnt() {
            return Err(Failure::Learnt);
        }
        of_steps.and(of_trials).map_err(Failure::Unfit)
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
            // The messages come under every name, so a test can do with one member of each orbit.
            let most = match memo.system.hides_comparisons() {
                true => 1,
                false => usize::MAX,
            };
            let names = orbits
                .par_iter()
                .flat_map_iter(|&orbit| memo.locals.members(orbit).take(most));
            let named = names.map(|name| Ok((name, form(name)?)));
            let unseen =
                named.filter(|named| !named.as_ref().is_ok_and(|(_, form)| forms.contains(form)));
            for (name, form) in unseen.collect::<Result<Vec<_>, String>>()? {
                self.states.extend(forms.insert(form).then_some(name));
            }
        }
        Ok(forms)
    }

    /// Under every name: the first messages, the ambient ones, and what these remembered `steps` send that no
    /// earlier step did.
    fn sent_by(
        &mut self,
        memo: &Memo<'_, S>,
        steps: std::ops::Range<Id>,
    ) -> Result<IndexSet<Shape<S::Msg>, RandomState>, String> {
        let mut sent = memo.first_messages().collect_vec();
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
        let shape =
            |((from, to), message)| Ok(Shape::of(from, to, &ranked(memo, &message, 1)?.value));
        let shapes: Vec<_> = sent.into_iter().map(shape).collect::<Result<_, String>>()?;
        Ok(memo.under_every_name(
            shapes
                .into_iter()
                .chain(memo.crossing.ambient.iter().cloned()),
        ))
    }
}

/// Checks that a remembered step ends in the term that it belongs to, and sends only in that term. A message
/// that carries another term is added to the `strays`.
fn check_step<S: System>(
    memo: &Memo<'_, S>,
    place: Id,
    strays: &Mutex<Shapes<S::Msg>>,
) -> Result<(), String> {
    let ((orbit, given), Response::Acted(act)) = memo.steps.entry(place) else {
        return Ok(());
    };
    let system = memo.system;
    let Local { id, state } = memo.locals.representative(orbit);
    let next = &memo
        .locals
        .representative(act.next.map_or(orbit, |next| next.orbit))
        .state;
    let input = memo.inputs.get(given);
    let [before, after] = [state, next].map(|state| system.term(state));
    let [was_on_disk, on_disk] = [state, next].map(|state| system.term_on_disk(state));
    let is_plain_timer = |name| {
        let local = memo.locals.value(name);
        let by = memo.locals.permutation(name);
        let timers = system.timers(local.id, &local.state).into_iter();
        timers
            .map(Input::Timer)
            .contains(memo.inputs.get(memo.inputs.renamed(given, &by)))
    };
    let fail = |condition, behaviour: String| {
        let step = memo.describe_step(*id, state, input);
        Err(format!("{condition}, but {step} {behaviour}"))
    };
    let ends = || format!("ends in term {after}");
    if on_disk < was_on_disk || after < on_disk {
        return fail(DISK_IS_KEPT, ends());
    }
    let may_change_term = match input {
        _ if after == before => true,
        // A trial judges these.
        Input::Deliver { from, message } => {
            system.message_term(message) != before || memo.is_ambient(*from, *id, message)
        }
        Input::Timer(_) if after < before => after == on_disk,
        Input::Timer(_) => !memo.locals.members(orbit).any(is_plain_timer),
    };
    if !may_change_term {
        // A message that makes a server stand, as a pre-vote does, crosses terms. Once that is known, a trial judges it.
        if let Input::Deliver { from, message } = input
            && after > before
        {
            strays.lock().insert(Shape::of(*from, *id, message));
        }
        return fail(TERM_IS_KEPT, ends());
    }
    // After a script, several terms are open, and a queue may hold the messages of an earlier one.
    let may_release = memo.setup.first_terms > 0 && system.next_write(state).is_some();
    let mut checked = Ok(());
    for &(to, channel) in &act.sends {
        for &message in memo.channels.messages(channel) {
            let message = memo.messages.get(message);
            let term = system.message_term(message);
            if term == after && on_disk < after {
                let sent = Input::Deliver {
                    from: *id,
                    message: message.clone(),
                };
                let words = format!("sends {}", system.describe_input(&sent));
                checked = fail(UNSEEN_UNTIL_ON_DISK, words);
            } else if term != after && !(may_release && (was_on_disk..=on_disk).contains(&term)) {
                let shape = Shape::of(*id, ServerId(to), message);
                strays.lock().insert(shape);
            }
        }
    }
    checked
}

/// Checks a step into the state `local` that has changed what later terms see of the monitor. A crash must not be
/// able to lose that step's term, since the search would then do without the step.
pub fn check_lasting_step<S: System>(memo: &Memo<'_, S>, local: Id) {
    let local = memo.representative_of(local);
    if memo.system.term_on_disk(&local.state) < memo.system.term(&local.state) {
        memo.term_misuse.get_or_init(|| {
            format!(
                "{UNSEEN_UNTIL_ON_DISK}, but the properties remember a step that one takes there"
            )
        });
    }
}
