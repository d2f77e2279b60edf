//! Every way to place one value's terms on, between, below and above another's.
//!
//! There are many such placements, but code that only compares terms cannot tell two apart unless
//! it compares a pair on which they differ. So one is tried, its comparisons say which others would
//! run alike, and only the rest are tried next.

use std::ops::RangeInclusive;

/// The fixed value's nonzero terms are numbered `STRIDE`, `2 * STRIDE`, and so on, which leaves room
/// for the placed value's terms between them.
pub const STRIDE: u16 = 256;

/// A place for a term: `2 * k - 1` is on the fixed value's k-th term, and `2 * k` just above it.
pub type Place = u8;

/// The most distinct terms that either value may hold.
pub const MAX_TERMS: usize = 24;

/// The places allowed to each of the placed value's nonzero terms, lowest term first.
#[derive(Clone, Copy)]
pub struct Region {
    terms: usize,
    low: [Place; MAX_TERMS],
    high: [Place; MAX_TERMS],
}

pub fn on(rank: usize) -> Place {
    2 * rank as Place - 1
}

impl Region {
    /// Every placement of `placed` terms among `fixed` ones.
    pub fn all(placed: usize, fixed: usize) -> Self {
        Self { terms: placed, low: [0; MAX_TERMS], high: [2 * fixed as Place; MAX_TERMS] }
    }

    /// Those placements that put the term of this `rank`, from 1, within `places`.
    pub fn with(mut self, rank: usize, places: RangeInclusive<Place>) -> Self {
        self.low[rank - 1] = self.low[rank - 1].max(*places.start());
        self.high[rank - 1] = self.high[rank - 1].min(*places.end());
        self
    }

    /// Calls `run` with enough placements to stand for all in the region. It is given the new number
    /// of each rank, from 0, and fills in the pairs of numbers that it compared.
    pub fn cover<E>(
        self,
        run: &mut impl FnMut(&[u16], &mut Vec<(u16, u16)>) -> Result<(), E>,
        compared: &mut Vec<(u16, u16)>,
    ) -> Result<(), E> {
        let Some(places) = self.pick(true).or_else(|| self.pick(false)) else { return Ok(()) };
        let mut numbers = [0; MAX_TERMS + 1];
        for (rank, &place) in (1..).zip(&places[..self.terms]) {
            numbers[usize::from(rank)] =
                u16::from(place).div_ceil(2) * STRIDE + if place % 2 == 0 { rank } else { 0 };
        }
        compared.clear();
        run(&numbers[..=self.terms], compared)?;
        let alike = self.alike(&places, &numbers, compared);
        let mut rest = self;
        for (term, rank) in (0..self.terms).zip(1..) {
            let (low, high) = (alike.low[term], alike.high[term]);
            if low > rest.low[term] {
                rest.with(rank, 0..=low - 1).cover(run, compared)?;
            }
            if high < rest.high[term] {
                rest.with(rank, high + 1..=Place::MAX).cover(run, compared)?;
            }
            rest = rest.with(rank, low..=high);
        }
        Ok(())
    }

    /// The lowest placement. A term that lies on a fixed one looks compared whenever that one is, so
    /// it pays to `avoid_fixed`.
    fn pick(&self, avoid_fixed: bool) -> Option<[Place; MAX_TERMS]> {
        let (mut places, mut floor) = ([0; MAX_TERMS], 0);
        for (term, place) in places[..self.terms].iter_mut().enumerate() {
            *place = self.low[term].max(floor);
            if *place > self.high[term] {
                return None;
            }
            if avoid_fixed && *place % 2 == 1 && *place < self.high[term] {
                *place += 1;
            }
            // Two terms can share a gap, but cannot both equal one fixed term.
            floor = *place + *place % 2;
        }
        Some(places)
    }

    /// The part of the region in which all of `compared` would come out as under `places`.
    fn alike(mut self, places: &[Place], numbers: &[u16], compared: &[(u16, u16)]) -> Self {
        for (placed, fixed) in compared.iter().flat_map(|&(a, b)| [(a, b), (b, a)]) {
            if fixed == 0 || fixed % STRIDE != 0 {
                continue;
            }
            let Some(term) = numbers[1..=self.terms].iter().position(|&number| number == placed)
            else {
                continue;
            };
            let pivot = on(usize::from(fixed / STRIDE));
            let side = match places[term].cmp(&pivot) {
                std::cmp::Ordering::Less => 0..=pivot - 1,
                std::cmp::Ordering::Equal => pivot..=pivot,
                std::cmp::Ordering::Greater => pivot + 1..=Place::MAX,
            };
            self = self.with(term + 1, side);
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use std::cmp::Ordering;
    use std::collections::BTreeSet;

    use itertools::Itertools;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// A program whose next comparison depends on how the last came out.
    fn decide(
        program: &[(usize, u16)],
        numbers: &[u16],
        compared: &mut Vec<(u16, u16)>,
    ) -> Vec<Ordering> {
        let (mut answers, mut at) = (Vec::new(), 0);
        while let Some(&(placed, fixed)) = program.get(at) {
            compared.push((numbers[placed], fixed * STRIDE));
            let answer = numbers[placed].cmp(&(fixed * STRIDE));
            at += (answer as isize + 2) as usize;
            answers.push(answer);
        }
        answers
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn covering_meets_every_behaviour_that_trying_all_does(
            program in prop::collection::vec((0..=4usize, 0..=3u16), 0..12),
        ) {
            let candidates = (0..=3).flat_map(|fixed| (0..=4).map(move |gap| fixed * STRIDE + gap)).skip(1);
            let all: BTreeSet<_> = candidates
                .combinations(4)
                .map(|numbers| decide(&program, &[&[0], &numbers[..]].concat(), &mut Vec::new()))
                .collect();
            let mut met = BTreeSet::new();
            let mut run = |numbers: &[u16], compared: &mut Vec<(u16, u16)>| {
                met.insert(decide(&program, numbers, compared));
                if numbers.is_sorted_by(|a, b| a < b) { Ok(()) } else { Err(numbers.to_vec()) }
            };
            prop_assert_eq!(Region::all(4, 3).cover(&mut run, &mut Vec::new()), Ok(()));
            prop_assert_eq!(met, all);
        }
    }
}
