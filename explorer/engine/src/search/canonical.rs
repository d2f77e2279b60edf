//! Choosing one state among those that differ only in the names of actors.
//!
//! Actors are sorted by a signature that ignores names. Ties keep their order, so two such states
//! may both survive. That costs states and never loses one.

use super::cache::{Cache, Order};
use super::draft::{Draft, bits};
use super::state::{Fingerprint, State, Weight};
use crate::store::{EMPTY, Group, Kind, identity};

pub struct Sorter<const N: usize> {
    /// The first actor of each actor's class.
    class: [u8; N],
    /// For each actor, the positions of its class.
    seats: [[u8; N]; N],
}

impl<const N: usize> Sorter<N> {
    pub fn new(group: &Group) -> Self {
        let mut sorter = Self { class: identity(), seats: identity().map(|actor| [actor; N]) };
        for class in &group.classes {
            for &actor in class {
                sorter.class[actor] = class[0] as u8;
                for (seat, &member) in class.iter().enumerate() {
                    sorter.seats[actor][seat] = member as u8;
                }
            }
        }
        sorter
    }

    /// Each actor's place once they are sorted.
    #[inline(always)]
    pub fn places(&self, signatures: &[u32; N]) -> [u8; N] {
        let mut places = [0; N];
        for actor in 0..N {
            let mut rank = 0;
            for other in 0..N {
                let before = if other < actor {
                    signatures[other] <= signatures[actor]
                } else {
                    signatures[other] < signatures[actor]
                };
                rank += usize::from(before & (self.class[other] == self.class[actor]));
            }
            places[actor] = self.seats[actor][rank.min(N - 1)];
        }
        places
    }
}

/// The draft with each actor moved to its place.
#[inline(always)]
pub fn renamed<const N: usize, const SORTED: bool>(
    cache: &mut Cache<'_, N>,
    draft: &Draft<N, SORTED>,
    places: [u8; N],
) -> (State<N>, Fingerprint) {
    let order = Order {
        places,
        code: places.iter().fold(0, |code, &place| code * N as u64 + u64::from(place)),
    };
    let old = &draft.state;
    let monitor = cache.renamed(Kind::Monitor, old.monitor, &order);
    let mut state = State { locals: [0; N], channels: [[EMPTY; N]; N], monitor, open: old.open };
    for (&local, place) in old.locals.iter().zip(places) {
        state.locals[usize::from(place)] = cache.renamed(Kind::Local, local, &order);
    }
    let mut sum = Fingerprint::of_open_term(old.open);
    sum.add(Weight::MONITOR, cache.monitor(monitor).digest);
    for to in 0..N {
        sum.add(Weight::LOCAL, cache.local(state.locals[to]).digest);
        for from in bits(draft.senders[to]) {
            let mut channel = old.channels[to][from];
            if cache.channel(channel).has_names {
                channel = cache.renamed(Kind::Channel, channel, &order);
            }
            let (to, from) = (usize::from(places[to]), usize::from(places[from]));
            state.channels[to][from] = channel;
            sum.add(Weight::channel(to, from), cache.channel(channel).digest);
        }
    }
    (state, sum)
}
