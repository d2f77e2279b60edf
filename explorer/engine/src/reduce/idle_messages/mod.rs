//! Idle messages: a message leaves the network once delivering it would change nothing and send nothing.
//!
//! In the plain graph a message stays for ever, so states differ in which old messages they still hold.
//! Most of those can never do anything again.
//!
//! # Condition
//!
//! A dropped message is idle in every later state of its recipient too. Otherwise a run is lost: a server
//! that ignores a request while it is busy might act on it afterwards.
//!
//! # Audit
//!
//! [`IdleAudit`] follows each dropped message from the state that dropped it along every remembered step
//! of its recipient, and delivers it to each state on the way. If it acts in one of them, or panics, it is
//! marked to be kept in every state that leads there, and the search repeats.
//!
//! # Why that is enough
//!
//! Take the first step of a real run that delivers a dropped message and is not idle. The reduced search
//! has mirrored the run so far, so the recipient went from the state that dropped the message to its
//! present one by remembered steps. The audit followed that path and saw the message act, so it was not
//! dropped after all.
//!
//! A system may hint that a message is worth keeping. A hint can only keep more, and saves a repeat.

mod audit;

use raftcheck_system::System;

pub use audit::IdleAudit;

use crate::cache::Cache;
use crate::intern::Id;
use crate::memo::{Memo, StepQuery};
use crate::state::{Draft, bits};

/// Whether `local` drops the message of an `input` that is idle there. `is_expected` is the system's hint.
pub fn drops<S: System>(memo: &Memo<'_, S>, local: Id, input: Id, is_expected: bool) -> bool {
    memo.setup.drop_idle
        && !is_expected
        && !memo
            .keep
            .contains(&memo.query_key::<StepQuery>(local, input))
}

/// A `channel` to an actor in the state `local`, without the messages that it [`drops`].
#[inline(always)]
pub fn kept<const N: usize>(cache: &mut Cache<'_, N>, local: Id, from: usize, channel: Id) -> Id {
    cache.steps.deliveries(local, from, channel).kept
}

/// Takes out of the network each message to `actor` that its present state [`drops`].
#[inline(always)]
pub fn prune_inbox<const N: usize>(cache: &mut Cache<'_, N>, draft: &mut Draft<N>, actor: usize) {
    for from in bits(draft.senders[actor]) {
        let channel = kept(
            cache,
            draft.state.locals[actor],
            from,
            draft.state.channels[actor][from],
        );
        draft.set_channel(cache, from, actor, channel);
    }
}
