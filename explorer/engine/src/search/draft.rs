//! A state in the making, with its fingerprint and its actors' signatures kept in step.

use super::cache::{Cache, Part};
use super::state::{Fingerprint, State, Weight};
use crate::store::{EMPTY, Id};

/// `SORTED` is whether symmetry is on. Without it, no signature is kept.
#[derive(Clone, Copy)]
pub struct Draft<const N: usize, const SORTED: bool> {
    pub state: State<N>,
    pub sum: Fingerprint,
    /// For each actor, a hash of its part in the state that ignores names.
    pub signatures: [u32; N],
    /// For each recipient, a bit for each sender whose channel may have messages.
    pub senders: [u16; N],
}

impl<const N: usize, const SORTED: bool> Draft<N, SORTED> {
    #[inline(always)]
    pub fn new(cache: &mut Cache<'_, N>, state: &State<N>) -> Self {
        let nothing = Part { digest: 0, signature: [0; N] };
        let mut draft = Self {
            state: *state,
            sum: Fingerprint::of_open_term(state.open),
            signatures: [0; N],
            senders: [0; N],
        };
        draft.replace_part(Weight::MONITOR, nothing, *cache.monitor(state.monitor));
        for to in 0..N {
            draft.replace_part(Weight::LOCAL, nothing, *cache.local(state.locals[to]));
            for from in 0..N {
                let channel = state.channels[to][from];
                draft.senders[to] |= u16::from(channel != EMPTY) << from;
                draft.replace_channel(cache, from, to, EMPTY, channel);
            }
        }
        draft
    }

    #[inline(always)]
    pub fn set_local(&mut self, cache: &mut Cache<'_, N>, actor: usize, local: Id) {
        let old = std::mem::replace(&mut self.state.locals[actor], local);
        self.replace_part(Weight::LOCAL, *cache.local(old), *cache.local(local));
    }

    #[inline(always)]
    pub fn set_monitor(&mut self, cache: &mut Cache<'_, N>, monitor: Id) {
        let old = std::mem::replace(&mut self.state.monitor, monitor);
        self.replace_part(Weight::MONITOR, *cache.monitor(old), *cache.monitor(monitor));
    }

    #[inline(always)]
    pub fn set_channel(&mut self, cache: &mut Cache<'_, N>, from: usize, to: usize, channel: Id) {
        let old = std::mem::replace(&mut self.state.channels[to][from], channel);
        if old != channel {
            self.senders[to] |= 1 << from;
            self.replace_channel(cache, from, to, old, channel);
        }
    }

    #[inline(always)]
    fn replace_part(&mut self, weight: Weight, old: Part<N>, new: Part<N>) {
        self.sum.replace(weight, old.digest, new.digest);
        if SORTED {
            for actor in 0..N {
                self.signatures[actor] = self.signatures[actor]
                    .wrapping_add(new.signature[actor])
                    .wrapping_sub(old.signature[actor]);
            }
        }
    }

    #[inline(always)]
    fn replace_channel(
        &mut self,
        cache: &mut Cache<'_, N>,
        from: usize,
        to: usize,
        old: Id,
        new: Id,
    ) {
        let (old_digest, old_signature) = if old == EMPTY {
            (0, [0; 2])
        } else {
            (cache.channel(old).digest, cache.channel(old).signature)
        };
        let new = cache.channel(new);
        self.sum.replace(Weight::channel(to, from), old_digest, new.digest);
        if SORTED {
            for (end, actor) in [from, to].into_iter().enumerate() {
                let change =
                    u32::from(new.signature[end]).wrapping_sub(u32::from(old_signature[end]));
                self.signatures[actor] = self.signatures[actor].wrapping_add(change);
            }
        }
    }
}

/// The places of the bits that are set.
#[inline(always)]
pub fn bits(mut set: u16) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(place)
    })
}
