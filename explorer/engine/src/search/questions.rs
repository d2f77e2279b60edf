//! Keys for questions on all actors at once: whether the invariant holds, and how a term ends.
//!
//! What they read mostly names nobody, so that all renamings of a question can have one key.

use super::table::{Dense, Ids};
use crate::store::{Id, Oracle, Share};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key<const N: usize> {
    monitor: Id,
    shares: Ids<N>,
    pub is_anonymous: bool,
}

pub struct Keys<'a> {
    oracle: &'a dyn Oracle,
    is_symmetric: bool,
    anonymous: [Dense<Option<Id>>; 3],
}

impl<'a> Keys<'a> {
    pub fn new(oracle: &'a dyn Oracle) -> Self {
        let is_symmetric = !oracle.rules().group.swaps.is_empty();
        Self { oracle, is_symmetric, anonymous: std::array::from_fn(|_| Dense::new()) }
    }

    #[inline(always)]
    pub fn anonymous(&mut self, share: Share, id: Id) -> Option<Id> {
        *self.anonymous[share as usize].get_or(id, |id| self.oracle.anonymous(share, id))
    }

    /// `anonymous` does for one of the `shares` what [`Self::anonymous`] does for an id.
    #[inline(always)]
    pub fn key<const N: usize>(
        &mut self,
        monitor: Id,
        shares: [Id; N],
        mut anonymous: impl FnMut(&mut Self, Id) -> Option<Id>,
    ) -> Key<N> {
        let named = Key { monitor, shares: Ids(shares), is_anonymous: false };
        if !self.is_symmetric || self.anonymous(Share::Monitor, monitor).is_none() {
            return named;
        }
        let mut sorted = shares;
        for share in &mut sorted {
            let Some(found) = anonymous(self, *share) else { return named };
            *share = found;
        }
        sorted.sort_unstable();
        Key { monitor, shares: Ids(sorted), is_anonymous: true }
    }
}
