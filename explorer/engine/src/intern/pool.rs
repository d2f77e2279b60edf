//! Interning values together with all their renamings.
//!
//! Every renaming of an interned value has a [`MemberId`], and gets an [`Id`] once a search needs
//! one. The search needs little more than digests, so a value is kept whole only if it is its
//! orbit's representative or has been borrowed.

use std::borrow::Cow;
use std::sync::atomic::Ordering::{Acquire, Release};

use foldhash::fast::RandomState;
use raftcheck_system::{MAX_ACTORS, ServerId, Value};

use super::append_map::Id;
use super::digest::digest;
use super::group::{Group, Permutation};
use super::orbit::{Member, NO_ID, Orbit, assert_same};
use crate::sync::{AppendOnlyVec, DashMap, Mutex, OnceLock};

/// What the search needs to know of an interned value.
#[derive(Clone, Copy, Debug)]
pub struct ValueInfo {
    pub digest: u128,
    /// For each actor, a hash of the role that it plays in the value. Renaming the value moves
    /// these hashes and does not change them, so actors can be sorted by them.
    pub roles: [u32; MAX_ACTORS],
}

impl ValueInfo {
    /// A hash that all renamings of the value share.
    pub fn orbit_hash(&self) -> u32 {
        self.roles
            .iter()
            .fold(0, |sum, part| sum.wrapping_add(*part))
    }
}

/// A value, by the place of its [`Orbit`] in its pool and its own place in that orbit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemberId {
    pub orbit: Id,
    pub member: u32,
}

impl MemberId {
    pub fn representative_of(orbit: Id) -> Self {
        Self { orbit, member: 0 }
    }
}

/// A set of values that is closed under renaming, so that renaming one is a walk in a table.
pub struct Pool<T> {
    group: Group,
    /// Each member by its digest. Two halves pack tighter than a `u128`.
    by_digest: DashMap<[u64; 2], MemberId, RandomState>,
    orbits: AppendOnlyVec<Orbit>,
    representatives: AppendOnlyVec<T>,
    /// For each id, its member, and its value once that has been borrowed. Every representative has
    /// an id, and its value is in `representatives`.
    items: AppendOnlyVec<(MemberId, OnceLock<Box<T>>)>,
    adding: Mutex<()>,
}

impl<T: Value> Pool<T> {
    pub fn new(group: &Group) -> Self {
        Self {
            group: group.clone(),
            by_digest: DashMap::default(),
            orbits: AppendOnlyVec::new(),
            representatives: AppendOnlyVec::new(),
            items: AppendOnlyVec::new(),
            adding: Mutex::new(()),
        }
    }

    pub fn intern(&self, value: &T) -> Id {
        self.id(self.intern_member(value))
    }

    /// Interns a value without giving it an id.
    pub fn intern_member(&self, value: &T) -> MemberId {
        let digest = digest(value);
        let member_id = self
            .with_digest(digest)
            .unwrap_or_else(|| self.add_orbit(value, digest));
        assert_same(&*self.value(member_id), value);
        member_id
    }

    fn add_orbit(&self, value: &T, digest: u128) -> MemberId {
        let (orbit, representative) = Orbit::of(&self.group, value, digest);
        let _adding = self.adding.lock();
        if self.with_digest(digest).is_none() {
            let member_id = MemberId::representative_of(self.orbits());
            self.representatives.push(representative);
            orbit.members[0]
                .id
                .store(self.items.push((member_id, OnceLock::new())) as Id, Release);
            // Publish the digests last, so that a thread that finds one finds the whole orbit in
            // place.
            for (member, known) in (0..).zip(&self.orbits[self.orbits.push(orbit)].members) {
                self.by_digest.insert(
                    bytemuck::cast(known.digest),
                    MemberId {
                        member,
                        ..member_id
                    },
                );
            }
        }
        self.with_digest(digest).expect("it is in its own orbit")
    }

