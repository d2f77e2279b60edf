//! Trying states against messages and timeouts of other terms, with the terms in every order.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::hash::BuildHasher;
use std::rc::Rc;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use indexmap::map::raw_entry_v1::{RawEntryApiV1, RawEntryMut};
use indexmap::set::Slice;
use itertools::Itertools;
use raftcheck_system::numbering::{self, TermUsage};
use raftcheck_system::{Effect, Input, InputOf, Renaming, Sent, ServerId, Step, System, handle};
use stateright::actor::Actor;

use super::audit::TERM_IS_KEPT;
use super::entry::{Entry, only_open};
use super::placement::{Region, STRIDE, above, below};
use super::queue::{Flushing, OldTerm};
use crate::control::Control;
use crate::intern::digest;
use crate::memo::{EffectOf, Local, Memo, ONLY_COMPARED, OpenTerms, Shape, ranks, terms_of};
use crate::reduce::audit::PREFETCHED;

const KNOWN_TERMS_DO: &str =
    "a message from another term must do no more than it could with the terms that a server knows";
const CLOSED_IS_ENOUGH: &str = "a step into a higher term must not depend on what closing forgets";
const OLD_TERM_CAN_END: &str =
    "a server must be able to finish or lose its writes before it enters a higher term";
const CLOSED_FORM: &str = "closing must neither raise a term nor change what the invariant reads";

/// The most states in one trial, so that threads can share those of one closed form.
const MAX_STATES: usize = 128;

/// A value whose terms are renumbered by rank.
#[derive(PartialEq, Eq, Hash, Clone)]
pub struct Ranked<T> {
    pub value: T,
    /// The number of distinct nonzero terms in the value.
    pub terms: usize,
}

/// Ranked states of one actor that have the same terms and the same closed form, so that the closed
/// form's steps are taken once for all of them.
pub struct Trial<'a, S: System> {
    memo: &'a Memo<'a, S>,
    control: &'a Control,
    id: ServerId,
    terms: usize,
    /// The rank of the actor's current term.
    own: usize,
    closed: S::State,
    states: Vec<&'a S::State>,
}

/// A state on trial, and what has been worked out about it so far.
struct Subject<'a, S: System> {
    state: &'a S::State,
    old_term: OnceCell<OldTerm<S>>,
    /// The effects of the steps that the search offers it within its term.
    offered: OnceCell<Vec<EffectOf<S>>>,
}

/// A trial that is under way.
struct Hearing<'a, S: System> {
    trial: &'a Trial<'a, S>,
    subjects: Vec<Subject<'a, S>>,
    /// For each term, the closed form's ways into it that need none of its messages.
    unaided: RefCell<HashMap<u16, Rc<[Entry<S>]>>>,
}

/// A broken condition, the state and input that break it, and what the server does.
struct Breach<'a, S: System> {
    condition: &'static str,
    state: &'a S::State,
    input: InputOf<S>,
    behaviour: &'static str,
}

/// The steps that follow an input into a higher term until that is on disk, by the input's effect. Many states
/// give the same effect.
type Flushings<S> =
    IndexMap<(<S as Actor>::State, Sent<<S as Actor>::Msg>), Option<Flushing<S>>, RandomState>;

impl<'a, S: System> Trial<'a, S> {
    pub fn all(
        memo: &'a Memo<'a, S>,
        states: &'a Slice<Ranked<Local<S::State>>>,
        control: &'a Control,
    ) -> Vec<Self> {
        let mut groups: HashMap<_, Vec<_>, RandomState> = HashMap::default();
        for Ranked {
            value: Local { id, state },
            terms,
        } in states.iter().take_while(|_| !control.is_stopped())
        {
            let own = usize::from(memo.number_of_term(state) / STRIDE);
            groups
                .entry((*id, *terms, own, memo.system.close(state)))
                .or_default()
                .push(state);
        }
        let mut trials = Vec::new();
        for ((id, terms, own, closed), mut states) in groups {
            // Sort, so that the same breach is met first on every run.
            states.sort_by_cached_key(|&state| (*state != closed, digest(state)));
            trials.extend(states.chunks(MAX_STATES).map(|states| Self {
                memo,
                control,
                id,
                terms,
                own,
                closed: closed.clone(),
                states: states.to_vec(),
            }));
        }
        trials
    }

    /// The trial of the closed form alone, if that is among the states.
    pub fn of_closed_form(&self) -> Option<Self> {
        (*self.states[0] == self.closed).then(|| Self {
            closed: self.closed.clone(),
            states: vec![self.states[0]],
            ..*self
        })
    }

