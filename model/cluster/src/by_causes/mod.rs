//! A cluster with clients, judged by causes and not by the clock, so that its terms can close.
//!
//! [`ByCauses`] has the cluster's servers and no clients. Any server may get any request at any time, as long as
//! one [`workloads`] has them all. An answer is only an event. So it has every real run, and more.
//!
//! # Linearizability
//!
//! It is enough to give one order of the operations that explains their answers and respects real time. Here that
//! is the order of the committed log, and a read that is not in the log comes where its server had applied to.
//! The [`monitor`] checks three things.
//!
//! 1. Each answer is what that order gives, from entries that its server has applied.
//! 2. A leader appends a request only when it gets it. So nothing in those entries was called after the answer,
//!    and an operation in the log comes after all that was answered before its call.
//! 3. A read that is not in the log is *fresh*: it shows no lower version of its key than an answer did before
//!    its call.
//!
//! Only the third needs real time. A step is *late* for a read if the read's call has caused it, and else *early*.
//! All early steps can happen before the call, and no late one can. So a read can be stale exactly if an early
//! answer shows a higher version. A server is late once it gets the read, or a message that a late server has
//! marked ([`step`]). To take a late step for early can only raise a false alarm, so marks may be left out where
//! they do not matter.
//!
//! A read is judged in the term in which its index is confirmed, since it then shows at least that index.
//!
//! - Every answer of an earlier term counts as early. So when a term closes, nobody is late any more.
//! - The answers of that term count if their server is not late.
//! - For the answers of later terms, the end of that term has a side branch, in which the late servers stop and
//!   the others go on alone.
//!
//! For example, A leads term 1, gets a read, and has B confirm it at version 0. Both are late, so in the side
//! branch C is alone, and can never be elected. Had A not asked B, then B and C could go on to elect a leader and
//! answer a write, and the read would be stale.
//!
//! A breach of these is not always a real violation, so [`realize`] makes a real run of it, with its clients.

mod monitor;
mod realize;
mod step;
mod system;
mod workloads;

use raftcheck_properties::{Judge, Property, Request};
use raftcheck_spec::Reads;

use crate::cluster::Cluster;
use workloads::Workloads;

/// A set of the watched reads, by their places.
type ReadSet = u32;

/// The stand-in for a cluster with clients.
pub struct ByCauses {
    real: Cluster,
    /// The same cluster, whose judge does not ask for real time.
    timeless: Cluster,
    /// The judge in a side branch. It only keeps track of what is committed.
    recorder: Judge,
    workloads: Workloads,
    /// The reads that could be stale: they are not in the log, and some answer can come before their call.
    watched: Vec<Request>,
}

impl ByCauses {
    /// `None` if the cluster has no clients, if its terms cannot close for another reason, or if its clients have
    /// too many choices.
    pub fn new(real: &Cluster) -> Option<Self> {
        if real.plan.clients == 0 || !real.allows_closing() || real.has_strict_network() {
            return None;
        }
        let workloads = Workloads::of(real)?;
        let mut timeless = real.clone();
        let is_linearizable = timeless.judge.properties.remove(&Property::Linearizability);
        // The order of the log is an order only if the servers agree on it.
        (timeless.judge.properties).extend(is_linearizable.then_some(Property::StateMachineSafety));
        let could_be_stale = |read: &&Request| {
            is_linearizable
                && read.command.is_read()
                && real.spec.protocol.reads != Reads::Log
                && (workloads.requests.iter()).any(|other| workloads.can_precede(*other, **read))
        };
        let watched: Vec<_> = workloads
            .requests
            .iter()
            .filter(could_be_stale)
            .copied()
            .collect();
        (watched.len() <= ReadSet::BITS as usize).then(|| Self {
            real: real.clone(),
            recorder: Judge {
                properties: [Property::StateMachineSafety].into(),
                ..timeless.judge.clone()
            },
            timeless,
            workloads,
            watched,
        })
    }

    /// The set of `request` alone if it is watched, and else the empty set.
    fn set_of(&self, request: Request) -> ReadSet {
        let place = self.watched.iter().position(|&read| read == request);
        place.map_or(0, |place| 1 << place)
    }

    fn checks(&self, property: Property) -> bool {
        self.real.judge.checks(&[property])
    }
}
