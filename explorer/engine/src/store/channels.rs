//! The set of messages from one actor to another, interned.

use raftcheck_system::{Action, Input, ServerId, System};

use super::{Id, Memo, Permutation, Store, digest};

/// The channel with no message. Its digest and shape are zero, so it adds nothing to a sum.
pub const EMPTY: Id = 0;

#[derive(Clone, Copy, Debug)]
pub struct ChannelInfo {
    pub digest: u128,
    /// A hash that all renamings of the channel share.
    pub shape: u32,
    /// Whether a renaming can change any message in it.
    pub has_names: bool,
}

/// Each thread works out a channel's [`ChannelInfo`] once.
pub struct Channels(Memo<Box<[Id]>, ()>);

impl Channels {
    pub(super) fn new() -> Self {
        let channels = Memo::default();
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

impl<S: System> Store<'_, S> {
    pub fn channel_of(&self, messages: impl IntoIterator<Item = Id>) -> Id {
        let mut messages: Vec<Id> = messages.into_iter().collect();
        messages.sort_unstable();
        messages.dedup();
        self.channels.0.place_or(messages.as_slice().into(), || ())
    }

    fn has_names(&self, channel: Id) -> bool {
        let mut messages = self.channels.messages(channel).iter();
        messages.any(|&message| self.messages.anonymous(message, None).is_none())
    }

    pub fn channel_info(&self, channel: Id) -> ChannelInfo {
        if channel == EMPTY {
            return ChannelInfo { digest: 0, shape: 0, has_names: false };
        }
        let infos = self.channels.messages(channel).iter().map(|&id| self.messages.info(id));
        // Sums, because the order of ids differs from run to run.
        let (digests, shapes) = infos.fold((0u128, 0u32), |(digests, shapes), info| {
            (digests.wrapping_add(info.digest), shapes.wrapping_add(info.shape()))
        });
        let has_names = self.has_names(channel);
        ChannelInfo { digest: digest(&digests), shape: digest(&shapes) as u32, has_names }
    }

    /// What the network holds in the first state, each with its sender and recipient.
    pub fn first_messages(&self) -> impl Iterator<Item = ((ServerId, ServerId), S::Msg)> {
        self.opening.world().network.iter().filter_map(|Action { actor, input }| match input {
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
