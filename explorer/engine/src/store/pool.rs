//! Interning values together with all their renamings.
//!
//! Every renaming of an interned value has a [`Name`]. Only the head of each orbit is kept whole, and
//! any other that is borrowed, since the search needs little more than their digests.

use std::borrow::Cow;
use std::sync::atomic::Ordering::{Acquire, Release};

use foldhash::fast::RandomState;
use raftcheck_system::{MAX_ACTORS, ServerId, Value};

use super::orbit::{Member, NO_ID, Orbit, assert_same};
use super::{Group, Id, Permutation, digest};
use crate::sync::{AppendOnlyVec, DashMap, Mutex, OnceLock};

/// What the search needs to know of an interned value.
#[derive(Clone, Copy, Debug)]
pub struct Info {
    pub digest: u128,
    /// For each actor, a hash of the part that it plays in the value. Renaming the value moves
    /// these and does not change them, so actors can be sorted by them.
    pub parts: [u32; MAX_ACTORS],
}

impl Info {
    /// A hash that all renamings of the value share.
    pub fn shape(&self) -> u32 {
        self.parts.iter().fold(0, |sum, part| sum.wrapping_add(*part))
    }
}

/// The place of a value's [`Orbit`] in its pool, and its own place in that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name {
    pub orbit: Id,
    pub member: u32,
}

impl Name {
    pub fn head(orbit: Id) -> Self {
        Self { orbit, member: 0 }
    }
}

/// A set of values that is closed under renaming, so that renaming one is a walk in a table.
pub struct Pool<T> {
    group: Group,
    /// By digest, in halves, which pack tighter.
    names: DashMap<[u64; 2], Name, RandomState>,
    orbits: AppendOnlyVec<Orbit>,
    heads: AppendOnlyVec<T>,
    /// By id. Every head is one, and its value is not here.
    items: AppendOnlyVec<(Name, OnceLock<Box<T>>)>,
    adding: Mutex<()>,
}

impl<T: Value> Pool<T> {
    pub fn new(group: &Group) -> Self {
        Self {
            group: group.clone(),
            names: DashMap::default(),
            orbits: AppendOnlyVec::new(),
            heads: AppendOnlyVec::new(),
            items: AppendOnlyVec::new(),
            adding: Mutex::new(()),
        }
    }

    pub fn intern(&self, value: &T) -> Id {
        self.id(self.enrol(value))
    }

    /// The same, but sooner if the `guess` is right.
    pub fn intern_like(&self, value: &T, guess: Option<Id>) -> Id {
        guess.filter(|&guess| self.get(guess) == value).unwrap_or_else(|| self.intern(value))
    }

    /// Interns a value without giving it an id.
    pub fn enrol(&self, value: &T) -> Name {
        let digest = digest(value);
        let name = self.with_digest(digest).unwrap_or_else(|| self.add_orbit(value, digest));
        assert_same(&*self.value(name), value);
        name
    }

    pub fn enrol_like(&self, value: &T, guess: Option<Name>) -> Name {
        guess.filter(|&guess| *self.value(guess) == *value).unwrap_or_else(|| self.enrol(value))
    }

    fn add_orbit(&self, value: &T, digest: u128) -> Name {
        let (orbit, head) = Orbit::of(&self.group, value, digest);
        let _adding = self.adding.lock();
        if self.with_digest(digest).is_none() {
            let name = Name::head(self.orbits());
            self.heads.push(head);
            orbit.members[0].id.store(self.items.push((name, OnceLock::new())) as Id, Release);
            // Only now can another thread learn a name, so it finds the whole orbit in place.
            for (member, known) in (0..).zip(&self.orbits[self.orbits.push(orbit)].members) {
                self.names.insert(bytemuck::cast(known.digest), Name { member, ..name });
            }
        }
        self.with_digest(digest).expect("it is in its own orbit")
    }

    pub fn id(&self, name: Name) -> Id {
        let slot = &self.member(name).id;
        if slot.load(Acquire) == NO_ID {
            let _adding = self.adding.lock();
            if slot.load(Acquire) == NO_ID {
                slot.store(self.items.push((name, OnceLock::new())) as Id, Release);
            }
        }
        slot.load(Acquire)
    }

    pub fn name(&self, id: Id) -> Name {
        self.items[id as usize].0
    }

    /// Keeps the value whole from now on, as [`Self::value`] does not.
    pub fn get(&self, id: Id) -> &T {
        match &self.items[id as usize] {
            (Name { orbit, member: 0 }, _) => self.head(*orbit),
            (name, value) => value.get_or_init(|| Box::new(self.made(*name))),
        }
    }

    fn made(&self, name: Name) -> T {
        self.member(name).made_of(self.head(name.orbit))
    }

    pub fn head(&self, orbit: Id) -> &T {
        &self.heads[orbit as usize]
    }

