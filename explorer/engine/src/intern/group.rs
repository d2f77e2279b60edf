//! The renamings of actors that a system allows.

use raftcheck_system::{MAX_ACTORS, ServerId};
use smallvec::SmallVec;

/// A permutation of actors: for each actor, its new place.
pub type Places = [u8; MAX_ACTORS];

pub const fn identity<const N: usize>() -> [u8; N] {
    let mut places = [0; N];
    let mut place = 0;
    while place < N {
        places[place] = place as u8;
        place += 1;
    }
    places
}

pub fn inverse(places: &Places) -> Places {
    let mut inverse = *places;
    (0..)
        .zip(places)
        .for_each(|(actor, &place)| inverse[usize::from(place)] = actor);
    inverse
}

pub struct Permutation {
    pub places: Places,
    /// Indexes into [`Group::swaps`], in an order that composes to this permutation.
    pub swaps: SmallVec<u8, 24>,
}

/// Every permutation within each class, given by the swaps of neighbours that generate them.
#[derive(Clone, Debug)]
pub struct Group {
    pub actors: usize,
    /// The classes of interchangeable actors. Each has two or more, in rising order.
    pub classes: Vec<Vec<usize>>,
    pub swaps: Vec<Swap>,
}

#[derive(Clone, Debug)]
pub struct Swap {
    pub pair: (usize, usize),
    /// The new name of each actor.
    pub names: Vec<ServerId>,
}

impl Swap {
    /// The permutation `places`, followed by this swap.
    pub fn after(&self, places: &Places) -> Places {
        places.map(|place| {
            self.names
                .get(usize::from(place))
                .map_or(place, |name| name.0)
        })
    }
}

impl Group {
    pub fn new(actors: usize, classes: Vec<Vec<ServerId>>) -> Self {
        let mut classes: Vec<Vec<usize>> = classes
            .iter()
            .map(|class| class.iter().map(|id| id.index()).collect())
            .collect();
        classes.retain(|class| class.len() > 1);
        classes.iter_mut().for_each(|class| class.sort_unstable());
        let neighbours = classes.iter().flat_map(|class| class.windows(2));
        let swaps = neighbours.map(|pair| {
            let mut names: Vec<ServerId> = ServerId::all(actors).collect();
            names.swap(pair[0], pair[1]);
            Swap {
                pair: (pair[0], pair[1]),
                names,
            }
        });
        Self {
            actors,
            swaps: swaps.collect(),
            classes,
        }
    }

    /// The permutation that moves each actor to its place, which must be in its own class.
    pub fn permutation(&self, places: &[u8]) -> Permutation {
        let mut whole = Permutation {
            places: identity(),
            swaps: SmallVec::new(),
        };
        whole.places[..places.len()].copy_from_slice(places);
        let mut unsorted = whole.places;
        let out_of_order =
            |unsorted: &[u8], swap: &Swap| unsorted[swap.pair.0] > unsorted[swap.pair.1];
        while let Some(index) = self
            .swaps
            .iter()
            .position(|swap| out_of_order(&unsorted, swap))
        {
            let (a, b) = self.swaps[index].pair;
            unsorted.swap(a, b);
            whole.swaps.push(index as u8);
        }
        whole
    }

    /// The permutation that swaps two actors of one class.
    pub fn swap(&self, (a, b): (usize, usize)) -> Permutation {
        let mut places: Places = identity();
        places.swap(a, b);
        self.permutation(&places)
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn swaps_add_up_to_every_permutation_within_the_classes() {
        let class = |ids: &[u8]| ids.iter().copied().map(ServerId).collect();
        let group = Group::new(6, vec![class(&[5, 0, 2]), class(&[1, 4]), class(&[3])]);
        for (a, b) in [0, 2, 5]
            .into_iter()
            .permutations(3)
            .cartesian_product([[1, 4], [4, 1]])
        {
            let wanted = [a[0], b[0], a[1], 3, b[1], a[2]];
            let swaps = group
                .permutation(&wanted)
                .swaps
                .into_iter()
                .map(usize::from);
            let places = swaps.fold(identity(), |places, swap| group.swaps[swap].after(&places));
            assert_eq!(places[..6], wanted);
        }
    }
}
