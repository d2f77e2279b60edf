//! An adapter's messages and timers, and what each is in the words of the Raft paper.

use raftcheck_cluster::Signal;
use raftcheck_properties::{Cause, Index, What};
use raftcheck_system::{Term, numbering, rename_fields};
use serde::{Deserialize, Serialize};

use crate::wire::{About, Input, Message};

/// A trace stores what is an adapter's under the key `own`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Own<T> {
    pub own: T,
}

rename_fields!(Own<Message>: own);
rename_fields!(Own<Input>: own);

impl Signal for Own<Input> {
    fn cause(&self) -> Cause {
        Cause::from(match &self.own {
            Input::ElectionTimeout => What::ElectionTimeout,
            Input::Heartbeat => What::Heartbeat,
            Input::Propose { .. } => What::Propose,
            Input::Change { .. } | Input::FinishChange => What::ChangeMembership,
            Input::Compact { .. } => What::Compact,
            Input::Restart => What::Restart,
            Input::Wipe => What::Wipe,
            Input::Step { name } if name == "flush" => What::Flush,
            Input::Step { name } if name == "apply" => What::Apply,
            Input::Step { name } => {
                return Cause::own_timer(name);
            }
            Input::Message { .. } | Input::Read { .. } => What::OwnTimer,
        })
    }
}

impl Signal for Own<Message> {
    fn cause(&self) -> Cause {
        let cause = match self.own.about {
            About::VoteRequest => What::VoteRequest.into(),
            About::VoteReply { granted } => What::VoteReply { granted }.into(),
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
            About::Other { ref name } => Cause::own_message(self.term(), name),
        };
        Cause {
            term: Some(self.term()),
            ..cause
        }
    }

    fn term(&self) -> Term {
        numbering::term(self.own.term)
    }
}
