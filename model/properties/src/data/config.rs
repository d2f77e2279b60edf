//! Who is in the cluster.

use raftcheck_system::{Rename, Renaming, ServerId, Shown};
use serde::{Deserialize, Serialize};

use super::ServerSet;

pub const MAX_SERVERS: usize = 7;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Config {
    pub voters: ServerSet,
    /// In the joint stage, the voters that are to replace `voters`. Otherwise empty.
    pub incoming: ServerSet,
    /// The members that get the log and have no say.
    pub learners: ServerSet,
    pub generations: Generations,
    /// A bit for each of the spec's changes that has begun.
    pub changes: u8,
}

impl Rename for Config {
    fn rename(&mut self, to: Renaming<'_>) {
        self.voters.rename(to);
        self.incoming.rename(to);
        self.learners.rename(to);
        self.generations.rename(to);
    }

    fn show(&self) -> Option<Shown> {
        Some(Shown::record([
            ("voters", Shown::of(&self.voters)),
            ("incoming", Shown::of(&self.incoming)),
            ("learners", Shown::of(&self.learners)),
        ]))
    }
}

impl Config {
    pub fn of(voters: ServerSet) -> Self {
        Self {
            voters,
            ..Self::default()
        }
    }

    pub fn is_joint(&self) -> bool {
        !self.incoming.is_empty()
    }

    pub fn all_voters(&self) -> ServerSet {
        self.voters | self.incoming
    }

    pub fn members(&self) -> ServerSet {
        self.all_voters() | self.learners
    }
}

/// Under which generation each server is a member. A server that loses its disk enters a new one.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Generations(pub [u8; MAX_SERVERS]);

impl Generations {
    pub fn of(&self, server: ServerId) -> u8 {
        self.0[server.index()]
    }
}

impl Rename for Generations {
    fn rename(&mut self, to: Renaming<'_>) {
        for (generation, new) in self.0.into_iter().zip(to.servers) {
            if let Some(slot) = self.0.get_mut(new.index()) {
                *slot = generation;
            }
        }
    }
}
