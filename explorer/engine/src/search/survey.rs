//! Finding the steps of a lazy actor that are inside its leeway, and those that lead out.

use xxhash_rust::xxh3::xxh3_128;

use super::cache::Cache;
use super::moves::{Move, NO_EVENT};
use super::table::Ids;
use super::walks::{Edge, Graph, Letters};
use crate::store::{EMPTY, Id, Ruling};

/// An actor that can reach more states than this is not treated as lazy.
const MAX_LOCALS: usize = 64;

/// All that a leeway depends on.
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
pub struct Found {
    pub from: usize,
    to: usize,
    pub step: Move,
}

/// Each list is in an order that ignores ids.
#[derive(Default)]
pub struct Survey {
    pub locals: Vec<Id>,
    /// Of steps that do the same, only one.
    pub inside: Vec<Found>,
    pub exits: Vec<Found>,
    /// Those of the steps inside.
    pub events: Vec<Id>,
    steps: Vec<(u128, u128, Move)>,
    gist: Vec<u128>,
}

impl Survey {
    /// Starts afresh, and gives a digest of all that it found, unless that was too much.
    pub fn take<const N: usize>(
        &mut self,
        situation: &Situation<N>,
        cache: &mut Cache<'_, N>,
    ) -> Option<u128> {
        let Self { locals, inside, exits, events, steps, gist } = self;
        locals.clear();
        locals.push(situation.local);
        inside.clear();
        exits.clear();
        events.clear();
        gist.clear();
        let mut from = 0;
        while let Some(&local) = locals.get(from) {
            if locals.len() > MAX_LOCALS {
                return None;
            }
            situation.list_steps(local, cache, steps);
            let mut last = None;
            // Inverted, so that it differs from a step that leads here and sends nothing.
            gist.push(!cache.local(local).digest);
            for (effect, input, step) in steps.drain(..) {
                let is_quiet = match step.event {
                    _ if step.panics => false,
                    NO_EVENT => true,
                    event => match cache.ruling(situation.monitor, event) {
                        Ruling::Vetoed => continue,
                        ruling => ruling == Ruling::Allowed(situation.monitor),
                    },
                };
                if !(is_quiet && cache.is_lazy(step.next)) {
                    exits.push(Found { from, to: from, step });
                    gist.push(!input);
                    continue;
                }
                cache.moves.note_taken(&step);
                events.extend(Some(step.event).filter(|&event| event != NO_EVENT));
                if last.replace(effect) != Some(effect) {
                    let to =
                        locals.iter().position(|&known| known == step.next).unwrap_or_else(|| {
                            locals.push(step.next);
                            locals.len() - 1
                        });
                    inside.push(Found { from, to, step });
                    gist.push(if situation.is_labelled { input } else { effect });
                }
            }
            from += 1;
        }
        events.sort_unstable();
        events.dedup();
        gist.extend(events.iter().chain([&situation.open]).map(|&id| u128::from(id)));
        Some(xxh3_128(bytemuck::cast_slice(gist)))
    }

    /// The steps inside, and each letter's recipient and channel. `None` if there are too many.
    pub fn graph<const N: usize>(
        &self,
        cache: &mut Cache<'_, N>,
    ) -> Option<(Graph, Vec<(u8, Id)>)> {
        let (mut edges, mut letters) = (Vec::new(), Vec::new());
        for &Found { from, to, step } in &self.inside {
            let mut edge = Edge { from, to, letters: 0 };
            for send in step.sends() {
                let (recipient, channel) = cache.moves.sends[send];
                for &letter in cache.letters(channel) {
                    let place = letters
                        .iter()
                        .position(|&known| known == (recipient, letter))
                        .unwrap_or_else(|| {
                            letters.push((recipient, letter));
                            letters.len() - 1
                        });
                    edge.letters |= Letters::checked_shl(1, place as u32)?;
                }
            }
            edges.push(edge);
        }
        Some((Graph::new(self.locals.len(), edges), letters))
    }
}

impl<const N: usize> Situation<N> {
    /// The steps of `local`, each after digests of what it does and of its input.
    fn list_steps(&self, local: Id, cache: &mut Cache<'_, N>, steps: &mut Vec<(u128, u128, Move)>) {
        let senders = (0..N).filter(|&sender| self.inbox.0[sender] != EMPTY);
        for sender in senders.map(Some).chain([None]) {
            let menu = match sender {
                Some(sender) => cache.moves.inbox(local, sender, self.inbox.0[sender]),
                None => cache.moves.timers(local, self.open),
            };
            for place in menu.places(true) {
                let step = cache.moves.listed(place);
                steps.push((cache.effect_digest(&step), cache.input_digest(step.input), step));
            }
        }
        steps.sort_unstable_by_key(|&(effect, input, _)| (effect, input));
    }
}
