//! Channels: the sets of messages from one actor to another, interned.

use std::sync::Arc;

use itertools::Itertools;
use raftcheck_system::{Action, Input, ServerId, System};

use super::{Local, Memo};
use crate::intern::{AppendMap, Id, Permutation, digest};

/// The channel with no message. Its digest and orbit hash are zero, so it adds nothing to a
/// fingerprint.
pub const EMPTY: Id = 0;

#[derive(Clone, Copy, Debug)]
pub struct ChannelInfo {
    pub digest: u128,
    /// A hash that all renamings of the channel share.
    pub orbit_hash: u32,
}

/// Each distinct channel, as the sorted ids of its messages.
pub struct Channels(AppendMap<Box<[Id]>, ()>);

impl Channels {
    pub(super) fn new() -> Self {
        let channels = AppendMap::default();
        channels.place_or(Box::default(), || ());
        Self(channels)
    }

    pub fn len(&self) -> Id {
        self.0.len()
    }

    pub fn messages(&self, channel: Id) -> &[Id] {
        &self.0.entry(channel).0
    }
}

/// The first state of a search, in ids.
pub struct StartIds {
    pub locals: Vec<Id>,
    /// Each channel that has messages, after its sender and its recipient.
    pub channels: Vec<(usize, usize, Id)>,
    pub monitor: Id,
}

impl<S: System> Memo<'_, S> {
    pub fn intern_start(&self) -> StartIds {
        let local = |(id, state): (ServerId, &Arc<S::State>)| {
            self.locals.intern(&Local {
                id,
                state: (**state).clone(),
            })
        };
        let channel = |((from, to), messages): ((ServerId, ServerId), Vec<S::Msg>)| {
            let messages = messages.iter().map(|message| self.messages.intern(message));
            (from.index(), to.index(), self.channel_of(messages))
        };
        StartIds {
            locals: ServerId::all(self.setup.actors)
                .zip(&self.start.actors)
                .map(local)
                .collect(),
            channels: self
                .first_messages()
                .into_group_map()
                .into_iter()
                .map(channel)
                .collect(),
            monitor: self.monitors.intern(&self.start.monitor),
        }
    }

    pub fn channel_of(&self, messages: impl IntoIterator<Item = Id>) -> Id {
        let mut messages: Vec<Id> = messages.into_iter().collect();
        messages.sort_unstable();
        messages.dedup();
        self.channels.0.place_or(messages.as_slice().into(), || ())
    }

    /// Whether a renaming can change any message in the channel.
    fn has_names(&self, channel: Id) -> bool {
        let mut messages = self.channels.messages(channel).iter();
        messages.any(|&message| self.messages.anonymous(message, None).is_none())
    }

    pub fn channel_info(&self, channel: Id) -> ChannelInfo {
        if channel == EMPTY {
            return ChannelInfo {
                digest: 0,
                orbit_hash: 0,
            };
        }
        let infos = self
            .channels
            .messages(channel)
            .iter()
            .map(|&id| self.messages.info(id));
        // Hash sums rather than lists, because the order of ids differs from run to run.
        let (digests, orbit_hashes) = infos.fold((0u128, 0u32), |(digests, orbit_hashes), info| {
            (
                digests.wrapping_add(info.digest),
                orbit_hashes.wrapping_add(info.orbit_hash()),
            )
        });
        ChannelInfo {
            digest: digest(&digests),
            orbit_hash: digest(&orbit_hashes) as u32,
        }
    }

    /// The messages in the network of the first state, each with its sender and recipient.
    pub fn first_messages(&self) -> impl Iterator<Item = ((ServerId, ServerId), S::Msg)> {
        self.start
            .network
            .iter()
            .filter_map(|Action { actor, input }| match input {
                Input::Deliver { from, message } => Some(((*from, *actor), message.clone())),
                Input::Timer(_) => None,
            })
    }

    pub fn renamed_channel(&self, channel: Id, by: &Permutation) -> Id {
        if by.swaps.is_empty() || !self.has_names(channel) {
            return channel;
        }
        let messages = self.channels.messages(channel).iter();
        self.channel_of(messages.map(|&message| self.messages.renamed(message, by)))
    }
}
