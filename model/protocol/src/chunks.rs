//! Sending a snapshot in chunks (Figure 13).
//!
//! The model has no bytes to cut. Each chunk carries the whole snapshot, and a follower notes which chunks it has.
//! What it then installs is the snapshot if those were all of that one's chunks, and garbage otherwise.

use raftcheck_properties::{Snapshot, Values};
use raftcheck_system::{ServerId, rename_fields};

use crate::{Body, Position, Turn};

/// Which part of which snapshot a chunk is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ChunkId {
    pub snapshot: Position,
    /// From 0.
    pub number: u8,
}

rename_fields!(ChunkId: snapshot);

/// Chunks of an older and a newer snapshot may be on their way together, in any order. So a chunk is taken only
/// right after the one before it, of the same snapshot.
pub fn continues(held: &[ChunkId], chunk: ChunkId) -> bool {
    held.last()
        .is_some_and(|last| last.snapshot == chunk.snapshot && last.number + 1 == chunk.number)
}

impl Turn<'_> {
    /// It sends all at once, and the network decides in which order they arrive.
    pub(crate) fn send_chunks(&mut self, follower: ServerId, snapshot: &Snapshot) {
        for number in 0..self.options.snapshot_chunks {
            let chunk = Body::Chunk {
                snapshot: Box::new(snapshot.clone()),
                number,
                done: number + 1 == self.options.snapshot_chunks,
            };
            self.send(follower, chunk);
        }
    }

    /// A first chunk begins a new snapshot, in place of any that is unfinished.
    pub(crate) fn on_chunk(
        &mut self,
        leader: ServerId,
        mut snapshot: Snapshot,
        number: u8,
        done: bool,
    ) {
        let id = |number| ChunkId {
            snapshot: Position::from(&snapshot),
            number,
        };
        if number > 0 && !(self.rules.continues)(&self.chunks, id(number)) {
            return;
        }
        self.following().chunks.truncate(number.into());
        self.chunks.push(id(number));
        if done {
            if !std::mem::take(&mut self.chunks)
                .into_iter()
                .eq((0..=number).map(id))
            {
                snapshot.machine.values = Values::GARBAGE;
            }
            self.on_snapshot(leader, snapshot);
        }
    }
}
