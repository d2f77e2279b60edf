//! All the renamings of one value: their digests, and how swaps lead from one to another.

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use raftcheck_system::{MAX_ACTORS, Renaming, ServerId, Value};

use super::digest::size;
use super::group::{Places, identity, inverse};
use super::{Group, Id, Permutation, digest};
use crate::sync::AtomicU32;

pub const NO_ID: Id = Id::MAX;

/// It depends on the set of values alone, and not on which of them came first.
pub struct Orbit {
    /// The first is the *head*, which has the least digest.
    pub members: Box<[Member]>,
    /// For each member, the member under each swap.
    swapped: Box<[u32]>,
    /// Renamings that leave the head as it is, and that add up to all such.
    pub stabilizer: Box<[Places]>,
    /// For each actor, a hash of the part that it plays in the head.
    pub parts: [u32; MAX_ACTORS],
    /// Of the head.
    pub size: usize,
}

pub struct Member {
    pub digest: u128,
    /// What makes this of the head.
    pub places: Places,
    /// [`NO_ID`] until its pool gives it one.
    pub id: AtomicU32,
}

impl Member {
    pub fn made_of<T: Value>(&self, head: &T) -> T {
        Renaming::servers(&self.places.map(ServerId)).of(head)
    }
}

impl Orbit {
    /// With its head.
    pub fn of<T: Value>(group: &Group, value: &T, digest_of_value: u128) -> (Self, T) {
        let (mut values, table) = renamings(group, value, digest_of_value);
        let (width, head) = (group.swaps.len(), values.keys().position_min().unwrap_or(0));
        // Breadth first from the head. The keys are places in `values`.
        let mut members = IndexMap::<_, _, RandomState>::from_iter([(head, identity())]);
        let (mut swapped, mut stabilizer) = (Vec::new(), IndexSet::<_, RandomState>::default());
        for member in 0..values.len() {
            let (&from, &places) = members.get_index(member).expect("swaps can be undone");
            for (swap, &to) in group.swaps.iter().zip(&table[from * width..]) {
                let (arriving, entry) = (swap.after(&places), members.entry(to));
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
            let member = Member { digest, places, id: AtomicU32::new(NO_ID) };
            let is_made = place == head || member.made_of(&values[head]) == *value;
            assert!(is_made, "`Rename` loses part of {value:?}");
            member
        };
        let members: Box<[Member]> = members.into_iter().map(member).collect();
        let stabilizer: Box<[Places]> = stabilizer.into_iter().collect();
        let parts = parts(group, members[0].digest, &stabilizer);
        let (_, head) = values.swap_remove_index(head).expect("it is one of them");
        (Self { members, swapped: swapped.into(), stabilizer, parts, size: size(&head) }, head)
    }

    pub fn renamed(&self, member: u32, swaps: usize, permutation: &Permutation) -> u32 {
        let swapped = |member, &swap| self.swapped[member as usize * swaps + usize::from(swap)];
        if self.members.len() == 1 { 0 } else { permutation.swaps.iter().fold(member, swapped) }
    }
}

/// Every renaming of `value` by its digest, and for each the place of that under each swap.
fn renamings<T: Value>(
    group: &Group,
    value: &T,
    first: u128,
) -> (IndexMap<u128, T, RandomState>, Vec<usize>) {
    let (mut values, mut table) = (IndexMap::from_iter([(first, value.clone())]), Vec::new());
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
    // These laws of swaps are what lets any way to spell a permutation stand for every other.
    let swaps = group.swaps.iter().map(|swap| swap.pair).enumerate();
    for ((a, one), (b, other)) in swaps.clone().cartesian_product(swaps) {
        let turns = if a == b { 1 } else { 2 + usize::from(one.1 == other.0 || one.0 == other.1) };
        let swapped = |place: usize, swap: usize| table[place * group.swaps.len() + swap];
        for (place, value) in values.values().enumerate().filter(|_| a <= b) {
            let end = (0..turns).fold(place, |place, _| swapped(swapped(place, a), b));
            assert!(end == place, "`Rename` loses part of {value:?}");
        }
    }
    (values, table)
}

pub fn assert_same<T: Value>(known: &T, value: &T) {
    assert!(known == value, "`Hash` does not tell {known:?} from {value:?}");
}

/// Actors that the `stabilizer` carries into each other play the same part.
fn parts(group: &Group, head: u128, stabilizer: &[Places]) -> [u32; MAX_ACTORS] {
    let mut parts = [None; MAX_ACTORS];
    for first in 0..group.actors {
        let (label, mut pending) = (digest(&(head, first)) as u32, vec![first]);
        while let Some(actor) = pending.pop() {
            if parts[actor].is_none() {
                parts[actor] = Some(label);
                pending.extend(stabilizer.iter().map(|places| usize::from(places[actor])));
            }
        }
    }
    parts.map(Option::unwrap_or_default)
}
