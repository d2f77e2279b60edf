//! The terms of a log's entries, as one run for each term.

use crate::{Index, Term};

/// Up to `base`, the entries are those of the committed log, so methods that read entries are given that.
/// The committed log's own entries up to its `base` are forgotten.
#[derive(Clone, Debug, Default)]
pub(crate) struct Log {
    base: Index,
    runs: Vec<Run>,
}

/// The entries after the run before this one, up to `last`.
#[derive(Clone, Copy, Debug)]
struct Run {
    last: Index,
    /// `None` if the records do not show it.
    term: Option<Term>,
}

impl Log {
    /// The committed log up to `last`.
    pub fn committed_up_to(last: Index) -> Self {
        Self {
            base: last,
            runs: Vec::new(),
        }
    }

    /// A log of which only the end is known.
    pub fn ending_in(last: Index, term: Option<Term>) -> Self {
        let mut log = Self::default();
        // No entry has a term below 1, or above that of a later one.
        log.extend(last.saturating_sub(1), term.filter(|&term| term == 1));
        log.extend(last, term);
        log
    }

    pub fn last(&self) -> Index {
        self.runs.last().map_or(self.base, |run| run.last)
    }

    /// `None` if it is unknown or past the end. Index 0 has term 0.
    pub fn term_at(&self, index: Index, committed: &Self) -> Option<Term> {
        match index {
            0 => Some(0),
            _ => self.run_at(index, committed)?.term,
        }
    }

    /// Whether the log has an entry of `term` at `index`, if that is known.
    pub fn holds(&self, index: Index, term: Option<Term>, committed: &Self) -> Option<bool> {
        if index > self.last() {
            return Some(false);
        }
        Some(self.term_at(index, committed)? == term?)
    }

    /// Adds entries of `term` until the log reaches `last`.
    pub fn extend(&mut self, last: Index, term: Option<Term>) {
        if last > self.last() {
            self.runs.pop_if(|run| run.term == term);
            self.runs.push(Run { last, term });
        }
    }

    /// Adds the entries that `other` has past this log's end, up to `last`.
    pub fn extend_from(&mut self, other: &Self, last: Index, committed: &Self) {
        while self.last() < last
            && let Some(run) = other.run_at(self.last() + 1, committed)
        {
            self.extend(run.last.min(last), run.term);
        }
    }

    /// Removes the entries after `last`.
    pub fn truncate(&mut self, last: Index) {
        if last <= self.base {
            *self = Self::committed_up_to(last);
        } else if last < self.last() {
            let place = self.place_of(last);
            self.runs.truncate(place + 1);
            self.runs[place].last = last;
        }
    }

    /// Drops its own record of the entries up to `index`, which are those of the committed log.
    pub fn rebase(&mut self, index: Index) {
        self.runs.drain(..self.place_of(index + 1));
        self.base = self.base.max(index);
    }

    /// For the committed log: forgets the older half once it has more than `limit` runs.
    pub fn forget_beyond(&mut self, limit: usize) {
        if self.runs.len() > limit {
            self.rebase(self.runs[limit / 2].last);
        }
    }

    /// A copy that knows only the last few `runs`.
    pub fn tail(&self, runs: usize) -> Self {
        let mut tail = Self {
            base: self.base,
            runs: self.runs[self.runs.len().saturating_sub(runs)..].to_vec(),
        };
        if self.runs.len() > runs {
            tail.runs[0].term = None;
        }
        tail
    }

    /// The first index, up to `last`, at which the two logs are known to have different entries.
    pub fn first_conflict(&self, other: &Self, last: Index, committed: &Self) -> Option<Index> {
        let mut index = self.base.min(other.base) + 1;
        while index <= last {
            let own = self.run_at(index, committed)?;
            let theirs = other.run_at(index, committed)?;
            if own.term.zip(theirs.term).is_some_and(|(a, b)| a != b) {
                return Some(index);
            }
            index = own.last.min(theirs.last) + 1;
        }
        None
    }

    /// The first entry of this log that `other` is known to lack.
    pub fn first_missing_from(&self, other: &Self, committed: &Self) -> Option<Index> {
        self.first_conflict(other, self.last(), committed)
            .or((other.last() < self.last()).then_some(other.last() + 1))
    }

    fn run_at(&self, index: Index, committed: &Self) -> Option<Run> {
        if index > self.base {
            return self.runs.get(self.place_of(index)).copied();
        }
        let run = match committed.runs.get(committed.place_of(index)) {
            Some(&run) if index > committed.base => run,
            _ => Run {
                last: committed.base.max(index),
                term: None,
            },
        };
        Some(Run {
            last: run.last.min(self.base),
            ..run
        })
    }

    fn place_of(&self, index: Index) -> usize {
        self.runs.partition_point(|run| run.last < index)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    type Plain = Vec<Option<Term>>;

    fn plain() -> impl Strategy<Value = Plain> {
        prop::collection::vec(prop::option::weighted(0.9, 1..3u64), 0..8)
    }

    /// A log that begins with `shared` committed entries, beside a plain list of its terms.
    fn twins(committed: &Plain, shared: usize, own: &Plain) -> (Log, Plain) {
        let shared = shared.min(committed.len());
        let plain = [&committed[..shared], own].concat();
        let mut log = Log::default();
        (1..)
            .zip(&plain)
            .for_each(|(index, term)| log.extend(index, *term));
        log.rebase(shared as Index);
        (log, plain)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn runs_agree_with_a_plain_list(
            whole in plain(), a in plain(), b in plain(), shared in [0..8usize, 0..8], cut in 0..16usize,
        ) {
            let (committed, _) = twins(&whole, 0, &whole);
            let (mut first, mut plain_first) = twins(&whole, shared[0], &a);
            let (second, plain_second) = twins(&whole, shared[1], &b);
            let conflict = plain_first.iter().zip(&plain_second)
                .position(|(a, b)| a.is_some() && b.is_some() && a != b);
            prop_assert_eq!(
                first.first_conflict(&second, 99, &committed),
                conflict.map(|place| place as Index + 1)
            );

            first.truncate(cut as Index);
            plain_first.truncate(cut);
            first.extend_from(&second, 99, &committed);
            plain_first.extend(plain_second.iter().skip(plain_first.len()));
            let terms: Plain = (1..=first.last()).map(|index| first.term_at(index, &committed)).collect();
            prop_assert_eq!(terms, plain_first);
        }
    }
}
