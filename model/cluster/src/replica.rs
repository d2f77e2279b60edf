//! What a cluster needs of one server.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;
use raftcheck_properties::{
    Cause, Index, Payload, Role, Roster, StateMachine, View, state_machine,
};
use raftcheck_system::{Input, ServerId, Term, Value, catch_panic};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::outside::Outsider;
use crate::packet::{Packet, Tick};

/// What makes a server take a step: a peer's message, a client's request, or one of its timers.
pub type InputTo<R> = Input<Packet<<R as Replica>::Message>, Tick<<R as Replica>::Timer>>;

/// What a step sends, each packet with its recipient.
pub type Outbox<M> = Vec<(ServerId, Packet<M>)>;

/// A part of a server's state for a reader: its name, and its value in words, which may be empty.
pub type Detail = (&'static str, String);

/// A server's message or timer. A trace stores it.
pub trait Signal: Value + Ord + Serialize + DeserializeOwned {
    /// What it is, in the words of the Raft paper. The cluster fills in a message's sender.
    fn cause(&self) -> Cause;

    /// The term in which a message was sent.
    fn term(&self) -> Term {
        self.cause().term.unwrap_or(Term::ZERO)
    }

    /// Whether a message's sender is in the cluster that a forced shrink made, if the message says.
    fn is_from_forced_cluster(&self) -> Option<bool> {
        None
    }
}

/// Something that the cluster may make a server do. The spec decides which of these are on offer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prompt {
    /// The election timeout fires. A protocol cannot count terms, so it is handed the next.
    ElectionTimeout(Term),
    /// The server appends an entry, if it leads.
    Propose(Payload),
    /// The server replaces its log up to this applied index by a snapshot.
    Compact(Index),
    /// The server crashes, and starts again from its disk.
    Restart,
    /// The server crashes in the middle of its oldest write, if any waits.
    TornWrite,
    /// The server crashes, and its disk has lost the entries after this index.
    LoseTail(Index),
    /// From now on, the server's writes never complete.
    StallDisk,
    /// The server loses its disk, and starts afresh.
    Wipe,
    /// An operator restarts the server as one of the survivors that are now the whole cluster.
    ForceShrink,
}

/// How far a replica's terms can be closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Closing {
    /// The audits see all that it does with a term.
    Audited,
    /// It runs in another process, so what it does with terms can only be tested.
    Tested,
    /// Its terms cannot be renumbered.
    Never,
}

