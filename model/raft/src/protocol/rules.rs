//! The safety rules by name, so that a fault or a variant can replace one and leave the rest.

use raftcheck_properties::Index;
use raftcheck_system::ServerId;

use super::{
    Append, Disk, Log, Message, Position, Server, Tally, commit, disk, election, replication,
};

/// Each is explained where it is defined.
#[derive(Clone, Copy, Debug)]
pub struct Rules {
    pub is_stale: fn(&Server, &Message) -> bool,
    pub vote_is_free: fn(&Server, ServerId) -> bool,
    pub is_up_to_date: fn(&Server, Position) -> bool,
    pub count_vote: fn(&mut Tally, ServerId),
    pub follows_on: fn(&Log, Position) -> bool,
    pub store_entries: fn(&mut Log, &Append),
    pub commits_by_count: fn(&Server, Position) -> bool,
    pub commit_learned: fn(&Server, &Append) -> Index,
    pub durable: fn(&Server) -> Disk,
}

impl Rules {
    pub const CORRECT: Self = Self {
        is_stale: election::is_stale,
        vote_is_free: election::vote_is_free,
        is_up_to_date: election::is_up_to_date,
        count_vote: election::count_vote,
        follows_on: replication::follows_on,
        store_entries: replication::store_entries,
        commits_by_count: commit::commits_by_count,
        commit_learned: commit::commit_learned,
        durable: disk::durable,
    };
}
