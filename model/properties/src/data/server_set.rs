//! A set of servers.

use std::ops::{BitAnd, BitOr, Sub};

use raftcheck_system::{Rename, Renaming, ServerId, Shown};
use serde::{Deserialize, Serialize};

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(try_from = "Vec<ServerId>", into = "Vec<ServerId>")]
pub struct ServerSet(u8);

impl ServerSet {
    pub const EMPTY: Self = Self(0);

    pub fn of(server: ServerId) -> Self {
        Self(1 << server.0)
    }

    pub fn contains(self, server: ServerId) -> bool {
        self.0
            .checked_shr(server.0.into())
            .is_some_and(|bits| bits & 1 == 1)
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }

    pub fn iter(self) -> impl Iterator<Item = ServerId> + Clone {
        ServerId::all((u8::BITS - self.0.leading_zeros()) as usize)
            .filter(move |&server| self.contains(server))
    }
}

impl BitOr for ServerSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for ServerSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for ServerSet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl FromIterator<ServerId> for ServerSet {
    fn from_iter<I: IntoIterator<Item = ServerId>>(servers: I) -> Self {
        servers
            .into_iter()
            .map(Self::of)
            .fold(Self::EMPTY, Self::bitor)
    }
}

impl Extend<ServerId> for ServerSet {
    fn extend<I: IntoIterator<Item = ServerId>>(&mut self, servers: I) {
        *self = *self | servers.into_iter().collect();
    }
}

impl TryFrom<Vec<ServerId>> for ServerSet {
    type Error = String;

    fn try_from(servers: Vec<ServerId>) -> Result<Self, String> {
        match servers
            .iter()
            .find(|server| server.index() >= super::MAX_SERVERS)
        {
            Some(server) => Err(format!("there is no server number {}", server.0)),
            None => Ok(servers.into_iter().collect()),
        }
    }
}

impl From<ServerSet> for Vec<ServerId> {
    fn from(set: ServerSet) -> Self {
        set.iter().collect()
    }
}

impl Rename for ServerSet {
    fn rename(&mut self, to: Renaming<'_>) {
        if !to.servers.is_empty() {
            *self = self.iter().map(|server| to.of(&server)).collect();
        }
    }

    fn show(&self) -> Option<Shown> {
        Some(Shown::set(self.iter().map(Shown::Server)))
    }
}
