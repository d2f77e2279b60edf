//! The renamings of actors that a system allows.

use raftcheck_system::{MAX_ACTORS, ServerId};

/// For each old position, the new one.
pub type Permutation = [u8];

/// Every permutation within each class, given by the swaps of neighbours that generate them.
#[derive(Clone, Debug)]
pub struct Group {
    pub actors: usize,
    /// Each with two actors or more, in rising order.
    pub classes: Vec<Vec<usize>>,
    pub swaps: Vec<Swap>,
}

#[derive(Clone, Debug)]
pub struct Swap {
    pub pair: (usize, usize),
    /// The new name of each actor.
    pub names: Vec<ServerId>,
}

impl Group {
    pub fn new(actors: usize, classes: Vec<Vec<ServerId>>) -> Self {
        let mut classes: Vec<Vec<usize>> =
            classes.iter().map(|class| class.iter().map(|id| id.index()).collect()).collect();
        classes.retain(|class| class.len() > 1);
        classes.iter_mut().for_each(|class| class.sort_unstable());
        let neighbours = classes.iter().flat_map(|class| class.windows(2));
        let swaps = neighbours.map(|pair| {
            let mut names: Vec<ServerId> = ServerId::all(actors).collect();
            names.swap(pair[0], pair[1]);
            Swap { pair: (pair[0], pair[1]), names }
        });
        Self { actors, swaps: swaps.collect(), classes }
    }

    /// Calls `apply` with the index of each swap, in an order that adds up to `permutation`.
    pub fn spell(&self, permutation: &Permutation, mut apply: impl FnMut(usize)) {
        let mut heading = [0; MAX_ACTORS];
        heading[..self.actors].copy_from_slice(permutation);
        let out_of_order =
            |heading: &[u8], swap: &Swap| heading[swap.pair.0] > heading[swap.pair.1];
        while let Some(index) = self.swaps.iter().position(|swap| out_of_order(&heading, swap)) {
            let (a, b) = self.swaps[index].pair;
            heading.swap(a, b);
            apply(index);
        }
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
        for (a, b) in [0, 2, 5].into_iter().permutations(3).cartesian_product([[1, 4], [4, 1]]) {
            let wanted = [a[0], b[0], a[1], 3, b[1], a[2]];
            let mut names = [0, 1, 2, 3, 4, 5];
            group.spell(&wanted, |swap| {
                names = names.map(|name| group.swaps[swap].names[usize::from(name)].0)
            });
            assert_eq!(names, wanted);
        }
    }
}
