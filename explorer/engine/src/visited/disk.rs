//! The disk tier of the visited set, with delayed duplicate detection.
//!
//! Nothing is looked up on disk one key at a time. The search goes on with an empty set in memory,
//! and now and then reads the disk from end to end to learn which of its new keys are old after
//! all.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::sync::atomic::Ordering::Relaxed;

use fixedbitset::FixedBitSet;
use rayon::prelude::*;

use super::prefetch::prefetch;
use super::segment::{Address, SEGMENTS, Segment, TABLES_PER_SEGMENT, home};
use super::set::Visited;
use crate::capacity::Capacity;
use crate::checkpoint::{Reader, Writer, get, put};
use crate::state::Fingerprint;

/// The size of the filter in [`DiskTier::duplicates`], in bits for each slot in memory.
const FILTER_BITS: usize = 16;

/// A file for each segment, or no files while nothing has spilled. Each spill appends to a file one
/// list of keys for each of its segment's tables.
#[derive(Default)]
pub struct DiskTier(Vec<File>);

/// For each segment, the places of the keys that are on disk too.
pub struct Duplicates(Vec<FixedBitSet>);

impl Duplicates {
    /// Calls `keep` with the place of each of the `sums`, all of which are in memory, that is not on disk.
    pub fn for_each_new(
        &self,
        segments: &[Segment],
        sums: &[Fingerprint],
        mut keep: impl FnMut(usize),
    ) {
        let addresses = || sums.iter().map(|&sum| Address::from(sum));
        for address in addresses() {
            let segment = &segments[address.segment()];
            prefetch(&segment.table(address.table_in_segment())[home(address.key, segment.slots)]);
        }
        for (place, address) in addresses().enumerate() {
            let slot = segments[address.segment()].find(address.table_in_segment(), address.key);
            if !slot.is_some_and(|slot| self.0[address.segment()].contains(slot)) {
                keep(place);
            }
        }
    }
}

impl DiskTier {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Reads the whole disk tier, to find the keys in memory that it has too.
    pub fn duplicates(&mut self, segments: &[Segment]) -> io::Result<Duplicates> {
        let compare = |(file, segment): (&mut File, &Segment)| {
            let mut duplicates = FixedBitSet::with_capacity(TABLES_PER_SEGMENT * segment.slots);
            // Few keys on disk are in memory too, and a crowded table is slow to say that it lacks
            // one. So a Bloom filter with one hash answers first. Without it, a search that spills
            // takes 30% longer.
            let bits = FILTER_BITS * segment.slots;
            let mut filter = FixedBitSet::with_capacity(TABLES_PER_SEGMENT * bits);
            for table in 0..TABLES_PER_SEGMENT {
                segment
                    .table(table)
                    .iter()
                    .for_each(|key| filter.insert(table * bits + home(key.load(Relaxed), bits)));
            }
            file.rewind()?;
            each_list(&mut BufReader::new(file), |table, keys| {
                let likely = keys
                    .iter()
                    .filter(|&&key| filter.contains(table * bits + home(key, bits)));
                duplicates.extend(likely.filter_map(|&key| segment.find(table, key)));
            })
            .map(|()| duplicates)
        };
        let mut duplicates: Vec<_> = self
            .0
            .par_iter_mut()
            .zip(segments)
            .map(compare)
            .collect::<Result<_, _>>()?;
        duplicates.resize(SEGMENTS, FixedBitSet::new());
        Ok(Duplicates(duplicates))
    }

    /// Appends the keys in memory that are not `duplicates`.
    pub fn absorb(
        &mut self,
        capacity: &Capacity,
        segments: &[Segment],
        duplicates: &Duplicates,
    ) -> io::Result<()> {
        while self.0.len() < SEGMENTS {
            self.0.push(capacity.file()?);
        }
        (&mut self.0, segments, &duplicates.0)
            .into_par_iter()
            .try_for_each(|(file, segment, duplicates)| {
                file.seek(SeekFrom::End(0))?;
                let mut out = BufWriter::new(file);
                write_lists(&mut out, segment, duplicates)?;
                out.flush()
            })
    }

    /// Writes the whole set: for each segment, what is on disk and then what is only in memory.
    pub fn save(&mut self, segments: &[Segment], out: &mut Writer) -> io::Result<()> {
        let duplicates = self.duplicates(segments)?;
        for (place, (segment, duplicates)) in segments.iter().zip(&duplicates.0).enumerate() {
            let on_disk = self
                .0
                .get(place)
                .map_or(Ok(0), |file| file.metadata().map(|file| file.len()))?;
            let listed = (0..TABLES_PER_SEGMENT).map(|table| 1 + segment.keys(table).count());
            let only_in_memory = listed.sum::<usize>() - duplicates.count_ones(..);
            put(out, &[on_disk + (only_in_memory * size_of::<u64>()) as u64])?;
            if let Some(file) = self.0.get_mut(place) {
                file.rewind()?;
                io::copy(file, out)?;
            }
            write_lists(out, segment, duplicates)?;
        }
        Ok(())
    }

    /// Reads a saved set into `in_memory`, which [`Visited::for_keys`] made for it. If there was no
    /// memory for that, it goes to disk.
    pub fn restore(
        from: &mut Reader,
        mut in_memory: Option<Visited>,
        capacity: &Capacity,
    ) -> io::Result<(Visited, Self)> {
        let mut disk = Self::default();
        for place in 0..SEGMENTS {
            let length = get::<u64>(from)?[0];
            let mut lists = from.take(length);
            match &mut in_memory {
                Some(in_memory) => {
                    let segment = &mut in_memory.segments()[place];
                    each_list(&mut lists, |table, keys| segment.extend(table, keys))?;
                }
                None => {
                    let mut file = capacity.file()?;
                    io::copy(&mut lists, &mut file)?;
                    disk.0.push(file);
                }
            }
        }
        Ok((in_memory.unwrap_or_else(Visited::new), disk))
    }
}

fn write_lists(
    out: &mut impl Write,
    segment: &Segment,
    duplicates: &FixedBitSet,
) -> io::Result<()> {
    (0..TABLES_PER_SEGMENT).try_for_each(|table| {
        let keys = segment
            .keys(table)
            .filter(|&(place, _)| !duplicates.contains(place));
        let keys = keys.map(|(_, key)| key);
        put(out, &keys.collect::<Vec<_>>())
    })
}

fn each_list(from: &mut impl BufRead, mut visit: impl FnMut(usize, &[u64])) -> io::Result<()> {
    let mut tables = (0..TABLES_PER_SEGMENT).cycle();
    while !from.fill_buf()?.is_empty() {
        visit(tables.next().expect("it cycles"), &get(from)?);
    }
    Ok(())
}