    /// Tries those of the `messages` that are for this actor, and, if the states `are_new`, their closed form and
    /// their timeouts. Gives the breaches in words, and leaves its lessons in the memo.
    pub fn breaches(&self, messages: &[&Shape<S::Msg>], are_new: bool) -> Vec<String> {
        let hearing = self.hearing(&self.states);
        let usage = &mut TermUsage::default();
        let mut results = Vec::new();
        if are_new {
            results.push(hearing.closed_form().and_then(|()| hearing.timeouts(usage)));
        }
        let own = messages.iter().copied().filter(|shape| shape.to == self.id);
        match self.memo.system.hides_comparisons() {
            false => results.extend(own.map(|shape| hearing.message(shape, usage))),
            true => results.push(self.sample(own, usage)),
        }
        results.into_iter().filter_map(Result::err).collect()
    }

    fn hearing(&'a self, states: &[&'a S::State]) -> Hearing<'a, S> {
        let subject = |&state| Subject {
            state,
            old_term: OnceCell::new(),
            offered: OnceCell::new(),
        };
        Hearing {
            trial: self,
            subjects: states.iter().map(subject).collect(),
            unaided: RefCell::default(),
        }
    }

    /// The rank of a message's own term among those that it holds.
    fn rank_of(&self, shape: &Shape<S::Msg>) -> usize {
        numbering::number(self.memo.system.message_term(&shape.message)).into()
    }

    /// The placements of a message that the search leaves out, in regions. Each comes with whether the search
    /// delivers the message there only if it is offered.
    fn regions(&self, shape: &Shape<S::Msg>) -> Vec<(Region, bool)> {
        let all = Region::all(shape.terms, self.terms);
        match (self.rank_of(shape), self.own) {
            _ if self.memo.crossing.ambient.contains(shape) => vec![(all, true)],
            (0, 0) => vec![],
            (0, _) => vec![(all, true)],
            (_, 0) => vec![(all, false)],
            (rank, own) => vec![
                (all.with(rank, below(own)), true),
                (all.with(rank, above(own)), false),
            ],
        }
    }

    /// For a system that hides its comparisons, so that no placement stands for another. A closed form gets every
    /// placement, and so does an ambient message. Any other state gets one from each region, which its digest picks.
    fn sample<'m>(
        &self,
        shapes: impl Iterator<Item = &'m Shape<S::Msg>>,
        usage: &mut TermUsage,
    ) -> Result<(), String> {
        let memo = self.memo;
        let regions = shapes.flat_map(|shape| {
            let each = move |(region, is_unsent): (Region, bool)| {
                (shape, region.each(self.terms), is_unsent)
            };
            self.regions(shape).into_iter().map(each)
        });
        let regions = regions.filter(|(_, all, _)| !all.is_empty()).collect_vec();
        for &state in &self.states {
            let salt = digest(state);
            let cases = regions.iter().flat_map(|&(shape, ref all, is_unsent)| {
                let picked = match *state == self.closed || memo.crossing.ambient.contains(shape) {
                    true => &all[..],
                    false => &all[digest(&(salt, shape)) as usize % all.len()..][..1],
                };
                picked
                    .iter()
                    .map(move |numbers| (shape, numbers, is_unsent))
            });
            let hearing = self.hearing(&[state]);
            // Those that leave the state as it is come first, since they can be asked without restoring it.
            let (unsent, higher): (Vec<_>, Vec<_>) = cases.partition(|&(.., is_unsent)| is_unsent);
            for cases in unsent.chunks(PREFETCHED).chain(higher.chunks(PREFETCHED)) {
                if self.control.is_stopped() {
                    return Ok(());
                }
                let inputs = cases
                    .iter()
                    .map(|(shape, numbers, _)| shape.delivery(numbers));
                (memo.system).prefetch(state, &mut inputs.collect_vec().iter(), !cases[0].2);
                for &(shape, numbers, is_unsent) in cases {
                    hearing.placed(shape, numbers, is_unsent, usage)?;
                }
            }
        }
        Ok(())
    }
}

