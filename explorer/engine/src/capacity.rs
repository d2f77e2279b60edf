//! How much memory a search may take, and where it puts the rest.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use crate::control::{Control, Stop};

#[derive(Clone, Debug)]
pub struct Capacity {
    /// The cap on the memory of the whole process, in bytes.
    pub memory: u64,
    /// The folder for what does not fit. With none, the search stops instead.
    pub scratch: Option<PathBuf>,
}

impl Default for Capacity {
    fn default() -> Self {
        Self {
            memory: u64::MAX,
            scratch: None,
        }
    }
}

impl Capacity {
    fn share(&self, percent: u64) -> u64 {
        self.memory / 100 * percent
    }

    /// The memory at which the caller should stop the search, so that it ends under the cap.
    pub fn limit(&self) -> u64 {
        self.share(96)
    }

    /// The memory above which a search that can spill gives some back.
    pub(crate) fn high_water(&self) -> u64 {
        self.share(84)
    }

    /// The bytes by which the visited set may grow now. The rest of the cap is for what cannot
    /// spill.
    pub(crate) fn spare(&self, control: &Control) -> u64 {
        self.share(if self.scratch.is_some() { 72 } else { 90 })
            .saturating_sub(control.measure_memory())
    }

    /// The bytes that the visited set may always take. With less, the disk would be read too often
    /// to get anywhere.
    pub(crate) fn least(&self) -> u64 {
        self.share(12).min(16 << 20)
    }

    /// The number of cached answers past which each of this many `threads` forgets them, so that its memory
    /// does not grow with the search. With half of the most, a large search is a tenth slower.
    pub(crate) fn max_cached(&self, threads: usize) -> usize {
        const MOST: u64 = 3_000_000;
        const BYTES_PER_ANSWER: u64 = 50;
        (self.share(25) / BYTES_PER_ANSWER / threads as u64).min(MOST) as usize
    }

    /// The bytes of one BFS level that stay in memory.
    pub(crate) fn level(&self) -> u64 {
        if self.scratch.is_some() {
            self.share(4)
        } else {
            u64::MAX
        }
    }

    /// A scratch file with no name, so that it goes away however the process ends.
    pub(crate) fn file(&self) -> io::Result<File> {
        let folder = self
            .scratch
            .as_ref()
            .ok_or_else(|| io::Error::other("there is no folder to spill to"))?;
        fs::create_dir_all(folder)?;
        tempfile::tempfile_in(folder)
    }
}

/// The value of `result`. An error fails the search with [`Stop::Disk`].
pub(crate) fn or_fail<T>(control: &Control, result: io::Result<T>) -> Option<T> {
    result
        .inspect_err(|error| control.fail(Stop::Disk, error))
        .ok()
}
