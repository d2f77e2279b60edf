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

pub struct Channels(Memo<Box<[Id]>, ChannelInfo>);

impl Channels {
    pub(super) fn new() -> Self {
        let channels = Memo::default();
        channels.place_or(Box::default(), || ChannelInfo { digest: 0, shape: 0, has_names: false });
        Self(channels)
    }

    pub fn len(&self) -> Id {
        self.0.len()
    }

    pub fn messages(&self, channel: Id) -> &[Id] {
        &self.0.entry(channel).0
    }

    pub fn info(&self, channel: Id) -> ChannelInfo {
        self.0.entry(channel).1
    }
}

impl<S: System> Store<'_, S> {
    pub fn channel_of(&self, messages: impl IntoIterator<Item = Id>) -> Id {
        let mut messages: Vec<Id> = messages.into_iter().collect();
        messages.sort_unstable();
        messages.dedup();
        self.channels.0.place_or(messages.as_slice().into(), || {
            let infos = || messages.iter().map(|&message| self.messages.info(message));
            let has_names = |&message: &Id| {
                self.messages.orbit(self.messages.name(message).orbit).members.len() > 1
            };
            // Sums, because the order of ids differs from run to run.
            ChannelInfo {
                digest: digest(&infos().fold(0u128, |sum, info| sum.wrapping_add(info.digest))),
                shape: digest(&infos().fold(0u32, |sum, info| sum.wrapping_add(info.shape())))
                    as u32,
                has_names: messages.iter().any(has_names),
            }
        })
    }

    /// What the network holds in the first state, each with its sender and recipient.
    pub fn first_messages(&self) -> impl Iterator<Item = ((ServerId, ServerId), S::Msg)> {
        self.opening.world().network.iter().filter_map(|Action { actor, input }| match input {
            Input::Deliver { from, message } => Some(((*from, *actor), message.clone())),
            Input::Timer(_) => None,
        })
    }

    pub fn renamed_channel(&self, channel: Id, by: &Permutation) -> Id {
        if by.swaps.is_empty() || !self.channels.info(channel).has_names {
            return channel;
        }
        let messages = self.channels.messages(channel).iter();
        self.channel_of(messages.map(|&message| self.messages.renamed(message, by)))
    }
}