    pub fn head_id(&self, orbit: Id) -> Id {
        self.member(Name::head(orbit)).id.load(Acquire)
    }

    pub fn head_digest(&self, orbit: Id) -> u128 {
        self.member(Name::head(orbit)).digest
    }

    pub fn value(&self, name: Name) -> Cow<'_, T> {
        let kept = match (name.member, self.member(name).id.load(Acquire)) {
            (0, _) => Some(self.head(name.orbit)),
            (_, NO_ID) => None,
            (_, id) => self.items[id as usize].1.get().map(Box::as_ref),
        };
        kept.map_or_else(|| Cow::Owned(self.made(name)), Cow::Borrowed)
    }

    pub fn orbits(&self) -> Id {
        Id::try_from(self.orbits.len()).expect("fewer than 2^32 distinct values")
    }

    pub fn orbit(&self, orbit: Id) -> &Orbit {
        &self.orbits[orbit as usize]
    }

    pub fn member(&self, name: Name) -> &Member {
        &self.orbit(name.orbit).members[name.member as usize]
    }

    /// The head first.
    pub fn members(&self, orbit: Id) -> impl Iterator<Item = Name> + use<T> {
        (0..self.orbit(orbit).members.len() as u32).map(move |member| Name { orbit, member })
    }

    /// What makes a value of its head.
    pub fn permutation(&self, name: Name) -> Permutation {
        self.group.permutation(&self.member(name).places)
    }

    pub fn with_digest(&self, digest: u128) -> Option<Name> {
        self.names.get(&bytemuck::cast::<_, [u64; 2]>(digest)).map(|name| *name)
    }

    pub fn digest(&self, id: Id) -> u128 {
        self.member(self.name(id)).digest
    }

    /// By id.
    pub fn digests(&self) -> impl ExactSizeIterator<Item = u128> {
        (0..self.items.len() as Id).map(|id| self.digest(id))
    }

    pub fn info(&self, id: Id) -> Info {
        let (name, mut parts) = (self.name(id), [0; MAX_ACTORS]);
        for (place, part) in self.member(name).places.into_iter().zip(self.orbit(name.orbit).parts)
        {
            parts[usize::from(place)] = part;
        }
        Info { digest: self.digest(id), parts }
    }

    /// If the value names no actor but its `owner`, the same id for it whoever owns it.
    pub fn anonymous(&self, id: Id, owner: Option<ServerId>) -> Option<Id> {
        let class = self
            .group
            .classes
            .iter()
            .find(|class| owner.is_some_and(|owner| class.contains(&owner.index())));
        let orbit = self.name(id).orbit;
        (self.orbit(orbit).members.len() == class.map_or(1, Vec::len)).then(|| self.head_id(orbit))
    }

    /// The same for all renamings of the value, and for no other.
    pub fn least_digest(&self, id: Id) -> u128 {
        self.head_digest(self.name(id).orbit)
    }

    pub fn moved(&self, Name { orbit, member }: Name, permutation: &Permutation) -> Name {
        Name {
            orbit,
            member: self.orbit(orbit).renamed(member, self.group.swaps.len(), permutation),
        }
    }

    pub fn renamed(&self, id: Id, permutation: &Permutation) -> Id {
        self.id(self.moved(self.name(id), permutation))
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
        let (group, mut rng) = (group(), fastrand::Rng::with_seed(1));
        let all = [0, 2, 3, 6].into_iter().permutations(4).cartesian_product([[1, 4], [4, 1]]);
        let all = all.map(|(a, b)| [a[0], b[0], a[1], a[2], b[1], 5, a[3]]).collect_vec();
        for _ in 0..100 {
            let mut set = || ServerId::all(7).filter(|_| rng.u8(..3) == 0).collect::<BTreeSet<_>>();
            let (value, pool) = ((set(), set()), Pool::new(&group));
            let id = pool.intern(&value);
            for places in &all {
                let renamed = Renaming::servers(&places.map(ServerId)).of(&value);
                let twin = pool.renamed(id, &group.permutation(places));
                assert_eq!(*pool.get(twin), renamed);
                let (parts, other) = (pool.info(twin).parts, Pool::new(&group));
                assert_eq!(places.map(|place| parts[usize::from(place)]), pool.info(id).parts[..7]);
                assert_eq!(other.info(other.intern(&renamed)).parts, parts);
            }
            // The stabilizer is whole if its size and the orbit's multiply to the group's.
            let Orbit { members, stabilizer, .. } = pool.orbit(0);
            let mut made = indexmap::IndexSet::from([group.permutation(&[]).places]);
            let mut next = 0;
            while let Some(&places) = made.get_index(next) {
                made.extend(stabilizer.iter().map(|by| places.map(|place| by[usize::from(place)])));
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
            assert!(ids.iter().all_equal() && ids[0].iter().all_unique(), "{ids:?}");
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
