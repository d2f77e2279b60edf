//! States that wait for their turn, packed into blocks. A block is also a thread's unit of work.

use bytemuck::Zeroable;

use super::state::State;

/// Small enough to share out evenly, large enough that taking one costs nothing.
const STATES_PER_BLOCK: usize = 512;

/// Most searches meet fewer than 2^16 values of each kind, which halves the queue.
pub enum Block {
    Narrow(Box<[u16]>),
    Wide(Box<[u32]>),
}

impl Block {
    fn pack<const N: usize>(states: &[State<N>]) -> Self {
        let ids: &[u32] = bytemuck::cast_slice(states);
        if ids.iter().fold(0, |all, id| all | id) <= u32::from(u16::MAX) {
            Self::Narrow(ids.iter().map(|&id| id as u16).collect())
        } else {
            Self::Wide(ids.into())
        }
    }

    /// Replaces `states` with those of the block.
    pub fn unpack<const N: usize>(&self, states: &mut Vec<State<N>>) {
        let width = size_of::<State<N>>() / size_of::<u32>();
        match self {
            Self::Narrow(ids) => {
                states.resize(ids.len() / width, State::zeroed());
                let wide: &mut [u32] = bytemuck::cast_slice_mut(states);
                wide.iter_mut().zip(ids).for_each(|(wide, &id)| *wide = u32::from(id));
            }
            Self::Wide(ids) => bytemuck::cast_slice(ids).clone_into(states),
        }
    }
}

/// Gathers states into blocks.
#[derive(Default)]
pub struct Packer<const N: usize> {
    blocks: Vec<Block>,
    open: Vec<State<N>>,
}

impl<const N: usize> Packer<N> {
    #[inline(always)]
    pub fn push(&mut self, state: &State<N>) {
        self.open.push(*state);
        if self.open.len() == STATES_PER_BLOCK {
            self.seal();
        }
    }

    pub fn finish(mut self) -> Vec<Block> {
        if !self.open.is_empty() {
            self.seal();
        }
        self.blocks
    }

    fn seal(&mut self) {
        self.blocks.push(Block::pack(&self.open));
        self.open.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_and_large_ids_come_back_whole() {
        let state =
            |id| State { locals: [id, 1], channels: [[0, id / 2], [3, 0]], monitor: 4, open: 5 };
        let states: Vec<State<2>> = (64_000..67_000).map(state).collect();
        let mut packer = Packer::default();
        states.iter().for_each(|state| packer.push(state));
        let (mut unpacked, mut all) = (Vec::new(), Vec::new());
        for block in packer.finish() {
            block.unpack(&mut unpacked);
            all.extend_from_slice(&unpacked);
        }
        assert_eq!(all, states);
    }
}
