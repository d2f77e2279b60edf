//! A global state as an array of ids, and its fingerprint.

use bytemuck::{Pod, Zeroable};
use raftcheck_system::MAX_ACTORS;

use crate::intern::Id;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct State<const N: usize> {
    /// Each actor's local state.
    pub locals: [Id; N],
    /// The channel between each two actors, by recipient and then sender.
    pub channels: [[Id; N]; N],
    pub monitor: Id,
    /// The open term if terms are closed, or else 0. Only `reduce::closed_rounds` reads it.
    pub open: u32,
}

// SAFETY: every field is made of `u32`s, so there is no padding and every bit pattern is valid.
#[allow(unsafe_code)]
unsafe impl<const N: usize> Zeroable for State<N> {}
// SAFETY: as above.
#[allow(unsafe_code)]
unsafe impl<const N: usize> Pod for State<N> {}

impl<const N: usize> State<N> {
    #[inline(always)]
    pub fn ids(&self) -> &[u32] {
        bytemuck::cast_slice(std::slice::from_ref(self))
    }
}

/// A sum of the digests of a state's parts, in two lanes, so that a step updates it by the parts
/// that it changed. A channel's digest is weighted by its position; the others name their own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fingerprint {
    pub low: u64,
    pub high: u64,
}

/// The multipliers of the digest at one position of a state, one for each lane. Both are odd.
#[derive(Clone, Copy)]
pub struct Weight(u64, u64);

impl Weight {
    pub const LOCAL: Self = Self(1, 1);
    pub const MONITOR: Self = Self::nth(0);
    const OPEN: Self = Self::nth(1);

    const CHANNELS: [[Self; MAX_ACTORS]; MAX_ACTORS] = {
        let mut weights = [[Self::LOCAL; MAX_ACTORS]; MAX_ACTORS];
        let mut place = 0;
        while place < MAX_ACTORS * MAX_ACTORS {
            weights[place / MAX_ACTORS][place % MAX_ACTORS] = Self::nth(2 + place as u64);
            place += 1;
        }
        weights
    };

    #[inline(always)]
    pub fn channel(to: usize, from: usize) -> Self {
        Self::CHANNELS[to][from]
    }

    const fn nth(place: u64) -> Self {
        let digest = xxhash_rust::const_xxh3::xxh3_128(&place.to_le_bytes());
        Self(digest as u64 | 1, (digest >> 64) as u64 | 1)
    }
}

impl Fingerprint {
    /// The fingerprint of no parts but the open term.
    #[inline(always)]
    pub fn of_open_term(open: u32) -> Self {
        let mut sum = Self::default();
        sum.add(Weight::OPEN, u128::from(open) << 64 | u128::from(open));
        sum
    }

    #[inline(always)]
    pub fn add(&mut self, weight: Weight, digest: u128) {
        self.low = self
            .low
            .wrapping_add((digest as u64).wrapping_mul(weight.0));
        self.high = self
            .high
            .wrapping_add(((digest >> 64) as u64).wrapping_mul(weight.1));
    }

    #[inline(always)]
    pub fn replace(&mut self, weight: Weight, old: u128, new: u128) {
        let low = (new as u64).wrapping_sub(old as u64);
        let high = ((new >> 64) as u64).wrapping_sub((old >> 64) as u64);
        self.add(weight, u128::from(high) << 64 | u128::from(low));
    }
}
