//! Zeroed 64-bit words in an anonymous mapping, which threads may share as atomics.
//!
//! A mapping, unlike an allocation, goes back to the system when it is dropped, and can ask for huge
//! pages.
#![allow(unsafe_code)]

use std::io;

use memmap2::{MmapMut, MmapRaw};

use crate::sync::AtomicU64;

pub struct Mapping {
    /// Raw, so that no `&[u8]` ever covers memory that other threads write.
    memory: MmapRaw,
    words: usize,
}

impl Mapping {
    pub fn new(words: usize) -> io::Result<Self> {
        let bytes = words
            .checked_mul(size_of::<u64>())
            .ok_or(io::ErrorKind::OutOfMemory)?;
        let memory = MmapRaw::from(MmapMut::map_anon(bytes)?);
        // Only advice. Without huge pages, an unreduced search of 100 million states takes a fifth
        // longer. Without populating, a smaller one takes a seventh longer: a page that is read
        // before it is written faults twice, and the second time interrupts every other thread.
        #[cfg(target_os = "linux")]
        for advice in [memmap2::Advice::HugePage, memmap2::Advice::PopulateWrite] {
            let _ = memory.advise(advice);
        }
        Ok(Self { memory, words })
    }

    #[inline(always)]
    pub fn shared(&self) -> &[AtomicU64] {
        // SAFETY: the pointer comes straight from the mapping, which is writable, page-aligned,
        // initialised, `words` long and owned by `self`. While `self` is shared, the memory is reached
        // only through these atomics.
        unsafe { std::slice::from_raw_parts(self.memory.as_mut_ptr().cast(), self.words) }
    }

    #[inline(always)]
    pub fn exclusive(&mut self) -> &mut [u64] {
        // SAFETY: as in `shared`, and `&mut self` rules out any other reference to the memory.
        unsafe { std::slice::from_raw_parts_mut(self.memory.as_mut_ptr().cast(), self.words) }
    }
}
