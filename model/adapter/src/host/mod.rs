//! Driving the adapter: one call for each distinct state and input.

mod keys;
mod memory;

use std::slice::from_ref;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use parking_lot::Mutex;
use raftcheck_raft::Raft;
use raftcheck_raft::spec::Adapter;
use raftcheck_system::ServerId;

use self::memory::Memory;
use crate::process::{Answer, Process};
use crate::replica::{Face, Replica};
use crate::view;
use crate::wire::{Cue, Letter, Members, Reply, Request};

/// What a server did with an input.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Deed {
    pub next: Replica,
    pub sent: Vec<Letter>,
    pub served: Vec<u16>,
}

/// A deed, or the words of a panic.
type Outcome = Result<Deed, String>;

/// A process, and the state of the server that it has in hand.
type Desk = (Process, Option<Replica>);

/// One of several requests that are sent together.
#[derive(Clone, Copy)]
enum Turn<'c> {
    Restore,
    Give(&'c Arc<Cue>),
}

pub struct Host {
    raft: Raft,
    adapter: Adapter,
    config: Members,
    desks: Mutex<Vec<Desk>>,
    memory: Mutex<Memory>,
    /// Once this is set, no answer can be trusted.
    pub failure: OnceLock<String>,
}

impl Host {
    pub fn new(raft: &Raft, adapter: &Adapter) -> Self {
        let (config, failure) = (view::members(&raft.plan.initial), OnceLock::new());
        Self {
            raft: raft.clone(),
            adapter: adapter.clone(),
            config,
            desks: Mutex::default(),
            memory: Mutex::default(),
            failure,
        }
    }

    /// A new server, and whether the adapter supplies the renaming.
    pub fn first(&self, id: u8) -> Result<(Replica, bool), String> {
        self.at_desk(None, |(process, _)| {
            process.send([self.start(id, &[])]);
            let reply = self.started(process, id, &[])?;
            match reply.sent.is_empty() {
                true => Ok((Replica::new(Face::of(id, &reply), Vec::new(), false), reply.renames)),
                false => Err(
                    "the adapter's server sent a message before its first input: make that a step"
                        .to_owned(),
                ),
            }
        })
    }

    /// If the adapter fails, so does this and every later call that is not remembered.
    pub fn step(&self, replica: &Replica, cue: &Cue) -> Outcome {
        let cue = match self.memory.lock().recall(replica, cue) {
            Ok(known) => return known.clone(),
            Err(cue) => cue,
        };
        let outcome = self.at_desk(Some(replica), |desk| {
            loop {
                if let Some(outcome) = self.give_ahead(desk, replica, from_ref(&cue), true)?.pop() {
                    return Ok(outcome);
                }
            }
        })?;
        self.memory.lock().note(replica, cue, outcome).clone()
    }

    /// Learns what a server does with each of the `cues`, without waiting for one reply before it sends
    /// the next. `will_change` is a guess, of whether they leave it in another state.
    pub fn foresee(&self, replica: &Replica, cues: &[Cue], will_change: bool) {
        let memory = self.memory.lock();
        let unknown = cues.iter().filter_map(|cue| memory.recall(replica, cue).err()).collect_vec();
        drop(memory);
        let mut left = &unknown[..];
        while left.len() > 1 {
            let Ok(heard) = self
                .at_desk(Some(replica), |desk| self.give_ahead(desk, replica, left, will_change))
            else {
                return;
            };
            let memory = &mut *self.memory.lock();
            for (cue, outcome) in left.split_off(..heard.len()).into_iter().flatten().zip(heard) {
                memory.note(replica, cue.clone(), outcome);
            }
        }
    }

    /// The outcomes of the first few `cues`. There is none if only the server's history fitted in the pipe.
    fn give_ahead(
        &self,
        desk: &mut Desk,
        replica: &Replica,
        cues: &[Arc<Cue>],
        will_change: bool,
    ) -> Result<Vec<Outcome>, String> {
        // The server in hand will do if it has the same key, whatever its history.
        let is_in_hand = |desk: &Desk| desk.1.as_ref() == Some(replica);
        let was_in_hand = is_in_hand(desk);
        let turns = cues.iter().enumerate().flat_map(|(place, cue)| {
            let is_away = if place == 0 { !was_in_hand } else { will_change };
            is_away.then_some(Turn::Restore).into_iter().chain([Turn::Give(cue)])
        });
        let sent = desk.0.send(turns.clone().map(|turn| match turn {
            Turn::Restore => self.start(replica.face.id, &replica.history),
            Turn::Give(cue) => Request::Input(cue),
        }));
        let (mut turns, mut heard) = (turns.take(sent), Vec::new());
        while let Some(turn) = turns.next() {
            match turn {
                Turn::Restore => self.restored(desk, replica)?,
                Turn::Give(cue) if is_in_hand(desk) => {
                    desk.1 = Some(replica.clone());
                    heard.push(self.hear(desk, cue)?);
                }
                // The rest went to another state, so nothing that they do there counts.
                Turn::Give(_) => {
                    desk.1 = None;
                    if (0..=turns.by_ref().count()).any(|_| desk.0.receive().is_err()) {
                        desk.0 = Process::start(&self.adapter)?;
                    }
                }
            }
        }
        Ok(heard)
    }

