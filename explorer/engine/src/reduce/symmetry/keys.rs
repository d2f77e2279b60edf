//! Letting the renamings of a query about all actors at once share one answer.

use std::cell::LazyCell;
use std::cmp::Reverse;

use raftcheck_system::{MAX_ACTORS, System};
use smallvec::SmallVec;

use crate::cache::{Cache, Ids, JointKey, PoolKind};
use crate::intern::{Id, Places, identity};
use crate::memo::{InvariantQuery, Memo};

/// The key under which a thread caches such a query.
///
/// Most of them name nobody: neither the monitor nor any actor's value mentions another actor. A
/// renaming then only permutes the actors' values, so their anonymous ids, sorted, are a key for
/// all renamings. Any other query is its own key. If all were, a search of five servers would take
/// a third longer.
#[inline(always)]
pub fn joint_key<const N: usize>(
    cache: &mut Cache<'_, N>,
    is_symmetric: bool,
    monitor: Id,
    actors: [Id; N],
    mut anonymous: impl FnMut(&mut Cache<'_, N>, Id) -> Option<Id>,
) -> JointKey<N> {
    let named = JointKey {
        monitor,
        actors: Ids(actors),
        is_anonymous: false,
    };
    if !is_symmetric || cache.anonymous(PoolKind::Monitor, monitor).is_none() {
        return named;
    }
    let mut sorted = actors;
    for id in &mut sorted {
        let Some(found) = anonymous(cache, *id) else {
            return named;
        };
        *id = found;
    }
    sorted.sort_unstable();
    JointKey {
        monitor,
        actors: Ids(sorted),
        is_anonymous: true,
    }
}

/// The renaming of a query to the invariant that the memo keeps. It is the same for nearly all renamings of
/// the query, and the audit asks the others.
pub fn invariant_query<S: System>(memo: &Memo<'_, S>, monitor: Id, facts: &[Id]) -> InvariantQuery {
    let group = &memo.setup.group;
    let mut places: Places = identity();
    // The largest facts vary most, so they come first, where each takes least memory in the trie.
    let own = |actor: usize| {
        let size = memo
            .facts
            .orbit(memo.facts.member_id(facts[actor]).orbit)
            .size;
        (Reverse(size), memo.facts.orbit_digest(facts[actor]))
    };
    let roles_of = LazyCell::new(|| {
        let roles = facts.iter().map(|&id| memo.facts.info(id).roles);
        roles.fold(memo.monitors.info(monitor).roles, |sums, roles| {
            std::array::from_fn(|actor| sums[actor].wrapping_add(roles[actor]))
        })
    });
    for class in &group.classes {
        let mut sorted: SmallVec<_, MAX_ACTORS> =
            class.iter().map(|&actor| (own(actor), actor)).collect();
        sorted.sort_by(|a, b| {
            a.0.cmp(&b.0)
                .then_with(|| roles_of[a.1].cmp(&roles_of[b.1]))
        });
        class
            .iter()
            .zip(sorted)
            .for_each(|(&place, (_, actor))| places[actor] = place as u8);
    }
    let by = &group.permutation(&places);
    let mut query = InvariantQuery {
        monitor: memo.monitors.renamed(monitor, by),
        facts: [0; MAX_ACTORS],
    };
    for (&id, place) in facts.iter().zip(places) {
        query.facts[usize::from(place)] = memo.facts.renamed(id, by);
    }
    query
}
