//! Where the blocks of one BFS level wait: in memory, compressed once there are many, and past an
//! allowance in a file.

use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::capacity::{Capacity, or_fail};
use crate::checkpoint::{get, put};
use crate::control::Control;

/// The bytes of one level that stay uncompressed in a search that compresses early. Any other
/// search compresses only to spill less.
const UNCOMPRESSED_BYTES: u64 = 2 << 20;

/// A block of packed states. A scratch file goes away with its last block.
#[derive(Clone)]
pub enum Block {
    Held(Arc<[u16]>),
    Compressed(Arc<[u8]>),
    Spilled { file: Arc<Mutex<File>>, offset: u64 },
}

impl Block {
    pub fn read(&self) -> io::Result<Arc<[u16]>> {
        let bytes = match self {
            Self::Held(packed) => return Ok(packed.clone()),
            Self::Compressed(bytes) => zstd::decode_all(&**bytes)?,
            Self::Spilled { file, offset } => {
                let mut file = file.lock();
                file.seek(SeekFrom::Start(*offset))?;
                let bytes: Vec<u8> = get(&mut *file)?;
                drop(file);
                zstd::decode_all(&*bytes)?
            }
        };
        Ok(bytes
            .as_chunks()
            .0
            .iter()
            .map(|&pair| u16::from_ne_bytes(pair))
            .collect())
    }
}

pub struct BlockStore<'a> {
    capacity: &'a Capacity,
    control: &'a Control,
    bytes: AtomicU64,
    /// Past this many bytes, blocks are compressed.
    uncompressed: u64,
    file: Mutex<Option<Arc<Mutex<File>>>>,
}

impl<'a> BlockStore<'a> {
    pub fn new(capacity: &'a Capacity, control: &'a Control, compresses_early: bool) -> Self {
        let uncompressed = (capacity.level() / 2).min(if compresses_early {
            UNCOMPRESSED_BYTES
        } else {
            u64::MAX
        });
        Self {
            capacity,
            control,
            bytes: AtomicU64::new(0),
            uncompressed,
            file: Mutex::new(None),
        }
    }

    pub fn compresses(&self) -> bool {
        self.bytes.load(Relaxed) >= self.uncompressed
    }

    pub fn keep(&self, packed: Arc<[u16]>) -> Block {
        self.compresses()
            .then(|| or_fail(self.control, self.compress(&packed)))
            .flatten()
            .unwrap_or_else(|| {
                self.bytes.fetch_add(size_of_val(&*packed) as u64, Relaxed);
                Block::Held(packed)
            })
    }

    fn compress(&self, packed: &[u16]) -> io::Result<Block> {
        let bytes = zstd::bulk::compress(
            bytemuck::cast_slice(packed),
            zstd::DEFAULT_COMPRESSION_LEVEL,
        )?;
        match self.bytes.fetch_add(bytes.len() as u64, Relaxed) < self.capacity.level() {
            true => Ok(Block::Compressed(bytes.into())),
            false => self.spill(&bytes),
        }
    }

    fn spill(&self, bytes: &[u8]) -> io::Result<Block> {
        let mut slot = self.file.lock();
        let file = match &*slot {
            Some(file) => file.clone(),
            None => slot
                .insert(Arc::new(Mutex::new(self.capacity.file()?)))
                .clone(),
        };
        let mut open = file.lock();
        let offset = open.seek(SeekFrom::End(0))?;
        put(&mut *open, bytes)?;
        drop(open);
        Ok(Block::Spilled { file, offset })
    }
}
