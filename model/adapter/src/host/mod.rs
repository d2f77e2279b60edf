//! Driving the adapter: one call for each distinct state and input.

pub mod blame;
mod growth;
mod keys;
mod memory;

use std::collections::BTreeSet;
use std::slice::from_ref;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use parking_lot::Mutex;
use raftcheck_spec::Adapter;
use raftcheck_system::ServerId;

use self::memory::Memory;
pub use self::memory::{Response, StepResult};
use crate::process::{Answer, Linked, Process};
use crate::spacing;
use crate::state::{Observation, ServerState};
use crate::stderr::Stderr;
use crate::view::{self, Translator};
use crate::wire::{Input, Members, Message, Reply, Request};

/// One running copy of the adapter.
struct Session {
    process: Process,
    /// The state of the server that the process holds, if that is known.
    in_hand: Option<ServerState>,
    /// Whether it is given terms as they are, and not spaced apart.
    is_literal: bool,
}

/// A copy of the adapter that has had no part in the search, and confirms a run. It starts when it is
/// first needed.
#[derive(Default)]
pub struct Witness(Mutex<Option<Session>>);

/// What an adapter has said of itself, for the verdict.
#[derive(Default)]
pub struct Limits {
    /// The parts of its state that its key leaves out.
    pub omitted: BTreeSet<String>,
    /// Its own bounds that some step has passed.
    pub bounds: BTreeSet<String>,
}

/// One of several requests that are sent together.
#[derive(Clone, Copy)]
enum Exchange<'c> {
    Restore,
    Give(&'c Arc<Input>),
}

pub struct Host {
    pub translator: Translator,
    adapter: Adapter,
    link: Option<fn() -> Linked>,
    config: Members,
    stderr: Arc<Stderr>,
    /// The sessions that no thread is using.
    sessions: Mutex<Vec<Session>>,
    memory: Mutex<Memory>,
    pub limits: Mutex<Limits>,
    /// Once this is set, no answer can be trusted.
    pub failure: OnceLock<String>,
}

impl Host {
    pub fn new(
        translator: Translator,
        adapter: &Adapter,
        link: Option<fn() -> Linked>,
        on_stderr: fn(&str),
    ) -> Self {
        Self {
            config: view::members(&translator.plan.initial),
            translator,
            adapter: adapter.clone(),
            link,
            stderr: Arc::new(Stderr::new(on_stderr)),
            sessions: Mutex::default(),
            memory: Mutex::default(),
            limits: Mutex::default(),
            failure: OnceLock::new(),
        }
    }

    /// A new server, and the reply that shows it.
    pub fn first(&self, id: u8) -> Result<(ServerState, Arc<Reply>), String> {
        self.with_session(None, |Session { process, .. }| {
            process.send([self.start(id, &[])]);
            let reply = self.started(process, id, &[])?;
            match reply.sent.is_empty() {
                true => Ok((
                    ServerState::new(Observation::of(id, &reply), Vec::new(), false),
                    reply,
                )),
                false => Err(
                    "the adapter's server sent a message before its first input: make that a step"
                        .to_owned(),
                ),
            }
        })
    }

    /// If the adapter fails, so does this and every later call that is not remembered.
    pub fn step(&self, server: &ServerState, input: &Input) -> StepResult {
        let mut memory = self.memory.lock();
        if let Some(known) = memory.recall(server, input) {
            return known.clone();
        }
        let input = memory.shared(input);
        drop(memory);
        let outcome = self.with_session(Some(server), |session| {
            loop {
                if let Some(outcome) = self
                    .give_ahead(session, server, from_ref(&input), true)?
                    .pop()
                {
                    return Ok(outcome);
                }
            }
        })?;
        self.memory.lock().note(server, input, outcome).clone()
    }

    /// Takes a step after the server's own history, and not that of another with its key, and with its terms as
    /// they are.
    pub fn step_for_real(
        &self,
        witness: &Witness,
        server: &ServerState,
        input: &Input,
    ) -> StepResult {
        self.unless_failed(|| {
            let mut started = witness.0.lock();
            let session = match &mut *started {
                Some(session) => session,
                none => none.insert(Session {
                    is_literal: true,
                    ..self.new_session()?
                }),
            };
            self.restore(session, server)?;
            session.process.send([Request::Input(input)]);
            self.hear(session, &Arc::new(input.clone()))
        })?
    }

