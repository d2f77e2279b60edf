//! A server's steps, with a record of the reads that have caused them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use raftcheck_properties::{Request, What};
use raftcheck_system::{Input, InputOf, ServerId, Term, TermStructure, rename_fields, sends};
use stateright::actor::{Actor, Id, Out};

use super::{ByCauses, ReadSet};
use crate::erased::{AnyInput, AnySignal};
use crate::node::Node;
use crate::packet::{ClientTimer, Packet, Tick};

/// A server that takes steps. In a side branch, one that does not is `None`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Traced {
    pub node: Node,
    /// The reads for which it has become late in each term that it is in, or that a crash can take it back to.
    late: BTreeMap<Term, Late>,
}

rename_fields!(Traced: node, late);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Late(ReadSet);

rename_fields!(Late);

impl Traced {
    pub fn early(node: Node) -> Self {
        Self {
            node,
            late: BTreeMap::new(),
        }
    }

    pub fn with(&self, node: Node) -> Self {
        Self {
            node,
            late: self.late.clone(),
        }
    }

    /// The reads for which it is late in `term`.
    pub fn late_in(&self, term: Term) -> ReadSet {
        self.late.get(&term).map_or(0, |late| late.0)
    }

    /// The reads for which it is late in any term.
    pub fn late(&self) -> ReadSet {
        self.late.values().fold(0, |all, late| all | late.0)
    }
}

/// A server's message, or an answer that it sends to itself for the monitor to see.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Marked {
    pub packet: Packet<AnySignal>,
    /// The reads for which it makes its recipient late.
    pub late: ReadSet,
}

rename_fields!(Marked: packet);

/// The timer by which a server gets a `request`.
pub fn request_timer(request: Request) -> Tick<AnySignal> {
    Tick::Client(ClientTimer::Invoke(request))
}

/// The request that an input gives to a server.
pub fn request_in(input: &InputOf<ByCauses>) -> Option<Request> {
    match *input {
        Input::Timer(Tick::Client(ClientTimer::Invoke(request))) => Some(request),
        _ => None,
    }
}

pub fn real_input(input: &InputOf<ByCauses>) -> AnyInput {
    match (request_in(input), input) {
        (Some(request), _) => Input::Deliver {
            from: request.id.client,
            message: Packet::Request(request),
        },
        (None, Input::Deliver { from, message }) => Input::Deliver {
            from: *from,
            message: message.packet.clone(),
        },
        (None, Input::Timer(tick)) => Input::Timer(tick.clone()),
    }
}

fn what_is(packet: &Packet<AnySignal>) -> Option<What> {
    match packet {
        Packet::Peer(message) => Some(raftcheck_system::numbering::unwatched(|| {
            message.cause().what
        })),
        _ => None,
    }
}

/// Whether a late server marks this message. A leader that waits for a reply is late already, and the election
/// is over by the time that a read is confirmed.
fn is_marked(packet: &Packet<AnySignal>) -> bool {
    !matches!(
        what_is(packet),
        None | Some(
            What::VoteRequest
                | What::VoteReply { .. }
                | What::PreVoteRequest
                | What::PreVoteReply
                | What::AppendAccepted { .. }
                | What::AppendRejected { .. }
                | What::ConfirmReply { .. }
                | What::HeartbeatReply
                | What::Forward { .. }
        )
    )
}

impl ByCauses {
    pub(super) fn marked(&self, server: &Traced, packet: Packet<AnySignal>) -> Marked {
        let late = server.late_in(self.real.message_term(&packet));
        Marked {
            late: if late != 0 && is_marked(&packet) {
                late
            } else {
                0
            },
            packet,
        }
    }

    /// The reads for which an `input` makes a server late that acts on it and ends in `term`.
    fn lateness(&self, input: &InputOf<Self>, term: Term, has_changed: bool) -> ReadSet {
        match input {
            Input::Deliver { message, .. } if message.late != 0 => {
                // Entries that a follower has already tell it nothing.
                let is_news = has_changed
                    || !matches!(
                        what_is(&message.packet),
                        Some(What::Append { .. } | What::InstallSnapshot { .. })
                    );
                let is_current = self.real.message_term(&message.packet) == term;
                if is_news && is_current {
                    message.late
                } else {
                    0
                }
            }
            _ => request_in(input).map_or(0, |request| self.set_of(request)),
        }
    }

    fn step(
        &self,
        id: Id,
        state: &mut Cow<Option<Traced>>,
        input: &InputOf<Self>,
        out: &mut Out<Self>,
    ) {
        let Some(before) = &**state else { return };
        let mut node = Cow::Borrowed(&before.node);
        let mut sent = Out::new();
        match real_input(input) {
            Input::Deliver { from, message } => {
                self.real
                    .on_msg(id, &mut node, from.into(), message, &mut sent)
            }
            Input::Timer(tick) => self.real.on_timeout(id, &mut node, &tick, &mut sent),
        }
        let has_changed = *node != before.node;
        if !has_changed && sent.is_empty() {
            return;
        }
        let mut after = before.with(node.into_owned());
        let term = self.real.term(&after.node);
        match self.lateness(input, term, has_changed) {
            0 => {}
            reads => after.late.entry(term).or_default().0 |= reads,
        }
        for (to, packet) in sends(sent) {
            let is_for_client = to.index() >= self.real.plan.servers;
            let to = if is_for_client {
                ServerId::from(id)
            } else {
                to
            };
            out.send(to.into(), self.marked(&after, packet));
        }
        let open = self.real.term_on_disk(&after.node)..=term;
        after.late.retain(|term, _| open.contains(term));
        *state = Cow::Owned(Some(after));
    }
}

impl Actor for ByCauses {
    type State = Option<Traced>;
    type Msg = Marked;
    type Timer = Tick<AnySignal>;
    type Storage = ();
    type Random = ();

    fn on_start(&self, id: Id, _: &Option<()>, _: &mut Out<Self>) -> Self::State {
        Some(Traced::early(self.real.on_start(
            id,
            &None,
            &mut Out::new(),
        )))
    }

    fn on_msg(
        &self,
        id: Id,
        state: &mut Cow<Self::State>,
        from: Id,
        message: Marked,
        out: &mut Out<Self>,
    ) {
        if !self.is_output(&message) {
            let from = from.into();
            self.step(id, state, &Input::Deliver { from, message }, out);
        }
    }

    fn on_timeout(
        &self,
        id: Id,
        state: &mut Cow<Self::State>,
        tick: &Self::Timer,
        out: &mut Out<Self>,
    ) {
        self.step(id, state, &Input::Timer(tick.clone()), out);
    }
}
