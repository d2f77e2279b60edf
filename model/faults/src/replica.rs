//! Raft with faults, as a replica.

use std::borrow::Cow;

use itertools::Itertools;
use raftcheck_cluster::{Detail, InputTo, Outbox, Outsider, Prompt, Replica};
use raftcheck_properties::{Role, Roster, StateMachine, View};
use raftcheck_raft::{Message, Raft, Server, Tick, Timer};
use raftcheck_spec::{Fault, Invalid};
use raftcheck_system::{Input, ServerId, Term, rename_fields};

use crate::inject::inject;
use crate::step::{FaultState, OpenStep, Tamper};

/// Raft with any number of faults. With none, it behaves as `raft` does.
#[derive(Clone, Debug)]
pub struct Faulty {
    /// It has the rules that the faults have replaced.
    pub raft: Raft,
    pub tampers: Vec<Tamper>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FaultyServer {
    pub server: Server,
    /// `None` while no fault remembers anything.
    memory: Option<Box<FaultState>>,
}

rename_fields!(FaultyServer: server, memory);

impl Faulty {
    /// Plants the `faults` in `raft`. Two that replace the same rule cannot both be in force.
    pub fn new(raft: Raft, faults: impl IntoIterator<Item = Fault>) -> Result<Self, Invalid> {
        let mut faulty = Self {
            raft,
            tampers: Vec::new(),
        };
        let mut replaced = Vec::new();
        for fault in faults {
            let before = faulty.raft.rules;
            inject(fault, &mut faulty.raft.rules, &mut faulty.tampers);
            let rules = faulty.raft.rules.replaced_since(&before);
            replaced.extend(rules.into_iter().map(|rule| (rule, fault)));
        }
        match replaced
            .into_iter()
            .sorted()
            .tuple_windows()
            .find(|((a, _), (b, _))| a == b)
        {
            Some(((_, fault), (_, rival))) => Err(Invalid {
                key: "protocol.faults".to_owned(),
                cause: format!(
                    "{fault} and {rival} replace the same rule: check them one at a time"
                ),
            }),
            None => Ok(faulty),
        }
    }

    /// Raft as this server runs it. One that has kept a removed configuration goes by that, as if an
    /// operator had forced it.
    fn raft_of(&self, state: &FaultyServer) -> Cow<'_, Raft> {
        let mut raft = Cow::Borrowed(&self.raft);
        if let Some(kept) = state.memory.as_ref().and_then(|memory| memory.config) {
            raft.to_mut().forced_config = kept;
            raft.to_mut().rules.config_in_force = |raft, _| raft.forced_config;
        }
        raft
    }
}

impl Replica for Faulty {
    type State = FaultyServer;
    type Message = Message;
    type Timer = Timer;

    fn start(&self, id: ServerId) -> FaultyServer {
        FaultyServer {
            server: self.raft.start(id),
            memory: None,
        }
    }

    fn step(
        &self,
        id: ServerId,
        state: &FaultyServer,
        input: InputTo<Self>,
        outbox: &mut Outbox<Message>,
    ) -> Option<FaultyServer> {
        if self.tampers.is_empty() {
            let server = self.raft.step(id, &state.server, input, outbox)?;
            return Some(FaultyServer {
                server,
                memory: None,
            });
        }
        let raft = self.raft_of(state);
        let mut step = OpenStep::take(&raft, id, &state.server, &input);
        let restarts = matches!(input, Input::Timer(Tick::Server(timer)) if timer.restarts());
        if let Some(memory) = state.memory.as_ref().filter(|_| !restarts) {
            step.memory = FaultState::clone(memory);
        }
        self.tampers.iter().for_each(|tamper| tamper(&mut step));
        outbox.extend(step.sent);
        let memory = (step.memory != FaultState::default()).then(|| Box::new(step.memory));
        Some(FaultyServer {
            server: step.after,
            memory,
        })
    }

    fn timer_for(&self, id: ServerId, state: &FaultyServer, prompt: Prompt) -> Option<Timer> {
        self.raft_of(state).timer_for(id, &state.server, prompt)
    }

    fn view(&self, state: &FaultyServer) -> View {
        self.raft_of(state).view(&state.server)
    }

    fn details(&self, state: &FaultyServer, roster: &Roster) -> Vec<Detail> {
        self.raft.details(&state.server, roster)
    }

    fn log_size(&self, state: &FaultyServer) -> usize {
        self.raft.log_size(&state.server)
    }

    fn timers(&self, id: ServerId, state: &FaultyServer) -> Vec<Timer> {
        self.raft_of(state).timers(id, &state.server)
    }

    fn role(&self, state: &FaultyServer) -> Role {
        self.raft.role(&state.server)
    }

    fn term(&self, state: &FaultyServer) -> Term {
        self.raft.term(&state.server)
    }

    fn state_machine(&self) -> StateMachine {
        self.raft.state_machine()
    }

    fn without_limits(&self) -> Self {
        Self {
            raft: self.raft.without_limits(),
            tampers: self.tampers.clone(),
        }
    }

    fn close(&self, state: &FaultyServer) -> FaultyServer {
        FaultyServer {
            server: self.raft.close(&state.server),
            memory: state.memory.clone(),
        }
    }

    fn term_on_disk(&self, state: &FaultyServer) -> Term {
        self.raft.term_on_disk(&state.server)
    }

    fn next_write(&self, state: &FaultyServer) -> Option<Timer> {
        self.raft.next_write(&state.server)
    }

    fn without_held(
        &self,
        state: &FaultyServer,
        leaves: &dyn Fn(ServerId, &Message) -> bool,
    ) -> Option<FaultyServer> {
        Some(FaultyServer {
            server: self.raft.without_held(&state.server, leaves)?,
            memory: state.memory.clone(),
        })
    }

    fn expects(&self, state: &FaultyServer, message: &Message) -> bool {
        self.raft.expects(&state.server, message)
    }

    fn abstractions(&self, states: &[&FaultyServer], outsiders: &[&Outsider]) -> Vec<u64> {
        self.raft.abstractions(
            &states.iter().map(|state| &state.server).collect_vec(),
            outsiders,
        )
    }
}