    /// The state with the same key as `server` that the search has kept, with its history.
    pub fn kept(&self, server: &ServerState) -> ServerState {
        let states = &self.memory.lock().steps.states;
        (states.id(server)).map_or_else(|| server.clone(), |id| states[id].clone())
    }

    /// Records that no answer can be trusted, and gives the first reason for that.
    pub fn fail(&self, reason: String) -> String {
        self.failure.get_or_init(|| reason).clone()
    }

    /// Learns what a server does with each of the `inputs`, without waiting for one reply before it sends
    /// the next. `will_change` is a guess, of whether they leave it in another state.
    pub fn prefetch(&self, server: &ServerState, inputs: &[Input], will_change: bool) {
        let mut memory = self.memory.lock();
        let unknown = inputs
            .iter()
            .filter(|input| memory.recall(server, input).is_none())
            .collect_vec();
        let unknown = unknown
            .into_iter()
            .map(|input| memory.shared(input))
            .collect_vec();
        drop(memory);
        let mut left = &unknown[..];
        while left.len() > 1 {
            let Ok(heard) = self.with_session(Some(server), |session| {
                self.give_ahead(session, server, left, will_change)
            }) else {
                return;
            };
            let memory = &mut *self.memory.lock();
            for (input, outcome) in left
                .split_off(..heard.len())
                .into_iter()
                .flatten()
                .zip(heard)
            {
                memory.note(server, input.clone(), outcome);
            }
        }
    }

    /// The outcomes of the first few `inputs`. There is none if only the server's history fitted in the pipe.
    fn give_ahead(
        &self,
        session: &mut Session,
        server: &ServerState,
        inputs: &[Arc<Input>],
        will_change: bool,
    ) -> Result<Vec<StepResult>, String> {
        // The server in hand will do if it has the same key, whatever its history.
        let is_in_hand = |session: &Session| session.in_hand.as_ref() == Some(server);
        let was_in_hand = is_in_hand(session);
        let exchanges = inputs.iter().enumerate().flat_map(|(place, input)| {
            let is_away = if place == 0 {
                !was_in_hand
            } else {
                will_change
            };
            is_away
                .then_some(Exchange::Restore)
                .into_iter()
                .chain([Exchange::Give(input)])
        });
        let sent = session
            .process
            .send(exchanges.clone().map(|exchange| match exchange {
                Exchange::Restore => self.start(server.observed.id, &server.history),
                Exchange::Give(input) => Request::Input(input),
            }));
        let mut exchanges = exchanges.take(sent);
        let mut heard = Vec::new();
        while let Some(exchange) = exchanges.next() {
            match exchange {
                Exchange::Restore => self.restored(session, server)?,
                Exchange::Give(input) if is_in_hand(session) => {
                    session.in_hand = Some(server.clone());
                    heard.push(self.hear(session, input)?);
                }
                // The rest went to another state, so nothing that they do there counts.
                Exchange::Give(_) => {
                    session.in_hand = None;
                    if (0..=exchanges.by_ref().count()).any(|_| session.process.receive().is_err())
                    {
                        *session = self.new_session()?;
                    }
                }
            }
        }
        Ok(heard)
    }

    /// Does some `work` on a free session, if possible one that has the `wanted` state in hand.
    fn with_session<R>(
        &self,
        wanted: Option<&ServerState>,
        work: impl FnOnce(&mut Session) -> Result<R, String>,
    ) -> Result<R, String> {
        self.unless_failed(|| {
            let mut sessions = self.sessions.lock();
            let best = sessions
                .iter()
                .position_max_by_key(|free| free.in_hand.as_ref() == wanted);
            let free = best.map(|place| sessions.swap_remove(place));
            drop(sessions);
            let mut session = free.map_or_else(|| self.new_session(), Ok)?;
            let result = work(&mut session)?;
            self.sessions.lock().push(session);
            Ok(result)
        })
    }