impl<'a, S: System> Hearing<'a, S> {
    /// The subjects, for as long as the search is not stopped.
    fn subjects(&self) -> impl Iterator<Item = &Subject<'a, S>> {
        (self.subjects.iter()).take_while(|_| !self.trial.control.is_stopped())
    }

    fn old_term<'s>(&self, subject: &'s Subject<'a, S>) -> &'s OldTerm<S> {
        let Trial { memo, id, .. } = *self.trial;
        let work_out = || numbering::unwatched(|| OldTerm::of(memo, id, subject.state));
        subject.old_term.get_or_init(work_out)
    }

    /// Checks that the closed form holds no higher term, and that each aspect of the facts can outlive the term.
    fn closed_form(&self) -> Result<(), String> {
        let Trial {
            memo, ref closed, ..
        } = *self.trial;
        let system = memo.system;
        let highest = terms_of(closed).pop().unwrap_or(0);
        let kept = system.aspects(closed);
        let closes_well = |subject: &&Subject<'a, S>| {
            let outlives = |(place, aspect): (usize, S::Facts)| {
                let keeps = |end| system.aspects(&system.close(end))[place] == aspect;
                kept[place] == aspect
                    || system.next_write(subject.state).is_some()
                        && self.old_term(subject).ends().any(keeps)
            };
            highest <= memo.number_of_term(subject.state)
                && system
                    .aspects(subject.state)
                    .into_iter()
                    .enumerate()
                    .all(outlives)
        };
        match self.subjects().find(|subject| !closes_well(subject)) {
            None => Ok(()),
            Some(&Subject { state, .. }) => {
                let state = Renaming::terms(&ranks(&terms_of(state))).of(state);
                let words = system.describe_state(self.trial.id, &state);
                Err(match system.next_write(&state) {
                    None => format!("{CLOSED_FORM}, but it does for {words}"),
                    Some(_) => format!(
                        "{CLOSED_FORM}, but it does for {words}, unless a crash may lose its writes"
                    ),
                })
            }
        }
    }

    /// Checks each timeout that enters a higher term. The search takes the others as they are.
    fn timeouts(&self, usage: &mut TermUsage) -> Result<(), String> {
        let Trial { memo, id, .. } = *self.trial;
        let higher = Region::all(1, self.trial.terms).with(1, above(self.trial.own));
        higher.cover(usage, &mut |numbers, usage| {
            let new = numbering::term(numbers[1]);
            self.watched(usage, || {
                for subject in self.subjects() {
                    let timers = memo.system.term_timers(id, subject.state, new);
                    for input in timers.into_iter().map(Input::Timer) {
                        let breach = |(condition, behaviour)| Breach {
                            condition,
                            state: subject.state,
                            input: input.clone(),
                            behaviour,
                        };
                        let effect = memo.effect(id, subject.state, &input);
                        let Effect::Acted { state, .. } = &effect else {
                            continue;
                        };
                        if memo.system.term(state) == new {
                            let entries = self.unaided(numbers[1]);
                            let flushings = &mut Flushings::<S>::default();
                            self.enters(subject, effect, &entries, flushings)
                                .map_err(breach)?;
                        } else if memo.system.term(state) != memo.system.term(subject.state) {
                            return Err(breach((TERM_IS_KEPT, "ends in another term")));
                        }
                    }
                }
                Ok(())
            })
        })
    }

    /// Checks a message from each lower and each higher term, and from the actor's own if it is ambient.
    fn message(&self, shape: &Shape<S::Msg>, usage: &mut TermUsage) -> Result<(), String> {
        let mut regions = self.trial.regions(shape).into_iter();
        regions.try_for_each(|(region, is_unsent)| {
            region.cover(usage, &mut |numbers, usage| {
                self.placed(shape, numbers, is_unsent, usage)
            })
        })
    }

    /// Checks a message with its terms at these `numbers`.
    fn placed(
        &self,
        shape: &Shape<S::Msg>,
        numbers: &[u16],
        is_unsent: bool,
        usage: &mut TermUsage,
    ) -> Result<(), String> {
        let input = shape.delivery(numbers);
        let term = numbers[self.trial.rank_of(shape)];
        self.watched(usage, || match is_unsent {
            true => self.unsent(shape, &input),
            false => self.of_higher_term(shape, &input, term),
        })
    }

    /// Checks that each subject ignores an `input` of the higher `term`, or else enters that term as its closed
    /// form does. If one acts on it in any other way, the message crosses terms.
    fn of_higher_term(
        &self,
        shape: &Shape<S::Msg>,
        input: &InputOf<S>,
        term: u16,
    ) -> Result<(), Breach<'a, S>> {
        let Trial { memo, id, .. } = *self.trial;
        let term = numbering::unwatched(|| numbering::term(term));
        let entry = [Entry::new(
            memo,
            id,
            memo.effect(id, &self.trial.closed, input),
        )];
        let flushings = &mut Flushings::<S>::default();
        for subject in self.subjects() {
            match handle(memo.system, id, subject.state, input.clone()) {
                Effect::Idle => {}
                Effect::Acted { state, .. } if memo.system.term(&state) != term => {
                    numbering::unwatched(|| memo.lessons.lock().ambient.insert(shape.clone()));
                    break;
                }
                effect => {
                    let effect = memo.without_ambient(id, subject.state, effect);
                    let entered = self.enters(subject, effect, &entry, flushings);
                    entered.map_err(|(condition, behaviour)| Breach {
                        condition,
                        state: subject.state,
                        input: input.clone(),
                        behaviour,
                    })?;
                }
            }
        }
        Ok(())
    }

    /// Checks that the search offers each subject a step that does what the `input` does, which the network
    /// does not hold. A reply becomes ambient instead.
    fn unsent(&self, shape: &Shape<S::Msg>, input: &InputOf<S>) -> Result<(), Breach<'a, S>> {
        let Trial { memo, id, .. } = *self.trial;
        let flushings = &mut Flushings::<S>::default();
        let is_offered = numbering::unwatched(|| memo.crossing.offered.contains(shape));
        for subject in self.subjects() {
            let effect = memo.effect(id, subject.state, input);
            let mirrored = match &effect {
                Effect::Idle => continue,
                Effect::Acted { state, sent }
                    if state == subject.state
                        && !self.is_of_own_term(state, input)
                        && self.learns_replies(state, input, sent) =>
                {
                    continue;
                }
                Effect::Acted { state, .. }
                    if memo.system.term(state) > memo.system.term(subject.state) =>
                {
                    let entries = self.unaided(memo.number_of_term(state));
                    self.enters(subject, effect, &entries, flushings)
                }
                _ if self.is_offered(subject, &effect) => Ok(()),
                _ => Err((KNOWN_TERMS_DO, "does more")),
            };
            match mirrored {
                Ok(()) => {}
                Err((condition, behaviour)) if is_offered => {
                    return Err(Breach {
                        condition,
                        state: subject.state,
                        input: input.clone(),
                        behaviour,
                    });
                }
                Err(_) => {
                    numbering::unwatched(|| memo.lessons.lock().offered.insert(shape.clone()));
                }
            }
        }
        Ok(())
    }

    /// Whether the `input` holds no term but that of the `state`. What it makes the server send then belongs to that
    /// term, as an append that follows a heartbeat's reply does, and making that ambient would let anyone forge it.
    fn is_of_own_term(&self, state: &S::State, input: &InputOf<S>) -> bool {
        let own = self.trial.memo.system.term(state);
        let held = numbering::unwatched(|| terms_of(input)).into_iter();
        let mut held = held.filter(|&number| number != 0).peekable();
        held.peek().is_some()
            && held.all(|number| numbering::unwatched(|| numbering::term(number)) == own)
    }

    /// Makes ambient what a step that leaves `state` as it is has `sent`, unless the monitor hears of the step.
    fn learns_replies(&self, state: &S::State, input: &InputOf<S>, sent: &Sent<S::Msg>) -> bool {
        let Trial { memo, id, .. } = *self.trial;
        let step = Step {
            actor: id,
            input,
            before: state,
            after: state,
            sent,
        };
        let report = numbering::unwatched(|| memo.system.report(&step));
        if report.event.is_some() || sent.iter().any(|(_, reply)| memo.system.is_output(reply)) {
            return false;
        }
        let shapes = sent.iter().map(|(to, reply)| Shape::of(id, *to, reply));
        let shapes = shapes.collect_vec();
        let mut lessons = memo.lessons.lock();
        lessons.coverage |= report.coverage;
        numbering::unwatched(|| lessons.ambient.extend(shapes));
        true
    }

    /// Whether the search offers the `subject` a step with this `effect` within its term.
    fn is_offered(&self, subject: &Subject<'a, S>, effect: &EffectOf<S>) -> bool {
        let Trial { memo, id, .. } = *self.trial;
        let list = || {
            let own = memo.number_of_term(subject.state);
            // The only higher term that a state in the search can hold is the next.
            let held = terms_of(subject.state).into_iter().find(|&term| term > own);
            let open = only_open(own);
            let open = OpenTerms {
                next: held.unwrap_or(open.next),
                ..open
            };
            let steps = memo.steps_across(id, subject.state, open).into_iter();
            steps.map(|(_, effect)| effect).collect()
        };
        let offered = subject.offered.get_or_init(|| numbering::unwatched(list));
        let panics = |effect: &EffectOf<S>| matches!(effect, Effect::Panicked(_));
        offered.contains(effect) || panics(effect) && offered.iter().any(panics)
    }

    fn unaided(&self, term: u16) -> Rc<[Entry<S>]> {
        let Trial { memo, id, .. } = *self.trial;
        let list = || Entry::all_unaided(memo, id, &self.trial.closed, term).into();
        let mut known = self.unaided.borrow_mut();
        Rc::clone(
            known
                .entry(term)
                .or_insert_with(|| numbering::unwatched(list)),
        )
    }

    /// Checks that one of the closed form's `entries` stands for the `real` step of a subject into a higher term.
    /// Fails with a condition and what the subject does.
    fn enters(
        &self,
        subject: &Subject<'a, S>,
        real: EffectOf<S>,
        entries: &[Entry<S>],
        flushings: &mut Flushings<S>,
    ) -> Result<(), (&'static str, &'static str)> {
        let Trial { memo, id, .. } = *self.trial;
        if entries.iter().any(|entry| entry.is(&real)) {
            return Ok(());
        }
        let differs = Err((CLOSED_IS_ENOUGH, "does what its closed form would not"));
        let Effect::Acted { state, sent } = real else {
            return differs;
        };
        let key = (state, sent);
        let hash = numbering::unwatched(|| flushings.hasher().hash_one(&key));
        // Only the hash is hidden, since the terms of two effects that are taken for one must be seen compared.
        let (_, flushing) = match flushings
            .raw_entry_mut_v1()
            .from_hash(hash, |known| *known == key)
        {
            RawEntryMut::Occupied(known) => known.into_key_value_mut(),
            RawEntryMut::Vacant(place) => {
                let crashes = entries.iter().flat_map(|entry| &entry.crashes);
                let crashes = crashes.cloned().sorted().dedup().collect_vec();
                let flushing = Flushing::after(memo, id, (&key.0, &key.1), &crashes)
                    .filter(|real| entries.iter().any(|entry| entry.ends_like(real)));
                numbering::unwatched(|| place.insert_hashed_nocheck(hash, key, flushing))
            }
        };
        match flushing {
            None => differs,
            Some(Flushing { late, .. })
                if late.is_empty()
                    || numbering::unwatched(|| self.old_term(subject).covers(late)) =>
            {
                Ok(())
            }
            Some(_) => Err((OLD_TERM_CAN_END, "cannot")),
        }
    }

    /// Runs `judge`, leaves in `usage` what it compared, and puts a breach in words.
    fn watched(
        &self,
        usage: &mut TermUsage,
        judge: impl FnOnce() -> Result<(), Breach<'a, S>>,
    ) -> Result<(), String> {
        let Trial {
            memo, id, control, ..
        } = *self.trial;
        // After a stop nothing is compared, so no placement is left to try.
        let judge = || {
            if control.is_stopped() {
                Ok(())
            } else {
                judge()
            }
        };
        match numbering::watch(usage, judge) {
            Ok(()) if usage.revealed.is_empty() => Ok(()),
            Ok(()) => Err(format!(
                "{ONLY_COMPARED}, but {} uses a term's number when it meets another term",
                memo.system.name_of(id)
            )),
            Err(breach) => {
                let numbers = ranks(&terms_of(&(breach.state, &breach.input)));
                let small = Renaming::terms(&numbers);
                let step =
                    memo.describe_step(id, &small.of(breach.state), &small.of(&breach.input));
                let difference = self.difference(&breach, small).unwrap_or_default();
                Err(format!(
                    "{}, but {step} {}{difference}",
                    breach.condition, breach.behaviour
                ))
            }
        }
    }

    /// What a `breach` leaves in its server that the same input does not leave in the closed form.
    fn difference(&self, breach: &Breach<'a, S>, small: Renaming<'_>) -> Option<String> {
        let Trial { memo, id, .. } = *self.trial;
        let after = |state| match memo.effect(id, &small.of(state), &small.of(&breach.input)) {
            Effect::Acted { state, .. } if breach.condition == CLOSED_IS_ENOUGH => Some(state),
            _ => None,
        };
        let [real, closed] = [after(breach.state)?, after(&self.trial.closed)?];
        let words = memo.system.describe_difference(&real, &closed)?;
        (memo.system.term(&real) == memo.system.term(&closed)).then(|| format!(": {words}"))
    }
}
