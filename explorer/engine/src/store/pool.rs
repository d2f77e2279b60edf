//! Interning values together with all their renamings.

use std::ops::Range;

use dashmap::DashMap;
use foldhash::fast::RandomState;
use hashbrown::HashMap;
use parking_lot::Mutex;
use raftcheck_system::{MAX_ACTORS, Renaming, ServerId, Value};

use super::{Group, Id, Permutation, digest};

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

struct Item<T> {
    value: T,
    info: Info,
    /// The value under each swap of the group.
    swapped: [Id; MAX_ACTORS],
    /// Where all its renamings are.
    orbit: Range<Id>,
}

/// A set of values that is closed under renaming, so that renaming an id is a walk in a table.
pub struct Pool<T> {
    group: Group,
    ids: DashMap<u128, Id, RandomState>,
    items: boxcar::Vec<Item<T>>,
    adding: Mutex<()>,
}

impl<T: Value> Pool<T> {
    pub fn new(group: &Group) -> Self {
        Self {
            group: group.clone(),
            ids: DashMap::default(),
            items: boxcar::Vec::new(),
            adding: Mutex::new(()),
        }
    }

    pub fn intern(&self, value: &T) -> Id {
        let digest = digest(value);
        if let Some(id) = self.find(digest, value) {
            return id;
        }
        let mut orbit = self.orbit(value, digest);
        label_parts(&self.group, &mut orbit);
        let _adding = self.adding.lock();
        if let Some(id) = self.find(digest, value) {
            return id;
        }
        let first = self.len();
        let places = first..first + orbit.len() as Id;
        for mut item in orbit {
            item.swapped.iter_mut().for_each(|id| *id += first);
            self.items.push(Item { orbit: places.clone(), ..item });
        }
        // Only now can another thread learn an id, so it finds the whole orbit in place.
        for id in places {
            self.ids.insert(self.info(id).digest, id);
        }
        first
    }

    /// The same, but sooner if the `guess` is right.
    pub fn intern_like(&self, value: &T, guess: Option<Id>) -> Id {
        guess.filter(|&guess| self.get(guess) == value).unwrap_or_else(|| self.intern(value))
    }

    pub fn len(&self) -> Id {
        Id::try_from(self.items.count()).expect("fewer than 2^32 distinct values")
    }

    pub fn with_digest(&self, digest: u128) -> Option<Id> {
        self.ids.get(&digest).map(|id| *id)
    }

    pub fn digests(&self) -> impl ExactSizeIterator<Item = u128> {
        (0..self.len()).map(|id| self.info(id).digest)
    }

    pub fn get(&self, id: Id) -> &T {
        &self.items[id as usize].value
    }

    pub fn info(&self, id: Id) -> &Info {
        &self.items[id as usize].info
    }

    pub fn swapped(&self, id: Id, swap: usize) -> Id {
        self.items[id as usize].swapped[swap]
    }

    pub fn renamings(&self, id: Id) -> Range<Id> {
        self.items[id as usize].orbit.clone()
    }

    /// If the value names no actor but its `owner`, the same id for it whoever owns it.
    pub fn anonymous(&self, id: Id, owner: Option<ServerId>) -> Option<Id> {
        let class = self
            .group
            .classes
            .iter()
            .find(|class| owner.is_some_and(|owner| class.contains(&owner.index())));
        let orbit = self.renamings(id);
        (orbit.len() == class.map_or(1, Vec::len)).then_some(orbit.start)
    }

    /// The same for all renamings of the value, and for no other.
    pub fn least_digest(&self, id: Id) -> u128 {
        self.renamings(id).fold(u128::MAX, |least, id| least.min(self.info(id).digest))
    }

    pub fn renamed(&self, mut id: Id, permutation: &Permutation) -> Id {
        self.group.spell(permutation, |swap| id = self.swapped(id, swap));
        id
    }

    fn find(&self, digest: u128, value: &T) -> Option<Id> {
        let id = self.with_digest(digest)?;
        assert_same(self.get(id), value);
        Some(id)
    }

    /// Every renaming of `value`, itself first, with `swapped` counted from there.
    fn orbit(&self, value: &T, first: u128) -> Vec<Item<T>> {
        let item = |value, digest| Item {
            value,
            info: Info { digest, parts: [0; MAX_ACTORS] },
            swapped: [0; MAX_ACTORS],
            orbit: 0..0,
        };
        let mut orbit = vec![item(value.clone(), first)];
        let mut places: HashMap<u128, Id> = HashMap::from_iter([(first, 0)]);
        let mut next = 0;
        while next < orbit.len() {
            for (index, swap) in self.group.swaps.iter().enumerate() {
                let renamed = Renaming::servers(&swap.names).of(&orbit[next].value);
                let (digest, end) = (digest(&renamed), orbit.len() as Id);
                let place = *places.entry(digest).or_insert(end);
                if place == end {
                    orbit.push(item(renamed, digest));
                } else {
                    assert_same(&orbit[place as usize].value, &renamed);
                }
                orbit[next].swapped[index] = place;
            }
            next += 1;
        }
        for (place, member) in orbit.iter().enumerate() {
            let returns =
                |swap: usize| orbit[member.swapped[swap] as usize].swapped[swap] as usize == place;
            assert!(
                (0..self.group.swaps.len()).all(returns),
                "`Rename` loses part of {:?}",
                member.value
            );
        }
        orbit
    }
}

fn assert_same<T: Value>(known: &T, value: &T) {
    assert!(known == value, "`Hash` does not tell {known:?} from {value:?}");
}

/// Gives one label to each set of (member, actor) pairs that renaming carries into each other.
fn label_parts<T>(group: &Group, orbit: &mut [Item<T>]) {
    let mut seen = vec![[false; MAX_ACTORS]; orbit.len()];
    // Every such set has a pair with the member of least digest, which makes labels stable.
    let least = (0..orbit.len())
        .min_by_key(|&member| orbit[member].info.digest)
        .expect("an orbit has a member");
    for actor in 0..group.actors {
        let label = digest(&(orbit[least].info.digest, actor)) as u32;
        let mut pending = vec![(least, actor)];
        while let Some((member, actor)) = pending.pop() {
            if std::mem::replace(&mut seen[member][actor], true) {
                continue;
            }
            orbit[member].info.parts[actor] = label;
            for (index, swap) in group.swaps.iter().enumerate() {
                pending.push((orbit[member].swapped[index] as usize, swap.names[actor].index()));
            }
        }
    }
}
