//! The part of the visited set that has gone to disk.
//!
//! Nothing is looked up there one key at a time. The search goes on with an empty set in memory, and
//! now and then reads the disk from end to end to learn which of its new keys are old after all.
//! That takes their slots, so no key in memory settles while any is on disk.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::sync::atomic::Ordering::Relaxed;

use fixedbitset::FixedBitSet;
use rayon::prelude::*;

use super::prefetch::prefetch;
use super::room::Capacity;
use super::segment::{SEGMENTS, Segment, TABLES_PER_SEGMENT, home};
use super::settled::Settled;
use super::state::Fingerprint;
use super::visited::{Key, Visited};
use crate::checkpoint::{Reader, Writer, get, put};

/// For each slot in memory.
const FILTER_BITS: usize = 16;

/// A file for each segment, or none at all. Each has lists of keys, for one table after another, round
/// and round.
#[derive(Default)]
pub struct Cold(Vec<File>);

/// For each segment, the places of the keys that are on disk too.
pub struct Stale(Vec<FixedBitSet>);

impl Stale {
    /// Calls `keep` with the place of each of the `sums`, all of which are in memory, that is not on disk.
    pub fn sift(&self, segments: &[Segment], sums: &[Fingerprint], mut keep: impl FnMut(usize)) {
        let keys = || {
            sums.iter().map(|&sum| Key::from(sum)).map(|key| {
                (key.table / TABLES_PER_SEGMENT, key.table % TABLES_PER_SEGMENT, key.stored)
            })
        };
        for (segment, table, key) in keys() {
            prefetch(&segments[segment].table(table)[home(key, segments[segment].slots)]);
        }
        for (place, (segment, table, key)) in keys().enumerate() {
            if !segments[segment].find(table, key).is_ok_and(|slot| self.0[segment].contains(slot))
            {
                keep(place);
            }
        }
    }
}

impl Cold {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn stale(&mut self, segments: &[Segment]) -> io::Result<Stale> {
        let compare = |(file, segment): (&mut File, &Segment)| {
            let mut stale = FixedBitSet::with_capacity(TABLES_PER_SEGMENT * segment.slots);
            // Few keys on disk are in memory too, and a crowded table is slow to say that it lacks one.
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
                let likely =
                    keys.iter().filter(|&&key| filter.contains(table * bits + home(key, bits)));
                stale.extend(likely.filter_map(|&key| segment.find(table, key).ok()));
            })
            .map(|()| stale)
        };
        let mut stale: Vec<_> =
            self.0.par_iter_mut().zip(segments).map(compare).collect::<Result<_, _>>()?;
        stale.resize(SEGMENTS, FixedBitSet::new());
        Ok(Stale(stale))
    }

    /// Adds the keys in memory that it lacks.
    pub fn absorb(
        &mut self,
        capacity: &Capacity,
        segments: &[Segment],
        stale: &Stale,
    ) -> io::Result<()> {
        while self.0.len() < SEGMENTS {
            self.0.push(capacity.file()?);
        }
        (&mut self.0, segments, &stale.0).into_par_iter().try_for_each(|(file, segment, stale)| {
            file.seek(SeekFrom::End(0))?;
            let mut out = BufWriter::new(file);
            write_lists(&mut out, segment, stale)?;
            out.flush()
        })
    }

    /// Writes the whole set: for each segment, what is on disk and then what is only in memory.
    pub fn save(&mut self, segments: &[Segment], out: &mut Writer) -> io::Result<()> {
        let stale = self.stale(segments)?;
        for (place, (segment, stale)) in segments.iter().zip(&stale.0).enumerate() {
            let on_disk =
                self.0.get(place).map_or(Ok(0), |file| file.metadata().map(|file| file.len()))?;
            let settled: usize = segment.settled.iter().flatten().map(Settled::len).sum();
            let listed = (0..TABLES_PER_SEGMENT).map(|table| 1 + segment.keys(table).count());
            let in_memory = settled + listed.sum::<usize>() - stale.count_ones(..);
            put(out, &[on_disk + (in_memory * size_of::<u64>()) as u64])?;
            if let Some(file) = self.0.get_mut(place) {
                file.rewind()?;
                io::copy(file, out)?;
            }
            write_lists(out, segment, stale)?;
        }
        Ok(())
    }

    /// Reads a set: into `hot`, which [`Visited::for_keys`] made for it, or else to disk.
    pub fn restore(
        from: &mut Reader,
        mut hot: Option<Visited>,
        capacity: &Capacity,
    ) -> io::Result<(Visited, Self)> {
        let mut cold = Self::default();
        for place in 0..SEGMENTS {
            let length = get::<u64>(from)?[0];
            let mut lists = from.take(length);
            match &mut hot {
                Some(hot) => {
                    let mut tables = vec![Vec::new(); TABLES_PER_SEGMENT];
                    each_list(&mut lists, |table, keys| tables[table].extend(keys))?;
                    hot.load(place, &tables)?;
                }
                None => {
                    let mut file = capacity.file()?;
                    io::copy(&mut lists, &mut file)?;
                    cold.0.push(file);
                }
            }
        }
        Ok((hot.unwrap_or_else(Visited::new), cold))
    }
}

fn write_lists(out: &mut impl Write, segment: &Segment, stale: &FixedBitSet) -> io::Result<()> {
    (0..TABLES_PER_SEGMENT).try_for_each(|table| {
        let keys = segment.keys(table).filter(|&(place, _)| !stale.contains(place));
        let keys =
            keys.map(|(_, key)| key).chain(segment.settled[table].iter().flat_map(Settled::keys));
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
