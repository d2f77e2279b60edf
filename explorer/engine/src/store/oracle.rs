//! All that the search may ask of a system, in ids alone.
//!
//! The search caches each answer per thread, so these calls are rare, and going through a trait
//! object lets its inner loop be compiled once for all systems.

use std::sync::Arc;

use itertools::Itertools;
use raftcheck_system::{ServerId, System, numbering};

use super::{
    ChannelInfo, ClosedLocals, ClosedMonitors, Facts, Histories, Id, Info, Local, Name,
    RenumberedLocals, RenumberedMonitors, Response, Rules, Ruling, Rulings, Steps, Store, TermSet,
    Timers,
};

/// The first state.
pub struct Start {
    pub locals: Vec<Id>,
    /// Sender, recipient and channel.
    pub channels: Vec<(usize, usize, Id)>,
    pub monitor: Id,
}

/// Which pool an id belongs to.
#[derive(Clone, Copy)]
pub enum Kind {
    Local,
    Monitor,
    Channel,
}

/// What each actor brings to a question on all of them, and the monitor.
#[derive(Clone, Copy)]
pub enum Share {
    Local,
    Facts,
    Monitor,
}

pub trait Oracle: Sync {
    fn rules(&self) -> &Rules;
    fn start(&self) -> Start;

    /// With its sort_priority and its actor.
    fn local(&self, local: Id) -> (Info, u8, ServerId);
    fn local_id(&self, name: Name) -> Id;
    fn is_lazy(&self, local: Id) -> bool;
    fn monitor(&self, monitor: Id) -> Info;
    fn channel(&self, channel: Id) -> ChannelInfo;
    fn input_digest(&self, input: Id) -> u128;

    fn timers(&self, local: Id, open: u32) -> Vec<Id>;
    /// The input that delivers a message.
    fn input_for(&self, from: u8, message: Id) -> Id;
    fn respond(&self, local: Id, input: Id) -> Response;
    /// Whether the audits have found that an idle delivery matters later.
    fn keeps(&self, local: Id, input: Id) -> bool;

    fn messages(&self, channel: Id) -> &[Id];
    fn channel_with(&self, messages: &[Id]) -> Id;
    fn union(&self, a: Id, b: Id) -> Id;

    fn observe(&self, monitor: Id, event: Id) -> Ruling;
    fn facts(&self, local: Id) -> Id;
    /// What the invariant reads of a monitor.
    fn history(&self, monitor: Id) -> Id;
    fn holds(&self, history: Id, facts: &[Id]) -> bool;

    fn rename(&self, kind: Kind, id: Id, places: &[u8]) -> Id;
    /// If the value names no actor but its own, the same id for it whichever that is.
    fn anonymous(&self, share: Share, id: Id) -> Option<Id>;
    /// A digest of a local state that all its renamings have.
    fn nameless_digest(&self, local: Id) -> u128;

    /// An actor's term and closed form.
    fn close_local(&self, local: Id) -> (u16, Id);
    fn close_monitor(&self, monitor: Id) -> Id;
    fn terms_in(&self, kind: Kind, id: Id) -> TermSet;
    /// The value with each term numbered by its rank among the `kept`.
    fn renumber(&self, kind: Kind, id: Id, kept: TermSet) -> Id;
}

