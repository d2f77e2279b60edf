//! Finding the steps of a lazy actor that are inside its local closure, and those that lead out.

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use xxhash_rust::xxh3::xxh3_128;

use super::walks::{Edge, MessageSet, WalkGraph};
use crate::cache::{Cache, Ids, LocalStep};
use crate::intern::Id;
use crate::memo::{EMPTY, Observed};
use crate::state::{Fingerprint, Weight};

/// An actor that can reach more states than this is not treated as lazy.
const MAX_LOCALS: usize = 1024;

/// All that a local closure depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Situation<const N: usize> {
    pub local: Id,
    pub inbox: Ids<N>,
    pub monitor: Id,
    pub open: u32,
    /// Whether the inputs of each walk are wanted.
    pub is_labelled: bool,
}

/// A step between the states at two places in [`Survey::locals`].
pub struct SurveyedStep {
    pub from: usize,
    to: usize,
    pub step: LocalStep,
}

/// The states and steps of one local closure. Each list is in an order that ignores ids.
#[derive(Default)]
pub struct Survey {
    /// The local states of the closure, the actor's own first.
    pub locals: IndexSet<Id, RandomState>,
    /// The steps inside the closure. Of those with one effect, only the first is listed.
    pub inside: Vec<SurveyedStep>,
    /// The steps that are not quiet, or that leave the actor no longer lazy.
    pub exits: Vec<SurveyedStep>,
    /// The events of the steps inside the closure.
    pub events: Vec<Id>,
    /// A buffer for the steps of one local state.
    steps: Vec<(u128, u128, LocalStep)>,
    /// A buffer for what goes into the digest of the survey.
    digest: Vec<u128>,
}

impl Survey {
    /// Surveys a `situation` afresh, and gives a digest of all that it found, or `None` if there
    /// were too many states.
    pub fn take<const N: usize>(
        &mut self,
        situation: &Situation<N>,
        cache: &mut Cache<'_, N>,
    ) -> Option<u128> {
        let Self {
            locals,
            inside,
            exits,
            events,
            steps,
            digest,
        } = self;
        locals.clear();
        locals.insert(situation.local);
        inside.clear();
        exits.clear();
        events.clear();
        digest.clear();
        let mut from = 0;
        while let Some(&local) = locals.get_index(from) {
            if locals.len() > MAX_LOCALS {
                return None;
            }
            situation.list_steps(local, cache, steps);
            // A state with more messages in its queue can do all that this one can.
            if let Some(&holding) = steps
                .iter()
                .find(|(.., step)| step.only_sends && step.next != local)
            {
                steps.clear();
                steps.push(holding);
            }
            let mut last = None;
            // The digest is inverted, so that it differs from that of a step that leads here and
            // sends nothing.
            digest.push(!cache.local(local).digest);
            for (effect, input, step) in steps.drain(..) {
                let is_quiet = match step.event() {
                    _ if step.panics => false,
                    None => true,
                    Some(event) => match cache.observe(situation.monitor, event) {
                        Observed::Vetoed => continue,
                        judgement => judgement == Observed::Allowed(situation.monitor),
                    },
                };
                if !(is_quiet && cache.is_lazy(step.next)) {
                    exits.push(SurveyedStep {
                        from,
                        to: from,
                        step,
                    });
                    digest.push(!input);
                    continue;
                }
                cache.steps.note_taken(&step);
                events.extend(step.event());
                if last.replace(effect) != Some(effect) {
                    let (to, _) = locals.insert_full(step.next);
                    inside.push(SurveyedStep { from, to, step });
                    digest.push(if situation.is_labelled { input } else { effect });
                }
            }
            from += 1;
        }
        events.sort_unstable();
        events.dedup();
        digest.extend(
            events
                .iter()
                .chain([&situation.open])
                .map(|&id| u128::from(id)),
        );
        Some(xxh3_128(bytemuck::cast_slice(digest)))
    }

    /// The graph of the steps inside, and for each of its messages the recipient and the channel of
    /// that message alone. `None` if there are too many messages.
    pub fn graph<const N: usize>(
        &self,
        cache: &mut Cache<'_, N>,
    ) -> Option<(WalkGraph, Vec<(u8, Id)>)> {
        let mut edges = Vec::new();
        let mut messages = Vec::new();
        for &SurveyedStep { from, to, step } in &self.inside {
            let mut edge = Edge {
                from,
                to,
                messages: 0,
            };
            for send in step.sends() {
                let (recipient, channel) = cache.steps.send(send);
                for &message in cache.singletons(channel) {
                    let place = messages
                        .iter()
                        .position(|&known| known == (recipient, message))
                        .unwrap_or_else(|| {
                            messages.push((recipient, message));
                            messages.len() - 1
                        });
                    edge.messages |= MessageSet::checked_shl(1, place as u32)?;
                }
            }
            edges.push(edge);
        }
        Some((WalkGraph::new(self.locals.len(), edges), messages))
    }
}

impl<const N: usize> Situation<N> {
    /// Lists the steps of `local`, each after digests of its effect and of its input, and sorted by
    /// them.
    fn list_steps(
        &self,
        local: Id,
        cache: &mut Cache<'_, N>,
        steps: &mut Vec<(u128, u128, LocalStep)>,
    ) {
        let senders = (0..N).filter(|&sender| self.inbox.0[sender] != EMPTY);
        for sender in senders.map(Some).chain([None]) {
            let enabled = match sender {
                Some(sender) => cache.steps.deliveries(local, sender, self.inbox.0[sender]),
                None => cache.steps.timers(local, self.open),
            };
            for place in enabled.all() {
                let step = cache.steps.listed(place);
                steps.push((
                    effect_digest(cache, &step),
                    cache.input_digest(step.input),
                    step,
                ));
            }
        }
        steps.sort_unstable_by_key(|&(effect, input, _)| (effect, input));
    }
}

/// A digest of where a step leads and what it sends.
#[inline(always)]
fn effect_digest<const N: usize>(cache: &mut Cache<'_, N>, step: &LocalStep) -> u128 {
    let mut sum = Fingerprint::default();
    sum.add(Weight::LOCAL, cache.local(step.next).digest);
    for place in step.sends() {
        let (to, channel) = cache.steps.send(place);
        sum.add(Weight::channel(to.into(), 0), cache.channel(channel).digest);
    }
    u128::from(sum.high) << 64 | u128::from(sum.low)
}