    fn at_desk<R>(
        &self,
        wanted: Option<&Replica>,
        work: impl FnOnce(&mut Desk) -> Result<R, String>,
    ) -> Result<R, String> {
        self.failure.get().cloned().map_or(Ok(()), Err)?;
        let mut desks = self.desks.lock();
        let best = desks.iter().position_max_by_key(|(_, at)| at.as_ref() == wanted);
        let free = best.map(|place| desks.swap_remove(place));
        drop(desks);
        let result = free.map_or_else(|| Ok((Process::start(&self.adapter)?, None)), Ok).and_then(
            |mut desk| {
                let result = work(&mut desk)?;
                self.desks.lock().push(desk);
                Ok(result)
            },
        );
        result.map_err(|failure| self.failure.get_or_init(|| failure).clone())
    }

    fn go_to(&self, desk: &mut Desk, replica: &Replica) -> Result<(), String> {
        desk.0.send([self.start(replica.face.id, &replica.history)]);
        self.restored(desk, replica)
    }

    /// Reads the reply to the history of a `replica` that has been sent.
    fn restored(&self, (process, at): &mut Desk, replica: &Replica) -> Result<(), String> {
        let Face { id, .. } = replica.face;
        if !replica.face.is_that_of(&*self.started(process, id, &replica.history)?) {
            let or = if replica.is_renamed {
                ", or `renames` is wrong because it treats servers differently"
            } else {
                ""
            };
            return Err(format!(
                "the adapter's server is not deterministic, or its key leaves out real state{or}: {} ends in another state than before, given {}",
                self.name(id),
                json(&replica.history)
            ));
        }
        *at = Some(replica.clone());
        Ok(())
    }

    fn start<'r>(&'r self, id: u8, history: &'r [Arc<Cue>]) -> Request<'r> {
        Request::Start { id, config: &self.config, options: &self.adapter.options, history }
    }

    fn started(
        &self,
        process: &mut Process,
        id: u8,
        history: &[Arc<Cue>],
    ) -> Result<Arc<Reply>, String> {
        let reply = self
            .receive(process)
            .and_then(|reply| reply.map_err(|panic| format!("panicked ({panic})")));
        reply.map_err(|what| {
            format!("the adapter {what}\n  request: {}", json(&self.start(id, history)))
        })
    }

    /// Reads the reply to a `cue` that has been sent.
    fn hear(&self, (process, at): &mut Desk, cue: &Arc<Cue>) -> Result<Outcome, String> {
        let before = at.take().expect("a server is in hand");
        let reply = self.receive(process).map_err(|what| {
            format!(
                "the adapter {what}\n  server: {}\n  input: {}\n  after: {}",
                self.name(before.face.id),
                json(cue),
                json(&before.history)
            )
        })?;
        Ok(reply.map(|reply| {
            let next = match before.face.is_that_of(&reply) {
                true => before,
                false => before.after(cue, Face::of(before.face.id, &reply)),
            };
            *at = Some(next.clone());
            Deed {
                next,
                sent: reply.sent.iter().cloned().sorted().dedup().collect(),
                served: reply.served.iter().copied().sorted().dedup().collect(),
            }
        }))
    }

    fn receive(&self, process: &mut Process) -> Result<Result<Arc<Reply>, String>, String> {
        match process.receive()? {
            Answer::Panic(words) => Ok(Err(words)),
            Answer::Reply(reply) => view::validate(&self.raft, &reply)
                .map(|()| Ok(reply))
                .map_err(|what| format!("sent a reply that cannot be right: {what}")),
        }
    }

    fn name(&self, id: u8) -> &str {
        self.raft.judge.cluster.name(ServerId(id))
    }
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("it is plain data")
}
