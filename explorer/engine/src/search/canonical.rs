//! Choosing one state among those that differ only in the names of actors.
//!
//! Actors are sorted by a signature that ignores names. Ties keep their order, so two such states
//! may both survive. That costs states and never loses one.

use super::cache::{Cache, Kind, Order};
use super::state::{Fingerprint, State, Weight};
use crate::store::{EMPTY, Group};

pub struct Sorter<const N: usize> {
    /// The first actor of each actor's class.
    class: [u8; N],
    /// For each actor, the positions of its class.
    seats: [[u8; N]; N],
}

pub const fn identity<const N: usize>() -> [u8; N] {
    let mut places = [0; N];
    let mut place = 0;
    while place < N {
        places[place] = place as u8;
        place += 1;
    }
    places
}

impl<const N: usize> Sorter<N> {
    /// `None` if no two actors are alike.
    pub fn new(group: &Group) -> Option<Self> {
        let mut sorter = Self { class: identity(), seats: identity().map(|actor| [actor; N]) };
        for class in &group.classes {
            for &actor in class {
                sorter.class[actor] = class[0] as u8;
                for (seat, &member) in class.iter().enumerate() {
                    sorter.seats[actor][seat] = member as u8;
                }
            }
        }
        (!group.classes.is_empty()).then_some(sorter)
    }

    /// Renames `state`, updates its fingerprint, and gives each actor's new place.
    #[inline]
    pub fn sort(
        &self,
        cache: &mut Cache<'_, N>,
        state: &mut State<N>,
        sum: &mut Fingerprint,
    ) -> [u8; N] {
        let mut used = 0u128;
        for (place, &channel) in state.channels.as_flattened().iter().enumerate() {
            used |= u128::from(channel != EMPTY) << place;
        }
        let places = self.places(&signatures(cache, state, used));
        if places == const { identity() } {
            return places;
        }
        let order = Order {
            places,
            code: places.iter().fold(0, |code, &place| code * N as u64 + u64::from(place)),
        };
        let old = *state;
        *sum = Fingerprint::of_open_term(state.open);
        state.monitor = cache.renamed(Kind::Monitor, old.monitor, &order);
        sum.add(Weight::MONITOR, cache.monitor(state.monitor).digest);
        for (&local, place) in old.locals.iter().zip(places) {
            let local = cache.renamed(Kind::Local, local, &order);
            state.locals[usize::from(place)] = local;
            sum.add(Weight::LOCAL, cache.local(local).digest);
        }
        state.channels = [[EMPTY; N]; N];
        for (to, from) in pairs::<N>(used) {
            let mut channel = old.channels[to][from];
            if cache.channel(channel).has_names {
                channel = cache.renamed(Kind::Channel, channel, &order);
            }
            let (to, from) = (usize::from(places[to]), usize::from(places[from]));
            state.channels[to][from] = channel;
            sum.add(Weight::channel(to, from), cache.channel(channel).digest);
        }
        places
    }

    #[inline(always)]
    fn places(&self, signatures: &[u32; N]) -> [u8; N] {
        let mut ranks = [0; N];
        for later in 0..N {
            for earlier in 0..later {
                let alike = self.class[earlier] == self.class[later];
                let in_order = signatures[earlier] <= signatures[later];
                ranks[later] += usize::from(alike & in_order);
                ranks[earlier] += usize::from(alike & !in_order);
            }
        }
        std::array::from_fn(|actor| self.seats[actor][ranks[actor]])
    }
}

/// For each actor, a hash of the part that it plays in every value, and of its channels with the
/// parts of those at the other end.
#[inline(always)]
fn signatures<const N: usize>(cache: &mut Cache<'_, N>, state: &State<N>, used: u128) -> [u32; N] {
    let monitor = cache.monitor(state.monitor);
    let mut parts: [u32; N] = std::array::from_fn(|actor| monitor.parts[actor]);
    for &local in &state.locals {
        for (sum, part) in parts.iter_mut().zip(cache.local(local).parts) {
            *sum = sum.wrapping_add(part);
        }
    }
    let mut signatures = parts;
    for (to, from) in pairs::<N>(used) {
        let shape = cache.channel(state.channels[to][from]).shape;
        signatures[to] = signatures[to].wrapping_add(shape.wrapping_mul(parts[from] | 1));
        signatures[from] =
            signatures[from].wrapping_add(shape.rotate_left(16).wrapping_mul(parts[to] | 1));
    }
    signatures
}

/// The recipient and sender of each channel whose bit is set.
#[inline(always)]
fn pairs<const N: usize>(mut used: u128) -> impl Iterator<Item = (usize, usize)> {
    std::iter::from_fn(move || {
        let place = (used != 0).then(|| used.trailing_zeros() as usize)?;
        used &= used - 1;
        Some((place / N, place % N))
    })
}
