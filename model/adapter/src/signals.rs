//! An adapter's messages and timers, and what each is in the words of the Raft paper.

use itertools::Itertools;
use raftcheck_cluster::Signal;
use raftcheck_properties::{Cause, Index, What};
use raftcheck_system::{ServerId, Term, numbering, rename_fields};
use serde::{Deserialize, Serialize};

use crate::opaque::Opaque;
use crate::wire::{About, Input, Message};

/// A trace stores what is an adapter's under the key `own`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Timer {
    pub own: Input,
    /// The term that an election timeout is for, if the adapter's terms can be renumbered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub term: Option<Term>,
}

rename_fields!(Timer: own, term);

impl From<Input> for Timer {
    fn from(own: Input) -> Self {
        Self { own, term: None }
    }
}

impl Signal for Timer {
    fn cause(&self) -> Cause {
        Cause::from(match &self.own {
            Input::ElectionTimeout => What::ElectionTimeout,
            Input::Heartbeat => What::Heartbeat,
            Input::Propose { .. } => What::Propose,
            Input::Change { .. } | Input::FinishChange => What::ChangeMembership,
            &Input::Transfer { to } => What::Transfer { to: ServerId(to) },
            Input::Tick => return Cause::own_timer(Cause::TICK),
            Input::Compact { .. } => What::Compact,
            Input::Restart => What::Restart,
            Input::Wipe => What::Wipe,
            Input::Step { name } => match name.as_str() {
                "flush" => What::Flush,
                "apply" => What::Apply,
                "forget-leader" => What::ForgetLeader,
                "check-quorum" => return Cause::own_timer("check of the quorum"),
                // Only the input of that name is held to the pace of the other clocks.
                Cause::TICK => return Cause::own_timer("own tick"),
                name => return Cause::own_timer(name),
            },
            Input::Message { .. } | Input::Read { .. } | Input::Boot(_) | Input::SetTerm { .. } => {
                What::OwnTimer
            }
        })
    }
}

/// A message in the network, which knows its recipient.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct InTransit {
    pub term: Term,
    pub about: About,
    /// The body, in which "#1" stands for the first of the `terms`, and so on.
    body: Opaque,
    /// The distinct terms of the body, in order.
    pub terms: Vec<Term>,
}

rename_fields!(InTransit: term, body, terms);

impl InTransit {
    /// An adapter's `message`, given the `term` that each number stands for. A body with a mark that stands for
    /// none is kept as it is.
    pub fn new(message: &Message, term: impl Fn(u32) -> Option<Term>) -> Self {
        let numbers = message.body.terms().sorted_unstable().dedup().collect_vec();
        let terms: Option<Vec<Term>> = numbers.iter().map(|&number| term(number)).collect();
        let rank = |number| numbers.partition_point(|&other| other <= number) as u32;
        Self {
            term: term(message.term).unwrap_or_default(),
            about: message.about.clone(),
            body: match terms {
                Some(_) => message.body.renumbered(rank),
                None => message.body.clone(),
            },
            terms: terms.unwrap_or_default(),
        }
    }

    /// The body, with each of its terms at one of the `numbers`.
    pub fn body(&self, numbers: &[u32]) -> Opaque {
        (self.body).renumbered(|rank| *numbers.get(rank as usize - 1).unwrap_or(&rank))
    }
}

/// The term with this very number.
pub fn literal_term(number: u32) -> Option<Term> {
    number.try_into().ok().map(numbering::term)
}

pub fn literal_numbers(terms: &[Term]) -> Vec<u32> {
    (terms.iter().map(|&term| numbering::number(term).into())).collect()
}

#[derive(Serialize, Deserialize)]
struct Stored {
    own: Message,
}

impl From<Stored> for InTransit {
    fn from(Stored { own }: Stored) -> Self {
        Self::new(&own, literal_term)
    }
}

impl From<InTransit> for Stored {
    fn from(message: InTransit) -> Self {
        let own = Message {
            to: 0,
            term: numbering::number(message.term).into(),
            body: message.body(&literal_numbers(&message.terms)),
            about: message.about,
        };
        Self { own }
    }
}

impl Signal for InTransit {
    fn cause(&self) -> Cause {
        let cause = match self.about {
            About::VoteRequest => What::VoteRequest.into(),
            About::VoteReply { granted } => What::VoteReply { granted }.into(),
            About::PreVoteRequest => What::PreVoteRequest.into(),
            About::PreVoteReply { granted: true } => What::PreVoteReply.into(),
            About::PreVoteReply { .. } => Cause::own_message(self.term, "refusal of a pre-vote"),
            About::TimeoutNow => What::TimeoutNow.into(),
            About::Append {
                after,
                last,
                commit,
            } => What::Append {
                after: Index(after),
                last: Index(last),
                commit: Index(commit),
            }
            .into(),
            About::AppendAccepted { last } => What::AppendAccepted { last: Index(last) }.into(),
            About::AppendRejected { after } => What::AppendRejected {
                after: Index(after),
            }
            .into(),
            About::InstallSnapshot { last } => What::InstallSnapshot { last: Index(last) }.into(),
            About::Other { ref name } => Cause::own_message(self.term, name),
        };
        Cause {
            term: Some(self.term),
            ..cause
        }
    }

    fn term(&self) -> Term {
        self.term
    }
}
