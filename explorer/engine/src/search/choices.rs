//! Small sets of ids, interned, and the ways to pick one id from each of several.

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use smallvec::SmallVec;

use super::questions::{Key, Keys};
use super::table::{Table, pair};
use crate::store::{Id, Share};

/// One id stands for itself. Any other set has the top bit, and its place in [`Choices`].
pub type Choice = u32;

const SEVERAL: Choice = 1 << 31;

type List = SmallVec<[Id; 32]>;

#[derive(Default)]
pub struct Choices {
    sets: IndexSet<Box<[Id]>, RandomState>,
    anonymous: Table<Choice>,
}

impl Choices {
    pub fn len(&self) -> usize {
        self.sets.len()
    }

    pub fn among(&mut self, ids: impl Iterator<Item = Id>) -> Choice {
        self.intern(ids.collect())
    }

    fn intern(&mut self, mut ids: List) -> Choice {
        ids.sort_unstable();
        ids.dedup();
        if let [id] = ids[..] {
            return Self::only(id);
        }
        let known = self.sets.get_index_of(&ids[..]);
        SEVERAL | known.unwrap_or_else(|| self.sets.insert_full(ids[..].into()).0) as Choice
    }

    #[inline(always)]
    pub fn only(id: Id) -> Choice {
        assert!(id < SEVERAL, "fewer than 2^31 distinct values");
        id
    }

    /// `choice` with one more id.
    #[inline]
    pub fn with(&mut self, choice: Choice, id: Id) -> Choice {
        match self.members(&choice) {
            members if members.contains(&id) => choice,
            members => self.intern(members.iter().copied().chain([id]).collect()),
        }
    }

    /// One key for these `choices` of a `share` and, if they name nobody, for all their renamings.
    #[inline(always)]
    pub fn key<const N: usize>(
        &mut self,
        keys: &mut Keys<'_>,
        monitor: Id,
        share: Share,
        choices: [Choice; N],
    ) -> Key<N> {
        keys.key(monitor, choices, |keys, choice| match choice {
            ..SEVERAL => keys.anonymous(share, choice),
            _ => self.anonymous.get(pair(share as u32, choice)).or_else(|| {
                let members = self.members(&choice).iter();
                let ids: Option<List> = members.map(|&id| keys.anonymous(share, id)).collect();
                let anonymous = self.intern(ids?);
                Some(self.anonymous.insert(pair(share as u32, choice), anonymous))
            }),
        })
    }

    /// The first of the `choices` that is more than one id.
    pub fn first_of_several(choices: &[Choice]) -> Option<usize> {
        choices.iter().position(|&choice| choice >= SEVERAL)
    }

    pub fn members<'a>(&'a self, choice: &'a Choice) -> &'a [Id] {
        match choice.checked_sub(SEVERAL) {
            Some(place) => &self.sets[place as usize],
            None => std::slice::from_ref(choice),
        }
    }

    /// Every way to pick one id of each. No choice may be empty.
    pub fn picks<'a, const N: usize>(
        &'a self,
        choices: &'a [Choice; N],
    ) -> impl Iterator<Item = [Id; N]> {
        let members = choices.each_ref().map(|choice| self.members(choice));
        let next = move |&(mut places): &[usize; N]| {
            let actor = (0..N).find(|&actor| places[actor] + 1 < members[actor].len())?;
            places[actor] += 1;
            places[..actor].fill(0);
            Some(places)
        };
        let pick =
            move |places: [usize; N]| std::array::from_fn(|actor| members[actor][places[actor]]);
        std::iter::successors(Some([0; N]), next).map(pick)
    }
}