/// One Raft server: inputs in, messages out, and a [`View`] for the properties.
///
/// Every method must be a pure function of its arguments, since the engine calls each once and
/// remembers the answer. A replica knows no bound: the cluster drops a step that passes one.
///
/// Only the first five methods are required. The rest let a search use its reductions, which are
/// audited, or make it faster.
#[expect(
    unused_variables,
    reason = "the names are for whoever overrides a method"
)]
pub trait Replica: Clone + Send + Sync + 'static {
    /// All that a server holds, its disk included.
    type State: Value;
    type Message: Signal;
    type Timer: Signal;

    /// A new server, with an empty disk.
    fn start(&self, id: ServerId) -> Self::State;

    /// Handles one input, and gives the new state. `None` stands for the old one.
    fn step(
        &self,
        id: ServerId,
        state: &Self::State,
        input: InputTo<Self>,
        outbox: &mut Outbox<Self::Message>,
    ) -> Option<Self::State>;

    /// The timer by which the server follows a `prompt`, or `None` if it cannot in this state.
    fn timer_for(&self, id: ServerId, state: &Self::State, prompt: Prompt) -> Option<Self::Timer>;

    fn view(&self, state: &Self::State) -> View;

    /// How many entries of the log are no configurations, those behind a snapshot included. The
    /// bound on entries applies to this.
    fn log_size(&self, state: &Self::State) -> usize;

    /// The timers that may fire unprompted, such as a leader's heartbeat.
    fn timers(&self, id: ServerId, state: &Self::State) -> Vec<Self::Timer> {
        Vec::new()
    }

    /// The role in the view. A search asks often, so it is worth answering without a whole view.
    /// A panic in `view` is reported where the step is judged, and not here.
    fn role(&self, state: &Self::State) -> Role {
        catch_panic(|| self.view(state).role).unwrap_or(Role::Follower)
    }

    /// The term in the view. A search asks often, so it is worth answering without a whole view.
    fn term(&self, state: &Self::State) -> Term {
        catch_panic(|| self.view(state).term).unwrap_or(Term::ZERO)
    }

    /// The application that the server replicates. The properties run it to know what a log leads to.
    fn state_machine(&self) -> StateMachine {
        state_machine::apply
    }

    /// Tells the properties what differs from the `roster` that the spec gives.
    fn adjust(&self, roster: &mut Roster) {}

    /// In a rolling upgrade: the server that this replica makes of one that another release has just restarted.
    fn take_over(&self, id: ServerId, state: &Self::State) -> Self::State {
        state.clone()
    }

    /// A copy without the limits that only keep a search small. `progress` recovers with it.
    fn without_limits(&self) -> Self {
        self.clone()
    }

    /// A server's state in words, beyond what its view shows.
    fn describe(&self, state: &Self::State) -> Option<String> {
        None
    }

    /// What the explorer shows of a server besides its view.
    fn details(&self, state: &Self::State, roster: &Roster) -> Vec<Detail> {
        Vec::new()
    }

    /// For symmetry: servers of different kinds are never swapped.
    fn kind(&self, id: ServerId) -> u64 {
        0
    }

    /// For closing terms: only what a later term can see of `state`.
    fn close(&self, state: &Self::State) -> Self::State {
        state.clone()
    }

    // The next three are for a server whose writes wait in a queue. `TermStructure` says what such a queue
    // must keep to.

    /// For closing terms: the lowest term to which a crash can take the server back.
    fn term_on_disk(&self, state: &Self::State) -> Term {
        self.term(state)
    }

    /// For closing terms: the timer that completes the oldest write, if any waits.
    fn next_write(&self, state: &Self::State) -> Option<Self::Timer> {
        None
    }

    /// For closing terms: `state` without each message in its queue that `leaves`, or `None` if it has none such.
    fn without_held(
        &self,
        state: &Self::State,
        leaves: &dyn Fn(ServerId, &Self::Message) -> bool,
    ) -> Option<Self::State> {
        None
    }

    /// A hint: whether a message that does nothing in `state` is likely to matter in a later state.
    fn expects(&self, state: &Self::State, message: &Self::Message) -> bool {
        false
    }

    /// A hint for simulation: hashes of a few coarse abstractions of the cluster, always in the
    /// same order. Walks go on from states whose abstraction is rare.
    fn abstractions(&self, servers: &[&Self::State], outsiders: &[&Outsider]) -> Vec<u64> {
        let log = |state: &&Self::State| {
            let view = self.view(state);
            let terms: Vec<Term> = view.log.entries.iter().map(|entry| entry.term).collect();
            (
                view.log.compacted(),
                terms,
                view.leads().then_some(view.commit),
            )
        };
        let mut logs: Vec<_> = servers.iter().map(log).collect();
        logs.sort_unstable();
        vec![stable_hash(&logs), stable_hash((logs, outsiders))]
    }

    // The rest is for a server that runs in another process.

    fn closing(&self) -> Closing {
        Closing::Audited
    }

    /// The fields in which two states differ, in words.
    fn difference(&self, one: &Self::State, other: &Self::State) -> Option<String> {
        None
    }

    /// Why a search that was stopped could never have ended, if the server's state grows without bound.
    fn growth(&self) -> Option<String> {
        None
    }

    /// A hint: the server is about to be given each of the `inputs`, so their answers can be fetched
    /// together. `will_change` guesses whether they take it to another state.
    fn prefetch(
        &self,
        state: &Self::State,
        inputs: &mut dyn Iterator<Item = InputTo<Self>>,
        will_change: bool,
    ) {
    }

    /// Why nothing that the server has answered can be trusted, if its process has failed.
    fn failure(&self) -> Option<String> {
        None
    }

    /// Tests what a search that found no violation has taken on trust, and says what that is. A test
    /// that fails is a [`Self::failure`].
    fn test_assumptions(&self, is_stopped: &dyn Fn() -> bool) -> Option<String> {
        None
    }

    /// If the replica answers from a memory of earlier steps, a copy that takes each step of a run
    /// for real. It shares this one's [`Self::failure`].
    fn without_memory(&self) -> Option<Self> {
        None
    }
}

/// A hash that is the same on every run, for [`Replica::abstractions`].
pub fn stable_hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}