impl<S: System> Oracle for Store<'_, S> {
    fn rules(&self) -> &Rules {
        &self.rules
    }

    fn start(&self) -> Start {
        let world = self.opening.world();
        let local = |(id, state): (ServerId, &Arc<S::State>)| {
            self.locals.intern(&Local { id, state: (**state).clone() })
        };
        let sent = self.first_messages().into_group_map();
        let channel = |((from, to), messages): ((ServerId, ServerId), Vec<S::Msg>)| {
            (
                from.index(),
                to.index(),
                self.channel_of(messages.iter().map(|message| self.messages.intern(message))),
            )
        };
        Start {
            locals: ServerId::all(self.rules.actors).zip(&world.actors).map(local).collect(),
            channels: sent.into_iter().map(channel).collect(),
            monitor: self.monitors.intern(&world.monitor),
        }
    }

    fn local(&self, local: Id) -> (Info, u8, ServerId) {
        let sort_priority = self.system.sort_priority(&self.head_of(local).state);
        (self.locals.info(local), sort_priority, self.actor_of(local))
    }

    fn local_id(&self, name: Name) -> Id {
        self.locals.id(name)
    }

    fn is_lazy(&self, local: Id) -> bool {
        self.system.is_lazy(&self.head_of(local).state)
    }

    fn monitor(&self, monitor: Id) -> Info {
        self.monitors.info(monitor)
    }

    fn channel(&self, channel: Id) -> ChannelInfo {
        self.channel_info(channel)
    }

    fn input_digest(&self, input: Id) -> u128 {
        self.inputs.digest(input)
    }

    fn timers(&self, local: Id, open: u32) -> Vec<Id> {
        self.answer::<Timers>(local, open)
    }

    fn input_for(&self, from: u8, message: Id) -> Id {
        self.delivery(from, message)
    }

    fn respond(&self, local: Id, input: Id) -> Response {
        self.answer::<Steps>(local, input)
    }

    fn keeps(&self, local: Id, input: Id) -> bool {
        self.keep.contains(&self.at_head::<Steps>(local, input))
    }

    fn messages(&self, channel: Id) -> &[Id] {
        self.channels.messages(channel)
    }

    fn channel_with(&self, messages: &[Id]) -> Id {
        self.channel_of(messages.iter().copied())
    }

    fn union(&self, a: Id, b: Id) -> Id {
        self.channel_of(
            [a, b].into_iter().flat_map(|channel| self.channels.messages(channel)).copied(),
        )
    }

    fn observe(&self, monitor: Id, event: Id) -> Ruling {
        self.answer::<Rulings>(monitor, event)
    }

    fn facts(&self, local: Id) -> Id {
        self.answer::<Facts>(local, 0)
    }

    fn history(&self, monitor: Id) -> Id {
        self.answer::<Histories>(monitor, 0)
    }

    fn holds(&self, history: Id, facts: &[Id]) -> bool {
        self.invariant_holds(self.question(history, facts))
    }

    fn rename(&self, kind: Kind, id: Id, places: &[u8]) -> Id {
        let permutation = &self.rules.group.permutation(places);
        match kind {
            Kind::Local => self.locals.renamed(id, permutation),
            Kind::Monitor => self.monitors.renamed(id, permutation),
            Kind::Channel => self.renamed_channel(id, permutation),
        }
    }

    fn anonymous(&self, share: Share, id: Id) -> Option<Id> {
        match share {
            Share::Local => self.locals.anonymous(id, Some(self.actor_of(id))),
            Share::Facts => self.facts.anonymous(id, Some(self.facts.get(id).0)),
            Share::Monitor => self.monitors.anonymous(id, None),
        }
    }

    fn nameless_digest(&self, local: Id) -> u128 {
        self.locals.least_digest(local)
    }

    fn close_local(&self, local: Id) -> (u16, Id) {
        (self.term_of(self.head_of(local)), self.locals.id(self.answer::<ClosedLocals>(local, 0)))
    }

    fn close_monitor(&self, monitor: Id) -> Id {
        self.answer::<ClosedMonitors>(monitor, 0)
    }

    fn terms_in(&self, kind: Kind, id: Id) -> TermSet {
        TermSet::from_iter(match kind {
            Kind::Local => numbering::numbers_in(&*self.locals.value(self.locals.name(id))),
            Kind::Monitor => numbering::numbers_in(self.monitors.get(id)),
            Kind::Channel => unreachable!("no message outlives its term"),
        })
    }

    fn renumber(&self, kind: Kind, id: Id, kept: TermSet) -> Id {
        let kept = self.term_sets.place_or(kept, || ());
        match kind {
            Kind::Local => self.locals.id(self.answer::<RenumberedLocals>(id, kept)),
            Kind::Monitor => self.answer::<RenumberedMonitors>(id, kept),
            Kind::Channel => unreachable!("no message outlives its term"),
        }
    }
}
