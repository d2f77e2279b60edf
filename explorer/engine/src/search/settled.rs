//! The older keys of one table, sorted and packed.
//!
//! They lie in buckets by their high bits, so only the rest of each is stored. That takes under 7 bytes a
//! key in a set of 50 million, and less in a larger one. No bit of a key is lost.

use std::io;
use std::ops::Range;

use itertools::Itertools;
use memmap2::MmapMut;

use super::prefetch::prefetch;
use super::segment::home;

/// There are from half this many keys in a bucket to this many. More would save nothing, since each
/// bucket takes only 32 bits.
const KEYS_PER_BUCKET: usize = 32;

/// With this many high bits left out, the rest of a key lies within any 8 bytes that it starts in.
const LEAST_HIGH_BITS: u32 = 7;

pub struct Settled {
    /// How many keys come before each bucket, and then how many there are.
    starts: Box<[u32]>,
    /// The low `width` bits of each key. It is mapped, since an allocator would round it up.
    rests: MmapMut,
    width: u32,
}

impl Settled {
    /// Roughly.
    pub const KEY_BYTES: u64 = 7;

    /// The keys of `old`, and `more` that it lacks.
    pub fn new(old: Option<&Self>, more: impl Iterator<Item = u64>) -> io::Result<Self> {
        let more = more.sorted_unstable();
        let len = old.map_or(0, Self::len) + more.len();
        let high_bits =
            (len / KEYS_PER_BUCKET + 1).next_power_of_two().ilog2().max(LEAST_HIGH_BITS);
        let width = u64::BITS - high_bits;
        let mut rests = MmapMut::map_anon(len * width as usize / 8 + size_of::<u64>())?;
        #[cfg(target_os = "linux")]
        let _ = rests.advise(memmap2::Advice::PopulateWrite);
        let mut starts = vec![0; (1 << high_bits) + 1];
        let (mut more, mut bits, mut word) = (more.peekable(), 0, 0);
        let mut add = |key: u64| {
            starts[(key >> width) as usize + 1] += 1;
            word |= (key << high_bits >> high_bits) << (bits % 8);
            rests[bits / 8..][..size_of::<u64>()].copy_from_slice(&word.to_le_bytes());
            word = word.unbounded_shr((bits as u32 % 8 + width) / 8 * 8);
            bits += width as usize;
        };
        old.into_iter().flat_map(Self::keys).for_each(|key| {
            more.peeking_take_while(|&other| other < key).for_each(&mut add);
            add(key);
        });
        more.for_each(add);
        (1..starts.len()).for_each(|bucket| starts[bucket] += starts[bucket - 1]);
        Ok(Self { starts: starts.into(), rests, width })
    }

    pub fn len(&self) -> usize {
        self.starts[self.starts.len() - 1] as usize
    }

    /// In order.
    pub fn keys(&self) -> impl Iterator<Item = u64> {
        (0..self.starts.len() as u64 - 1).flat_map(move |bucket| {
            let first = bucket << self.width;
            self.bucket(first).map(move |place| first | self.rest(place))
        })
    }

    pub fn contains(&self, key: u64) -> bool {
        let (bucket, wanted, guess) = (self.bucket(key), self.rest_of(key), self.guess(key));
        let nearest = match guess < bucket.end && self.rest(guess) <= wanted {
            true => (guess..bucket.end).map(|place| self.rest(place)).find(|&rest| rest >= wanted),
            false => {
                (bucket.start..guess).map(|place| self.rest(place)).rfind(|&rest| rest <= wanted)
            }
        };
        nearest == Some(wanted)
    }

    /// Starts to fetch the memory that [`Self::contains`] is likely to need.
    pub fn prefetch(&self, key: u64) {
        let byte = self.guess(key) * self.width as usize / 8;
        prefetch(&self.rests[byte.saturating_sub(24)]);
        prefetch(&self.rests[(byte + 24).min(self.rests.len() - 1)]);
    }

    /// The places of the keys that have the same high bits.
    #[inline(always)]
    fn bucket(&self, key: u64) -> Range<usize> {
        let bucket = (key >> self.width) as usize;
        self.starts[bucket] as usize..self.starts[bucket + 1] as usize
    }

    /// Where `key` would be if those in its bucket were evenly spread.
    #[inline(always)]
    fn guess(&self, key: u64) -> usize {
        let bucket = self.bucket(key);
        bucket.start + home(key << (u64::BITS - self.width), bucket.len())
    }

    #[inline(always)]
    fn rest_of(&self, key: u64) -> u64 {
        key & ((1 << self.width) - 1)
    }

    #[inline(always)]
    fn rest(&self, place: usize) -> u64 {
        let bit = place * self.width as usize;
        let bytes = self.rests[bit / 8..].first_chunk().expect("a word of padding ends them");
        self.rest_of(u64::from_le_bytes(*bytes) >> (bit % 8))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn it_agrees_with_an_ordered_set_on_keys_that_differ_in_one_bit() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut old, mut twin) = (None, BTreeSet::new());
        let neighbours = |key: u64| (0..u64::BITS).map(move |bit| key ^ 1 << bit);
        for count in [0, 1, 1, 30, 3_000, 3_000, 3_000, 9_000, 20_000] {
            let mut keys = (0..count).map(|_| rng.u64(..)).collect_vec();
            if count > 1 {
                keys.extend(neighbours(keys[0]).chain([1, u64::MAX]));
            }
            let more = keys.into_iter().filter(|&key| twin.insert(key));
            let settled = Settled::new(old.as_ref(), more).unwrap();
            assert!(settled.keys().eq(twin.iter().copied()));
            let near = twin.iter().step_by(7).flat_map(|&key| neighbours(key));
            for key in near.chain(twin.iter().copied()).chain([0, u64::MAX]) {
                settled.prefetch(key);
                assert_eq!(settled.contains(key), twin.contains(&key), "{key:x}");
            }
            old = Some(settled);
        }
    }
}