    /// The first failure stands, and no `work` is done after it.
    fn unless_failed<R>(&self, work: impl FnOnce() -> Result<R, String>) -> Result<R, String> {
        self.failure.get().cloned().map_or(Ok(()), Err)?;
        work().map_err(|failure| self.fail(failure))
    }

    fn new_session(&self) -> Result<Session, String> {
        Ok(Session {
            process: Process::start(&self.adapter, self.link, &self.stderr)?,
            in_hand: None,
            is_literal: false,
        })
    }

    fn restore(&self, session: &mut Session, server: &ServerState) -> Result<(), String> {
        session
            .process
            .send([self.start(server.observed.id, &server.history)]);
        self.restored(session, server)
    }

    /// Reads the reply to the history of a `server` that has been sent.
    fn restored(&self, session: &mut Session, server: &ServerState) -> Result<(), String> {
        let reply = self.started(&mut session.process, server.observed.id, &server.history)?;
        if !server.observed.is_that_of(&reply) {
            return Err(self.not_restored(server, &reply));
        }
        session.in_hand = Some(server.clone());
        Ok(())
    }

    fn start<'r>(&'r self, id: u8, history: &'r [Arc<Input>]) -> Request<'r> {
        Request::Start {
            id,
            config: &self.config,
            options: &self.adapter.options,
            history,
        }
    }

    fn started(
        &self,
        process: &mut Process,
        id: u8,
        history: &[Arc<Input>],
    ) -> Result<Arc<Reply>, String> {
        let reply = self.receive(process).and_then(|answer| match answer {
            Answer::Reply(reply) => Ok(reply),
            Answer::Panic(words) => Err(format!("panicked ({words})")),
            Answer::Bound(words) => Err(format!("passed a bound that it did not before ({words})")),
        });
        reply.map_err(|what| {
            format!(
                "the adapter {what}\n  request: {}",
                json(&self.start(id, history))
            )
        })
    }

    /// Reads the reply to a `input` that has been sent.
    fn hear(
        &self,
        Session {
            process,
            in_hand,
            is_literal,
        }: &mut Session,
        input: &Arc<Input>,
    ) -> Result<StepResult, String> {
        let before = in_hand.take().expect("a server is in hand");
        let answer = self.receive(process).map_err(|what| {
            format!(
                "the adapter {what}\n  server: {}\n  input: {}\n  after: {}",
                self.name(before.observed.id),
                json(input),
                json(&before.history)
            )
        })?;
        let reply = match answer {
            Answer::Reply(reply) => reply,
            Answer::Panic(words) => return Ok(Err(words)),
            Answer::Bound(words) => {
                self.limits.lock().bounds.insert(words);
                return Ok(Ok(Response {
                    next: before,
                    respaced: None,
                    sent: Vec::new(),
                    served: Vec::new(),
                    is_cut: true,
                }));
            }
        };
        // Even an input that seems to change nothing goes into the history, since it may have changed what the key
        // leaves out.
        let observed = Observation::of(before.observed.id, &reply);
        let (next, respaced) = match reply.renumbers && !*is_literal {
            true => spacing::after(&before, input, observed),
            false => (before.after(input, observed), None),
        };
        *in_hand = respaced.is_none().then(|| next.clone());
        Ok(Ok(Response {
            next,
            respaced,
            sent: self.in_order(&reply),
            served: reply.served.iter().copied().sorted().dedup().collect(),
            is_cut: false,
        }))
    }

    /// The messages of a `reply`, in an order that does not depend on how the adapter has listed them.
    fn in_order(&self, reply: &Reply) -> Vec<Message> {
        reply.sent.iter().cloned().sorted().dedup().collect()
    }

    fn receive(&self, process: &mut Process) -> Result<Answer, String> {
        let answer = process.receive()?;
        if let Answer::Reply(reply) = &answer {
            (self.translator.validate(reply))
                .map_err(|what| format!("sent a reply that cannot be right: {what}"))?;
            if !reply.omits.is_empty() {
                (self.limits.lock().omitted).extend(reply.omits.iter().cloned());
            }
        }
        Ok(answer)
    }

    fn name(&self, id: u8) -> &str {
        self.translator.roster.name(ServerId(id))
    }
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("it is plain data")
}
