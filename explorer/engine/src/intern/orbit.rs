//! All the renamings of one value: their digests, and how swaps lead from one to another.

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use raftcheck_system::{MAX_ACTORS, Renaming, ServerId, Value};

use super::append_map::Id;
use super::digest::{digest, size};
use super::group::{Group, Permutation, Places, identity, inverse};
use crate::sync::AtomicU32;

pub const NO_ID: Id = Id::MAX;

/// An orbit is laid out by its set of values alone, whichever of them was interned first.
pub struct Orbit {
    /// The first member is the canonical representative, which has the least digest.
    pub members: Box<[Member]>,
    /// For each member and each of the group's swaps, the member that the swap leads to.
    swapped: Box<[u32]>,
    /// Generators of the permutations that leave the representative as it is.
    pub stabilizer: Box<[Places]>,
    /// For each actor, a hash of the role that it plays in the representative.
    pub roles: [u32; MAX_ACTORS],
    /// The number of bytes that hashing the representative writes.
    pub size: usize,
}

pub struct Member {
    pub digest: u128,
    /// The permutation that turns the representative into this member.
    pub places: Places,
    /// The member's id, or [`NO_ID`] until its pool gives it one.
    pub id: AtomicU32,
}

impl Member {
    pub fn made_of<T: Value>(&self, representative: &T) -> T {
        Renaming::servers(&self.places.map(ServerId)).of(representative)
    }
}

impl Orbit {
    /// The orbit of `value`, and its representative.
    pub fn of<T: Value>(group: &Group, value: &T, digest_of_value: u128) -> (Self, T) {
        let (mut values, table) = renamings(group, value, digest_of_value);
        let width = group.swaps.len();
        let representative = values.keys().position_min().unwrap_or(0);
        // Number the members breadth first from the representative. The keys are places in
        // `values`.
        let mut members = IndexMap::<_, _, RandomState>::from_iter([(representative, identity())]);
        let mut swapped = Vec::new();
        let mut stabilizer = IndexSet::<_, RandomState>::default();
        for member in 0..values.len() {
            let (&from, &places) = members.get_index(member).expect("swaps can be undone");
            for (swap, &to) in group.swaps.iter().zip(&table[from * width..]) {
                let arriving = swap.after(&places);
                let entry = members.entry(to);
                swapped.push(entry.index() as u32);
                let known = entry.or_insert(arriving);
                if *known != arriving {
                    let back = inverse(known);
                    stabilizer.insert(arriving.map(|place| back[usize::from(place)]));
                }
            }
        }
        let member = |(place, places): (usize, Places)| {
            let (&digest, value) = values.get_index(place).expect("it is one of them");
            let member = Member {
                digest,
                places,
                id: AtomicU32::new(NO_ID),
            };
            let is_made =
                place == representative || member.made_of(&values[representative]) == *value;
            assert!(is_made, "`Rename` loses part of {value:?}");
            member
        };
        let members: Box<[Member]> = members.into_iter().map(member).collect();
        let stabilizer: Box<[Places]> = stabilizer.into_iter().collect();
        let roles = roles(group, members[0].digest, &stabilizer);
        let (_, representative) = values
            .swap_remove_index(representative)
            .expect("it is one of them");
        (
            Self {
                members,
                swapped: swapped.into(),
                stabilizer,
                roles,
                size: size(&representative),
            },
            representative,
        )
    }

    pub fn renamed(&self, member: u32, swaps: usize, permutation: &Permutation) -> u32 {
        let swapped = |member, &swap| self.swapped[member as usize * swaps + usize::from(swap)];
        if self.members.len() == 1 {
            0
        } else {
            permutation.swaps.iter().fold(member, swapped)
        }
    }
}

/// Every renaming of `value` by its digest, and a table of where each swap takes each of them.
fn renamings<T: Value>(
    group: &Group,
    value: &T,
    first: u128,
) -> (IndexMap<u128, T, RandomState>, Vec<usize>) {
    let mut values = IndexMap::from_iter([(first, value.clone())]);
    let mut table = Vec::new();
    let mut next = 0;
    while next < values.len() {
        for swap in &group.swaps {
            let renamed = Renaming::servers(&swap.names).of(&values[next]);
            let digest = digest(&renamed);
            table.push(match values.get_full(&digest) {
                Some((place, _, known)) => {
                    assert_same(known, &renamed);
                    place
                }
                None => values.insert_full(digest, renamed).0,
            });
        }
        next += 1;
    }
    // Check the relations of the symmetric group. They are what makes any two sequences of swaps
    // that spell one permutation give one value.
    let swaps = group.swaps.iter().map(|swap| swap.pair).enumerate();
    for ((a, one), (b, other)) in swaps.clone().cartesian_product(swaps) {
        let turns = if a == b {
            1
        } else {
            2 + usize::from(one.1 == other.0 || one.0 == other.1)
        };
        let swapped = |place: usize, swap: usize| table[place * group.swaps.len() + swap];
        for (place, value) in values.values().enumerate().filter(|_| a <= b) {
            let end = (0..turns).fold(place, |place, _| swapped(swapped(place, a), b));
            assert!(end == place, "`Rename` loses part of {value:?}");
        }
    }
    (values, table)
}

pub fn assert_same<T: Value>(known: &T, value: &T) {
    assert!(
        known == value,
        "`Hash` does not tell {known:?} from {value:?}"
    );
}

/// For each actor, a hash of its role. Actors that the `stabilizer` carries into each other have
/// the same.
fn roles(group: &Group, representative: u128, stabilizer: &[Places]) -> [u32; MAX_ACTORS] {
    let mut roles = [None; MAX_ACTORS];
    for first in 0..group.actors {
        let label = digest(&(representative, first)) as u32;
        let mut pending = vec![first];
        while let Some(actor) = pending.pop() {
            if roles[actor].is_none() {
                roles[actor] = Some(label);
                pending.extend(stabilizer.iter().map(|places| usize::from(places[actor])));
            }
        }
    }
    roles.map(Option::unwrap_or_default)
}
