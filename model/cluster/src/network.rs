//! Networks that repeat nothing, or keep order too.
//!
//! The engine's network is the set of all messages ever sent. A stricter one is an assumption on top of that: the
//! monitor keeps the copies that are on their way, and vetoes the delivery of any other. Loss needs no step, since a
//! copy may stay on its way for ever, and on an ordered connection a delivery drops what is ahead of it, as a reset
//! would have.
//!
//! A copy that is sent while `bounds.copies` of the same message are on their way is lost. That keeps the links
//! finite, and leaves every run a real one. Only messages between servers are held to this.

use std::collections::BTreeMap;

use raftcheck_spec::Network;
use raftcheck_system::{Input, Rename, Renaming, ServerId, Step, rename_fields, sends};
use stateright::actor::Out;

use crate::cluster::Cluster;
use crate::erased::AnySignal;
use crate::packet::Packet;

/// A sender and a recipient.
type Link = (ServerId, ServerId);

/// The messages on their way, oldest first or else sorted. It stays empty where the network may do anything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Links {
    on_the_way: BTreeMap<Link, Vec<AnySignal>>,
    is_sorted: bool,
}

impl Rename for Links {
    fn rename(&mut self, to: Renaming<'_>) {
        self.on_the_way.rename(to);
        self.sort();
    }
}

/// What one step takes from the links and puts on them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Traffic {
    received: Option<(Link, AnySignal)>,
    /// On each link, in the order in which the server sent them.
    sent: BTreeMap<Link, Vec<AnySignal>>,
}

rename_fields!(Traffic: received, sent);

impl Links {
    pub fn new(network: Network) -> Self {
        Self {
            on_the_way: BTreeMap::new(),
            is_sorted: network == Network::NoDuplicates,
        }
    }

    /// The links after a step, or `None` if its message is not on its way.
    pub fn after(&self, traffic: &Traffic, copies: u8) -> Option<Self> {
        let mut next = self.clone();
        if let Some((link, received)) = &traffic.received {
            let messages = next.on_the_way.get_mut(link)?;
            let place = messages.iter().position(|message| message == received)?;
            messages.drain(if self.is_sorted { place } else { 0 }..=place);
        }
        for (&link, sent) in &traffic.sent {
            let messages = next.on_the_way.entry(link).or_default();
            for message in sent {
                if messages
                    .iter()
                    .filter(|&earlier| earlier == message)
                    .count()
                    < copies.into()
                {
                    messages.push(message.clone());
                }
            }
        }
        next.on_the_way.retain(|_, messages| !messages.is_empty());
        next.sort();
        Some(next)
    }

    fn sort(&mut self) {
        if self.is_sorted {
            self.on_the_way
                .values_mut()
                .for_each(|messages| messages.sort_unstable());
        }
    }
}

impl Cluster {
    pub(crate) fn has_strict_network(&self) -> bool {
        self.spec.failures.network != Network::Any
    }

    /// The same cluster on a network that may do anything, if its own is stricter. That one has all of its runs.
    pub fn on_any_network(&self) -> Option<Self> {
        self.has_strict_network().then(|| {
            let mut cluster = self.clone();
            cluster.spec.failures.network = Network::Any;
            cluster
        })
    }

    /// `None` if the `step` means nothing to the links.
    pub(crate) fn traffic(&self, step: &Step<'_, Self>) -> Option<Traffic> {
        let server = step.before.server().filter(|_| self.has_strict_network())?;
        let received = match step.input {
            Input::Deliver {
                from,
                message: Packet::Peer(message),
            } => Some(((*from, step.actor), message.clone())),
            _ => None,
        };
        let mut sent: BTreeMap<Link, Vec<AnySignal>> = BTreeMap::new();
        if !step.sent.is_empty() {
            // The engine has sorted what was sent, so the step is taken again to see the order.
            let mut out = Out::new();
            self.replica_step(step.actor, server, step.input.clone(), &mut out);
            for (to, packet) in sends(out) {
                if let Packet::Peer(message) = packet {
                    sent.entry((step.actor, to)).or_default().push(message);
                }
            }
        }
        (received.is_some() || !sent.is_empty()).then_some(Traffic { received, sent })
    }
}
