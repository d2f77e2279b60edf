//! Sharing out a BFS level among threads.
//!
//! Each thread goes on with the blocks that it made itself, in order, since neighbouring states
//! need the same cached answers and have the same successors. A thread that runs out steals the far
//! half of the largest share that is left. With one queue for all threads, a search takes 10% to
//! 80% longer.

use std::collections::VecDeque;

use parking_lot::Mutex;

pub struct Shares<T>(Vec<Mutex<VecDeque<T>>>);

impl<T> Shares<T> {
    /// Takes one share for each thread.
    pub fn new(shares: impl IntoIterator<Item = impl IntoIterator<Item = T>>) -> Self {
        Self(
            shares
                .into_iter()
                .map(|share| Mutex::new(share.into_iter().collect()))
                .collect(),
        )
    }

    /// The items that have not been taken, by thread.
    pub fn into_rest(self) -> Vec<Vec<T>> {
        self.0
            .into_iter()
            .map(|share| share.into_inner().into())
            .collect()
    }

    /// The next item for `thread`, or `None` once nothing is left but what other threads are about
    /// to take.
    pub fn take(&self, thread: usize) -> Option<T> {
        if let Some(own) = self.0[thread].lock().pop_front() {
            return Some(own);
        }
        let mut largest = self.0.iter().max_by_key(|share| share.lock().len())?.lock();
        let middle = largest.len() / 2;
        let mut half = largest.split_off(middle);
        drop(largest);
        let first = half.pop_front();
        *self.0[thread].lock() = half;
        first
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn every_item_is_taken_once_whoever_had_it() {
        let shares = &Shares::new([0..9_000, 0..0, 9_000..9_001, 9_001..10_000]);
        let taken = std::thread::scope(|scope| {
            let threads = (0..4).map(|thread| {
                scope.spawn(move || std::iter::from_fn(|| shares.take(thread)).collect_vec())
            });
            threads
                .collect_vec()
                .into_iter()
                .flat_map(|thread| thread.join().unwrap())
                .collect_vec()
        });
        assert!(taken.into_iter().sorted().eq(0..10_000));
    }
}
