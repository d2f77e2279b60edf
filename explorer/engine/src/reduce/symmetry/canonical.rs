//! Choosing a canonical representative among the states that differ only in the names of actors.

use super::keys::joint_key;
use crate::cache::{Cache, JointKey, PoolKind};
use crate::intern::{Id, identity};
use crate::memo::{EMPTY, Setup};
use crate::state::{Draft, Fingerprint, State, Weight, bits};

/// Gives states and queries their canonical forms. With symmetry off, it leaves them as they are.
pub struct Canonicalizer<const N: usize> {
    is_on: bool,
    /// For each actor, the first actor of its class.
    class: [u8; N],
    /// For each actor, the places of its class.
    class_places: [[u8; N]; N],
}

impl<const N: usize> Canonicalizer<N> {
    pub fn new(setup: &Setup) -> Self {
        let mut class = identity();
        let mut class_places = identity().map(|actor| [actor; N]);
        for members in &setup.group.classes {
            for &actor in members {
                class[actor] = members[0] as u8;
                for (rank, &member) in members.iter().enumerate() {
                    class_places[actor][rank] = member as u8;
                }
            }
        }
        Self {
            is_on: setup.is_symmetric(),
            class,
            class_places,
        }
    }

    /// Gives `out` the new place of each actor of `draft`, and the state that has them there.
    #[inline(always)]
    pub fn canonical(
        &self,
        cache: &mut Cache<'_, N>,
        draft: &Draft<N>,
        out: impl FnOnce([u8; N], &State<N>, Fingerprint),
    ) {
        let places = if self.is_on {
            self.sorted(&draft.signatures)
        } else {
            const { identity() }
        };
        if places == const { identity() } {
            return out(places, &draft.state, draft.sum);
        }
        let (state, sum) = renamed(cache, draft, &places);
        out(places, &state, sum);
    }

    /// Gives a `draft` with no messages signatures that tie only where a swap changes nothing, if its values
    /// name nobody.
    ///
    /// Of the ends of a term with one [`Self::key`], the search is given whichever comes first. With ties, its
    /// counts would depend on which that was.
    pub fn break_ties(&self, cache: &mut Cache<'_, N>, draft: &mut Draft<N>) {
        let State {
            locals, monitor, ..
        } = draft.state;
        let anonymous = |cache: &mut Cache<'_, N>, local| cache.anonymous(PoolKind::Local, local);
        if self.key(cache, monitor, locals, anonymous).is_anonymous {
            let digests = locals.map(|local| cache.oracle.orbit_digest(local));
            let rank = |own| digests.iter().filter(|&&other| other < own).count() as u32;
            draft.signatures = digests.map(rank);
        }
    }

    /// The key of a query about a `monitor` and a value for each of the `actors`. `anonymous` gives the id that
    /// such a value has whoever owns it, if it names nobody else.
    #[inline(always)]
    pub fn key(
        &self,
        cache: &mut Cache<'_, N>,
        monitor: Id,
        actors: [Id; N],
        anonymous: impl FnMut(&mut Cache<'_, N>, Id) -> Option<Id>,
    ) -> JointKey<N> {
        joint_key(cache, self.is_on, monitor, actors, anonymous)
    }

    /// Whether the invariant holds, by the cached answer for any renaming of the query that has its key.
    pub fn invariant_holds(&self, cache: &mut Cache<'_, N>, history: Id, facts: &[Id; N]) -> bool {
        let key = self.key(cache, history, *facts, |cache, id| {
            cache.anonymous(PoolKind::Facts, id)
        });
        cache.holds(key, history, facts)
    }

    /// Each actor's place once each class is sorted by signature. Ties keep their order.
    #[inline(always)]
    fn sorted(&self, signatures: &[u32; N]) -> [u8; N] {
        let mut places = [0; N];
        for actor in 0..N {
            let mut rank = 0;
            for other in 0..N {
                let is_before = if other < actor {
                    signatures[other] <= signatures[actor]
                } else {
                    signatures[other] < signatures[actor]
                };
                rank += usize::from(is_before & (self.class[other] == self.class[actor]));
            }
            places[actor] = self.class_places[actor][rank.min(N - 1)];
        }
        places
    }
}

/// The state of `draft` with each actor moved to its place, and its fingerprint.
#[inline(always)]
fn renamed<const N: usize>(
    cache: &mut Cache<'_, N>,
    draft: &Draft<N>,
    places: &[u8; N],
) -> (State<N>, Fingerprint) {
    let old = &draft.state;
    let monitor = cache.renamed(PoolKind::Monitor, old.monitor, places);
    let mut state = State {
        locals: [0; N],
        channels: [[EMPTY; N]; N],
        monitor,
        open: old.open,
    };
    for (&local, &place) in old.locals.iter().zip(places) {
        state.locals[usize::from(place)] = cache.renamed(PoolKind::Local, local, places);
    }
    let mut sum = Fingerprint::of_open_term(old.open);
    sum.add(Weight::MONITOR, cache.monitor(monitor).digest);
    for to in 0..N {
        sum.add(Weight::LOCAL, cache.local(state.locals[to]).digest);
        for from in bits(draft.senders[to]) {
            let channel = cache.renamed(PoolKind::Channel, old.channels[to][from], places);
            let to = usize::from(places[to]);
            let from = usize::from(places[from]);
            state.channels[to][from] = channel;
            sum.add(Weight::channel(to, from), cache.channel(channel).digest);
        }
    }
    (state, sum)
}
