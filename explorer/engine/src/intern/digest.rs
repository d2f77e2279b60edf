//! Digests of content that are the same on every run and machine.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};

use xxhash_rust::xxh3::xxh3_128;

pub fn digest(value: &(impl Hash + ?Sized)) -> u128 {
    with_bytes(value, xxh3_128)
}

/// The number of bytes that go into the digest of `value`.
pub fn size(value: &impl Hash) -> usize {
    with_bytes(value, <[u8]>::len)
}

fn with_bytes<R>(value: &(impl Hash + ?Sized), read: impl FnOnce(&[u8]) -> R) -> R {
    thread_local! {
        static BUFFER: RefCell<Bytes> = const { RefCell::new(Bytes(Vec::new())) };
    }
    BUFFER.with_borrow_mut(|bytes| {
        bytes.0.clear();
        value.hash(bytes);
        read(&bytes.0)
    })
}

/// Gathers what `Hash` writes, with one width and byte order for every machine.
struct Bytes(Vec<u8>);

macro_rules! little_endian {
    ($($method:ident: $type:ty as $stored:ty),*) => {$(
        #[inline]
        fn $method(&mut self, value: $type) {
            self.write(&(value as $stored).to_le_bytes());
        }
    )*};
}

impl Hasher for Bytes {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    little_endian!(
        write_u16: u16 as u16,
        write_u32: u32 as u32,
        write_u64: u64 as u64,
        write_u128: u128 as u128,
        write_usize: usize as u64
    );

    fn finish(&self) -> u64 {
        xxh3_128(&self.0) as u64
    }
}
