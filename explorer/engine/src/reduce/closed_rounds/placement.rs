//! Every way to place one value's terms on, between, below and above another's.
//!
//! There are many such placements, but code that only compares terms cannot tell two apart unless
//! it compares a pair on which they differ. So one is tried, its comparisons say which others would
//! run alike, and only the rest are tried next.

use std::cmp::Ordering;
use std::convert::Infallible;

use itertools::Itertools;
use raftcheck_system::numbering::{Comparison, TermUsage};

/// The fixed value's nonzero terms are numbered `STRIDE`, `2 * STRIDE`, and so on, which leaves room
/// for the placed value's terms between them.
pub const STRIDE: u16 = 256;

/// A bit for each place of a term: `2 * k - 1` is on the fixed value's k-th term, and `2 * k` is
/// between that and the next.
pub type Positions = u64;

/// The most distinct terms that either value may hold.
pub const MAX_TERMS: usize = 31;

/// The places below the fixed term of this `rank`. Rank 0 is term 0.
pub fn below(rank: usize) -> Positions {
    (1 << (2 * rank).saturating_sub(1)) - 1
}

pub fn above(rank: usize) -> Positions {
    Positions::MAX << (2 * rank)
}

/// The places allowed to each of the placed value's nonzero terms, lowest term first.
#[derive(Clone, Copy)]
pub struct Region {
    terms: usize,
    places: [Positions; MAX_TERMS],
}

impl Region {
    /// Every placement of `placed` terms among `fixed` ones.
    pub fn all(placed: usize, fixed: usize) -> Self {
        Self {
            terms: placed,
            places: [(1 << (2 * fixed + 1)) - 1; MAX_TERMS],
        }
    }

    /// Those placements that put the term of this `rank`, from 1, in one of the `places`.
    pub fn with(mut self, rank: usize, places: Positions) -> Self {
        self.places[rank - 1] &= places;
        self
    }

    /// Calls `run` with enough placements to stand for all in the region. It is given the new number
    /// of each rank, from 0, and leaves in `usage` what it compared.
    pub fn cover<E>(
        mut self,
        usage: &mut TermUsage,
        run: &mut impl FnMut(&[u16], &mut TermUsage) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(numbers) = self.pick(true).or_else(|| self.pick(false)) else {
            return Ok(());
        };
        let numbers = &numbers[..=self.terms];
        run(numbers, usage)?;
        let alike = self.alike(numbers, &usage.compared);
        for term in 0..self.terms {
            if alike.places[term] != self.places[term] {
                self.with(term + 1, !alike.places[term]).cover(usage, run)?;
                self.places[term] = alike.places[term];
            }
        }
        Ok(())
    }

    /// The numbers of every placement in the region, among so many `fixed` terms.
    pub fn each(self, fixed: usize) -> Vec<Vec<u16>> {
        let mut all = Vec::new();
        let mut compare_all = |numbers: &[u16], usage: &mut TermUsage| {
            let pairs = numbers.iter().cartesian_product(1..=fixed as u16);
            usage.compared = Vec::from_iter(pairs.map(|(&placed, rank)| Comparison {
                numbers: [placed, rank * STRIDE],
                ordered: true,
            }));
            all.push(numbers.to_vec());
            Ok::<(), Infallible>(())
        };
        let Ok(()) = self.cover(&mut TermUsage::default(), &mut compare_all);
        all
    }

    /// The numbers of the lowest placement. A term that lies on a fixed one looks compared whenever
    /// that one is, so it pays to `avoid_fixed`.
    fn pick(&self, avoid_fixed: bool) -> Option<[u16; MAX_TERMS + 1]> {
        const GAPS: Positions = 0x5555_5555_5555_5555;
        let mut numbers = [0; MAX_TERMS + 1];
        let mut floor = 0;
        for (rank, places) in (1..).zip(&self.places[..self.terms]) {
            let free = Some(places & Positions::MAX << floor).filter(|&free| free != 0)?;
            let place = if avoid_fixed && free & GAPS != 0 {
                free & GAPS
            } else {
                free
            }
            .trailing_zeros() as u16;
            numbers[usize::from(rank)] =
                place.div_ceil(2) * STRIDE + if place.is_multiple_of(2) { rank } else { 0 };
            // Two terms can share a gap, but cannot both equal one fixed term.
            floor = place + place % 2;
        }
        Some(numbers)
    }

    /// The part of the region in which all that was `compared` would come out as under `numbers`.
    fn alike(mut self, numbers: &[u16], compared: &[Comparison]) -> Self {
        for &Comparison {
            numbers: [a, b],
            ordered,
        } in compared
        {
            for (placed, fixed) in [(a, b), (b, a)]
                .into_iter()
                .filter(|(_, fixed)| *fixed != 0 && fixed.is_multiple_of(STRIDE))
            {
                let Some(term) = numbers[1..].iter().position(|&number| number == placed) else {
                    continue;
                };
                let below = below((fixed / STRIDE).into());
                let above = above((fixed / STRIDE).into());
                self.places[term] &= match placed.cmp(&fixed) {
                    Ordering::Equal => !(below | above),
                    _ if !ordered => below | above,
                    Ordering::Less => below,
                    Ordering::Greater => above,
                };
            }
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use raftcheck_system::numbering::{term, watch};

    use super::*;

    /// A program whose next comparison depends on how the last came out.
    fn decide(program: &[(usize, u16, bool)], numbers: &[u16]) -> Vec<isize> {
        let mut answers = Vec::new();
        let mut at = 0;
        while let Some(&(placed, fixed, ordered)) = program.get(at) {
            let placed = term(numbers[placed]);
            let fixed = term(fixed * STRIDE);
            let answer = if ordered {
                placed.cmp(&fixed) as isize
            } else {
                isize::from(fixed == placed)
            };
            at += (answer + 2) as usize;
            answers.push(answer);
        }
        answers
    }

    #[test]
    fn the_placements_are_counted_by_the_delannoy_numbers() {
        let count = |placed, fixed| Region::all(placed, fixed).each(fixed).len();
        assert_eq!([count(1, 3), count(2, 2), count(3, 3)], [7, 13, 63]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn covering_meets_every_behaviour_that_trying_all_does(
            program in prop::collection::vec((0..=4usize, 0..=3u16, any::<bool>()), 0..12),
        ) {
            let candidates = (0..=3).flat_map(|fixed| (0..=4).map(move |gap| fixed * STRIDE + gap)).skip(1);
            let all: BTreeSet<_> =
                candidates.combinations(4).map(|numbers| decide(&program, &[&[0], &numbers[..]].concat())).collect();
            let mut met = BTreeSet::new();
            let mut run = |numbers: &[u16], usage: &mut TermUsage| {
                met.insert(watch(usage, || decide(&program, numbers)));
                if numbers.is_sorted_by(|a, b| a < b) { Ok(()) } else { Err(numbers.to_vec()) }
            };
            prop_assert_eq!(Region::all(4, 3).cover(&mut TermUsage::default(), &mut run), Ok(()));
            prop_assert_eq!(met, all);
        }
    }
}
