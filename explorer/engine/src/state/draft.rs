//! A state in the making, with its fingerprint and its actors' signatures kept up to date.

use super::global::{Fingerprint, State, Weight};
use crate::cache::{Cache, Summary};
use crate::intern::Id;
use crate::memo::EMPTY;

#[derive(Clone, Copy)]
pub struct Draft<const N: usize> {
    pub state: State<N>,
    pub sum: Fingerprint,
    /// For each actor, a hash of its role in the state that ignores names. Symmetry sorts by them.
    pub signatures: [u32; N],
    /// For each recipient, a bit for each sender whose channel may have messages.
    pub senders: [u16; N],
}

impl<const N: usize> Draft<N> {
    #[inline(always)]
    pub fn new(cache: &mut Cache<'_, N>, state: &State<N>) -> Self {
        let nothing = Summary {
            digest: 0,
            signatures: [0; N],
        };
        let mut draft = Self {
            state: *state,
            sum: Fingerprint::of_open_term(state.open),
            signatures: [0; N],
            senders: [0; N],
        };
        draft.replace(Weight::MONITOR, nothing, *cache.monitor(state.monitor));
        for to in 0..N {
            draft.replace(Weight::LOCAL, nothing, *cache.local(state.locals[to]));
            for (from, &channel) in state.channels[to].iter().enumerate() {
                draft.senders[to] |= u16::from(channel != EMPTY) << from;
                draft.replace_channel(cache, from, to, EMPTY, channel);
            }
        }
        draft
    }

    #[inline(always)]
    pub fn set_local(&mut self, cache: &mut Cache<'_, N>, actor: usize, local: Id) {
        let old = std::mem::replace(&mut self.state.locals[actor], local);
        self.replace(Weight::LOCAL, *cache.local(old), *cache.local(local));
    }

    #[inline(always)]
    pub fn set_monitor(&mut self, cache: &mut Cache<'_, N>, monitor: Id) {
        let old = std::mem::replace(&mut self.state.monitor, monitor);
        self.replace(
            Weight::MONITOR,
            *cache.monitor(old),
            *cache.monitor(monitor),
        );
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
    fn replace(&mut self, weight: Weight, old: Summary<N>, new: Summary<N>) {
        self.sum.replace(weight, old.digest, new.digest);
        for actor in 0..N {
            let change = new.signatures[actor].wrapping_sub(old.signatures[actor]);
            self.signatures[actor] = self.signatures[actor].wrapping_add(change);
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
        let (old_digest, old_signatures) = if old == EMPTY {
            (0, [0; 2])
        } else {
            (cache.channel(old).digest, cache.channel(old).signatures)
        };
        let new = cache.channel(new);
        self.sum
            .replace(Weight::channel(to, from), old_digest, new.digest);
        for (end, actor) in [from, to].into_iter().enumerate() {
            let change = u32::from(new.signatures[end]).wrapping_sub(old_signatures[end].into());
            self.signatures[actor] = self.signatures[actor].wrapping_add(change);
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
