//! Where the blocks of one level wait: in memory up to an allowance, and then in a file.

use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use super::room::{Room, or_fail};
use crate::Control;
use crate::checkpoint::{get, put};

/// Packed states. A file goes away with its last block.
#[derive(Clone)]
pub enum Block {
    Held(Arc<[u16]>),
    Spilled { file: Arc<Mutex<File>>, offset: u64 },
}

impl Block {
    pub fn read(&self) -> io::Result<Arc<[u16]>> {
        match self {
            Self::Held(packed) => Ok(packed.clone()),
            Self::Spilled { file, offset } => {
                let mut file = file.lock();
                file.seek(SeekFrom::Start(*offset))?;
                get(&mut *file).map(Arc::from)
            }
        }
    }
}

pub struct Spool<'a> {
    room: &'a Room,
    control: &'a Control,
    bytes: AtomicU64,
    file: Mutex<Option<Arc<Mutex<File>>>>,
}

impl<'a> Spool<'a> {
    pub fn new(room: &'a Room, control: &'a Control) -> Self {
        Self { room, control, bytes: AtomicU64::new(0), file: Mutex::new(None) }
    }

    pub fn keep(&self, packed: Arc<[u16]>) -> Block {
        let is_over =
            self.bytes.fetch_add(size_of_val(&*packed) as u64, Relaxed) >= self.room.level();
        is_over
            .then(|| or_fail(self.control, self.spill(&packed)))
            .flatten()
            .unwrap_or(Block::Held(packed))
    }

    fn spill(&self, packed: &[u16]) -> io::Result<Block> {
        let mut slot = self.file.lock();
        let file = match &*slot {
            Some(file) => file.clone(),
            None => slot.insert(Arc::new(Mutex::new(self.room.file()?))).clone(),
        };
        let mut open = file.lock();
        let offset = open.seek(SeekFrom::End(0))?;
        put(&mut *open, packed)?;
        drop(open);
        Ok(Block::Spilled { file, offset })
    }
}