    pub fn id(&self, member_id: MemberId) -> Id {
        let slot = &self.member(member_id).id;
        if slot.load(Acquire) == NO_ID {
            let _adding = self.adding.lock();
            if slot.load(Acquire) == NO_ID {
                slot.store(self.items.push((member_id, OnceLock::new())) as Id, Release);
            }
        }
        slot.load(Acquire)
    }

    pub fn member_id(&self, id: Id) -> MemberId {
        self.items[id as usize].0
    }

    /// Borrows a value, which is kept whole from then on. [`Self::value`] keeps nothing.
    pub fn get(&self, id: Id) -> &T {
        match &self.items[id as usize] {
            (MemberId { orbit, member: 0 }, _) => self.representative(*orbit),
            (member_id, value) => value.get_or_init(|| Box::new(self.made(*member_id))),
        }
    }

    fn made(&self, member_id: MemberId) -> T {
        self.member(member_id)
            .made_of(self.representative(member_id.orbit))
    }

    pub fn representative(&self, orbit: Id) -> &T {
        &self.representatives[orbit as usize]
    }

    pub fn representative_id(&self, orbit: Id) -> Id {
        self.member(MemberId::representative_of(orbit))
            .id
            .load(Acquire)
    }

    pub fn representative_digest(&self, orbit: Id) -> u128 {
        self.member(MemberId::representative_of(orbit)).digest
    }

