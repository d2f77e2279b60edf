//! Small sets of ids, interned, and the combinations of one id from each of several sets.

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use smallvec::SmallVec;

use crate::cache::{Cache, PoolKind, Table};
use crate::intern::Id;

/// A set of ids. A set of one is that id itself. Any other has the top bit, and its place in
/// [`IdSets`].
pub type IdSet = u32;

const SEVERAL: IdSet = 1 << 31;

type List = SmallVec<Id, 32>;

#[derive(Default)]
pub struct IdSets {
    sets: IndexSet<Box<[Id]>, RandomState>,
    anonymous: Table<(PoolKind, IdSet), IdSet>,
}

impl IdSets {
    pub fn len(&self) -> usize {
        self.sets.len()
    }

    pub fn of(&mut self, ids: impl Iterator<Item = Id>) -> IdSet {
        self.intern(ids.collect())
    }

    fn intern(&mut self, mut ids: List) -> IdSet {
        ids.sort_unstable();
        ids.dedup();
        if let [id] = ids[..] {
            return Self::only(id);
        }
        let known = self.sets.get_index_of(&ids[..]);
        SEVERAL | known.unwrap_or_else(|| self.sets.insert_full(ids[..].into()).0) as IdSet
    }

    #[inline(always)]
    pub fn only(id: Id) -> IdSet {
        assert!(id < SEVERAL, "fewer than 2^31 distinct values");
        id
    }

    /// `set` with one more id.
    #[inline]
    pub fn with(&mut self, set: IdSet, id: Id) -> IdSet {
        match self.members(&set) {
            members if members.contains(&id) => set,
            members => self.intern(members.iter().copied().chain([id]).collect()),
        }
    }

    /// The set of the anonymous ids of the members of `set`, if none of them names another actor.
    #[inline(always)]
    pub fn anonymous<const N: usize>(
        &mut self,
        cache: &mut Cache<'_, N>,
        kind: PoolKind,
        set: IdSet,
    ) -> Option<IdSet> {
        if Self::is_single(set) {
            return cache.anonymous(kind, set);
        }
        self.anonymous.get(&(kind, set)).or_else(|| {
            let members = self.members(&set).iter();
            let ids: Option<List> = members.map(|&id| cache.anonymous(kind, id)).collect();
            let anonymous = self.intern(ids?);
            Some(self.anonymous.insert((kind, set), anonymous))
        })
    }

    /// Whether `set` has one member, and so is that member's id.
    #[inline(always)]
    pub fn is_single(set: IdSet) -> bool {
        set < SEVERAL
    }

    pub fn members<'a>(&'a self, set: &'a IdSet) -> &'a [Id] {
        match set.checked_sub(SEVERAL) {
            Some(place) => &self.sets[place as usize],
            None => std::slice::from_ref(set),
        }
    }

    /// Every combination of one id from each of the `sets`, none of which may be empty.
    pub fn combinations<'a, const N: usize>(
        &'a self,
        sets: &'a [IdSet; N],
    ) -> impl Iterator<Item = [Id; N]> {
        let members = sets.each_ref().map(|set| self.members(set));
        let next = move |&(mut places): &[usize; N]| {
            let actor = (0..N).find(|&actor| places[actor] + 1 < members[actor].len())?;
            places[actor] += 1;
            places[..actor].fill(0);
            Some(places)
        };
        let combination =
            move |places: [usize; N]| std::array::from_fn(|actor| members[actor][places[actor]]);
        std::iter::successors(Some([0; N]), next).map(combination)
    }
}
