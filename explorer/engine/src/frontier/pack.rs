//! Packing states into blocks. A block is also a thread's unit of work.
//!
//! Neighbours in the frontier differ in few ids. So each state is stored as a mask for every 16
//! ids, followed by the ids that differ from the state before.

use std::sync::Arc;

use bytemuck::Zeroable;

use super::blocks::{Block, BlockStore};
use crate::state::{State, bits};

/// A block is small enough to share out evenly, and large enough that taking one costs nothing.
const STATES_PER_BLOCK: usize = 512;
/// A larger block compresses better.
const STATES_PER_COMPRESSED_BLOCK: usize = 8 * STATES_PER_BLOCK;

const IDS_PER_MASK: usize = u16::BITS as usize;

/// The first half-word of a block whose ids need 32 bits. Most searches meet fewer than 2^16 values
/// of each kind, and their blocks take half as much, which is a tenth of an unreduced search's
/// memory.
const WIDE: u16 = 1;

fn pack<const N: usize>(states: &[State<N>], words: &mut Vec<u32>) -> Arc<[u16]> {
    words.resize(2 * size_of_val(states) / size_of::<u32>(), 0);
    let mut len = 0;
    let mut previous = &State::zeroed();
    for state in states {
        for (ids, old) in state
            .ids()
            .chunks(IDS_PER_MASK)
            .zip(previous.ids().chunks(IDS_PER_MASK))
        {
            let place = len;
            let mut mask = 0;
            len += 1;
            for (bit, (&id, &old)) in ids.iter().zip(old).enumerate() {
                words[len] = id;
                len += usize::from(id != old);
                mask |= u32::from(id != old) << bit;
            }
            words[place] = mask;
        }
        previous = state;
    }
    let words = &words[..len];
    if words.iter().fold(0, |all, word| all | word) <= u32::from(u16::MAX) {
        [0].into_iter()
            .chain(words.iter().map(|&word| word as u16))
            .collect()
    } else {
        [WIDE]
            .into_iter()
            .chain(bytemuck::cast_slice(words).iter().copied())
            .collect()
    }
}

/// Replaces `states` with those that `packed` holds.
pub fn unpack<const N: usize>(packed: &[u16], states: &mut Vec<State<N>>) {
    match packed {
        [WIDE, halves @ ..] => unpack_words(
            halves
                .as_chunks::<2>()
                .0
                .iter()
                .map(|&pair| bytemuck::cast(pair)),
            states,
        ),
        _ => unpack_words(packed.iter().skip(1).map(|&word| word.into()), states),
    }
}

fn unpack_words<const N: usize>(
    mut words: impl ExactSizeIterator<Item = u32>,
    states: &mut Vec<State<N>>,
) {
    states.clear();
    let mut state = State::zeroed();
    while words.len() > 0 {
        let mut next = || words.next().expect("a block ends after a whole state");
        for ids in
            bytemuck::cast_slice_mut(std::slice::from_mut(&mut state)).chunks_mut(IDS_PER_MASK)
        {
            bits(next() as u16).for_each(|bit| ids[bit] = next());
        }
        states.push(state);
    }
}

/// Gathers states into blocks.
pub struct Packer<'a, const N: usize> {
    block_store: &'a BlockStore<'a>,
    blocks: Vec<Block>,
    open: Vec<State<N>>,
    /// The number of states at which `open` is sealed into a block.
    full: usize,
    scratch: Vec<u32>,
}

impl<'a, const N: usize> Packer<'a, N> {
    pub fn new(block_store: &'a BlockStore<'a>) -> Self {
        Self {
            block_store,
            blocks: Vec::new(),
            open: Vec::new(),
            full: STATES_PER_BLOCK,
            scratch: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn push(&mut self, state: &State<N>) {
        self.open.push(*state);
        if self.open.len() == self.full {
            self.seal();
        }
    }

    pub fn finish(mut self) -> Vec<Block> {
        if !self.open.is_empty() {
            self.seal();
        }
        self.blocks
    }

    #[inline(never)]
    fn seal(&mut self) {
        self.blocks
            .push(self.block_store.keep(pack(&self.open, &mut self.scratch)));
        self.open.clear();
        if self.block_store.compresses() {
            self.full = STATES_PER_COMPRESSED_BLOCK;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::capacity::Capacity;
    use crate::control::Control;

    #[test]
    fn small_and_large_ids_come_back_whole() {
        let state = |id| State {
            locals: [id, 1, 0, id % 3],
            channels: [[0, id / 2, 3, id / 7]; 4],
            monitor: 4,
            open: id % 2,
        };
        let states: Vec<State<4>> = (64_000..80_000).map(state).collect();
        let control = Control::default();
        let folder = tempfile::tempdir().unwrap();
        let capacity = Capacity {
            memory: 500_000,
            scratch: Some(folder.path().to_owned()),
        };
        let block_store = BlockStore::new(&capacity, &control, false);
        let mut packer = Packer::new(&block_store);
        states.iter().for_each(|state| packer.push(state));
        let blocks = packer.finish();
        let mut unpacked = Vec::new();
        let mut all = Vec::new();
        assert!(matches!(
            blocks[..],
            [Block::Held(_), .., Block::Spilled { .. }]
        ));
        assert!(
            blocks
                .iter()
                .any(|block| matches!(block, Block::Compressed(_)))
        );
        for block in blocks {
            unpack(&block.read().unwrap(), &mut unpacked);
            all.extend_from_slice(&unpacked);
        }
        assert_eq!(all, states);
    }
}