    pub fn value(&self, member_id: MemberId) -> Cow<'_, T> {
        let kept = match (member_id.member, self.member(member_id).id.load(Acquire)) {
            (0, _) => Some(self.representative(member_id.orbit)),
            (_, NO_ID) => None,
            (_, id) => self.items[id as usize].1.get().map(Box::as_ref),
        };
        kept.map_or_else(|| Cow::Owned(self.made(member_id)), Cow::Borrowed)
    }

    pub fn orbits(&self) -> Id {
        Id::try_from(self.orbits.len()).expect("fewer than 2^32 distinct values")
    }

    pub fn orbit(&self, orbit: Id) -> &Orbit {
        &self.orbits[orbit as usize]
    }

    pub fn member(&self, member_id: MemberId) -> &Member {
        &self.orbit(member_id.orbit).members[member_id.member as usize]
    }

    /// The members of an orbit, the representative first.
    pub fn members(&self, orbit: Id) -> impl Iterator<Item = MemberId> + use<T> {
        (0..self.orbit(orbit).members.len() as u32).map(move |member| MemberId { orbit, member })
    }

    /// The permutation that turns its orbit's representative into this member.
    pub fn permutation(&self, member_id: MemberId) -> Permutation {
        self.group.permutation(&self.member(member_id).places)
    }

    pub fn with_digest(&self, digest: u128) -> Option<MemberId> {
        self.by_digest
            .get(&bytemuck::cast::<_, [u64; 2]>(digest))
            .map(|member_id| *member_id)
    }

    pub fn digest(&self, id: Id) -> u128 {
        self.member(self.member_id(id)).digest
    }

    /// The digest of each value that has an id, in the order of ids.
    pub fn digests(&self) -> impl ExactSizeIterator<Item = u128> {
        (0..self.items.len() as Id).map(|id| self.digest(id))
    }

    pub fn info(&self, id: Id) -> ValueInfo {
        let member_id = self.member_id(id);
        let mut roles = [0; MAX_ACTORS];
        for (place, part) in self
            .member(member_id)
            .places
            .into_iter()
            .zip(self.orbit(member_id.orbit).roles)
        {
            roles[usize::from(place)] = part;
        }
        ValueInfo {
            digest: self.digest(id),
            roles,
        }
    }

    /// If the value names no actor but its `owner`, an id that is the same whichever actor of that
    /// class owns it.
    pub fn anonymous(&self, id: Id, owner: Option<ServerId>) -> Option<Id> {
        let class = self
            .group
            .classes
            .iter()
            .find(|class| owner.is_some_and(|owner| class.contains(&owner.index())));
        let orbit = self.member_id(id).orbit;
        (self.orbit(orbit).members.len() == class.map_or(1, Vec::len))
            .then(|| self.representative_id(orbit))
    }

    /// A digest that all renamings of the value share, and no other value does.
    pub fn orbit_digest(&self, id: Id) -> u128 {
        self.representative_digest(self.member_id(id).orbit)
    }

    /// The member that `permutation` takes this one to.
    pub fn moved(
        &self,
        MemberId { orbit, member }: MemberId,
        permutation: &Permutation,
    ) -> MemberId {
        MemberId {
            orbit,
            member: self
                .orbit(orbit)
                .renamed(member, self.group.swaps.len(), permutation),
        }
    }

    pub fn renamed(&self, id: Id, permutation: &Permutation) -> Id {
        self.id(self.moved(self.member_id(id), permutation))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use itertools::Itertools;
    use raftcheck_system::{Rename, Renaming};

    use super::*;
    use crate::sync::{interleave, on_threads};

    fn group() -> Group {
        let class = |ids: &[u8]| ids.iter().copied().map(ServerId).collect();
        Group::new(7, vec![class(&[0, 2, 3, 6]), class(&[1, 4])])
    }

    #[test]
    fn walking_an_orbit_agrees_with_renaming_the_value() {
        let group = group();
        let mut rng = fastrand::Rng::with_seed(1);
        let all = [0, 2, 3, 6]
            .into_iter()
            .permutations(4)
            .cartesian_product([[1, 4], [4, 1]]);
        let all = all
            .map(|(a, b)| [a[0], b[0], a[1], a[2], b[1], 5, a[3]])
            .collect_vec();
        for _ in 0..100 {
            let mut set = || {
                ServerId::all(7)
                    .filter(|_| rng.u8(..3) == 0)
                    .collect::<BTreeSet<_>>()
            };
            let value = (set(), set());
            let pool = Pool::new(&group);
            let id = pool.intern(&value);
            for places in &all {
                let renamed = Renaming::servers(&places.map(ServerId)).of(&value);
                let twin = pool.renamed(id, &group.permutation(places));
                assert_eq!(*pool.get(twin), renamed);
                let roles = pool.info(twin).roles;
                let other = Pool::new(&group);
                assert_eq!(
                    places.map(|place| roles[usize::from(place)]),
                    pool.info(id).roles[..7]
                );
                assert_eq!(other.info(other.intern(&renamed)).roles, roles);
            }
            // The stabilizer is whole if its size and the orbit's multiply to the group's.
            let Orbit {
                members,
                stabilizer,
                ..
            } = pool.orbit(0);
            let mut made = indexmap::IndexSet::from([group.permutation(&[]).places]);
            let mut next = 0;
            while let Some(&places) = made.get_index(next) {
                made.extend(
                    stabilizer
                        .iter()
                        .map(|by| places.map(|place| by[usize::from(place)])),
                );
                next += 1;
            }
            assert_eq!((pool.orbits(), members.len() * made.len()), (1, all.len()));
        }
    }

    #[test]
    fn under_any_schedule_each_value_gets_one_id() {
        interleave(1_000, || {
            let pool = Pool::new(&group());
            // The first three are one orbit, and the others another.
            let values = [2, 3, 0, 1, 4].map(ServerId);
            let ids = on_threads(3, |thread| {
                let mut ids = [0; 5];
                for turn in 0..values.len() {
                    let place = (turn + 2 * thread) % values.len();
                    ids[place] = pool.intern(&values[place]);
                    assert_eq!(*pool.get(ids[place]), values[place]);
                }
                ids
            });
            assert!(
                ids.iter().all_equal() && ids[0].iter().all_unique(),
                "{ids:?}"
            );
            assert!(pool.digests().all_unique());
            assert_eq!(pool.orbits(), 2);
        });
    }

    #[test]
    #[should_panic(expected = "`Rename` loses part of")]
    fn a_renaming_that_cannot_be_undone_is_refused() {
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        struct Lossy(ServerId);

        impl Rename for Lossy {
            fn rename(&mut self, to: Renaming<'_>) {
                self.0 = self.0.min(to.of(&self.0));
            }
        }

        Pool::new(&group()).intern(&Lossy(ServerId(3)));
    }
}
