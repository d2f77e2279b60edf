//! How much memory a search may take, and where it puts the rest.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use crate::{Control, Stop};

#[derive(Clone, Debug)]
pub struct Capacity {
    /// For the whole process, in bytes.
    pub memory: u64,
    /// The folder for what does not fit. With none, the search stops instead.
    pub scratch: Option<PathBuf>,
}

impl Default for Capacity {
    fn default() -> Self {
        Self { memory: u64::MAX, scratch: None }
    }
}

impl Capacity {
    fn share(&self, percent: u64) -> u64 {
        self.memory / 100 * percent
    }

    /// Whoever watches the search should stop it here, so that it is still under the cap once it has.
    pub fn limit(&self) -> u64 {
        self.share(96)
    }

    /// Above this, a search that can spill gives memory back.
    pub(super) fn comfort(&self) -> u64 {
        self.share(84)
    }

    /// By how many bytes the visited set may grow now. The rest is for what cannot spill.
    pub(super) fn spare(&self, control: &Control) -> u64 {
        self.share(if self.scratch.is_some() { 72 } else { 90 })
            .saturating_sub(control.measure_memory())
    }

    /// What the visited set may always take. With less, the disk would be read too often to get anywhere.
    pub(super) fn least(&self) -> u64 {
        self.share(12).min(16 << 20)
    }

    /// How many bytes of one level stay in memory.
    pub(super) fn level(&self) -> u64 {
        if self.scratch.is_some() { self.share(4) } else { u64::MAX }
    }

    /// A file with no name, so that it goes away however the process ends.
    pub(super) fn file(&self) -> io::Result<File> {
        let folder = self
            .scratch
            .as_ref()
            .ok_or_else(|| io::Error::other("there is no folder to spill to"))?;
        fs::create_dir_all(folder)?;
        tempfile::tempfile_in(folder)
    }
}

pub fn or_fail<T>(control: &Control, result: io::Result<T>) -> Option<T> {
    result.inspect_err(|error| control.fail(Stop::Disk, error)).ok()
}
