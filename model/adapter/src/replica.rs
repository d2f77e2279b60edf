//! An adapter's server as a replica: which input it is given for what, and how its answers reach clients.

use std::sync::Arc;

use raftcheck_cluster::{Detail, InputTo, Outbox, Packet, Prompt, Replica, Tick};
use raftcheck_properties::{
    self as properties, Command, Machine, Outcome, Payload, Request, Roster, View, state_machine,
};
use raftcheck_spec::{Invalid, Reads, Spec};
use raftcheck_system::{self as system, ServerId, Term, numbering};

use crate::host::{Host, Response, Witness};
use crate::signals::Own;
use crate::state::ServerState;
use crate::view::{self, Translator};
use crate::wire::{About, Input, Message, Role};

#[derive(Clone)]
pub struct Adapted {
    host: Arc<Host>,
    /// A process that takes each step for real. Without one, the host recalls the steps that it knows.
    witness: Option<Arc<Witness>>,
    /// Each server before its first input.
    first: Vec<ServerState>,
    /// Whether the adapter writes servers so that they can be renamed.
    renames: bool,
    reads: Reads,
}

impl Adapted {
    /// Starts the command that the valid `spec` names. Each new line that it writes to stderr goes to
    /// `on_stderr`.
    pub fn new(spec: &Spec, on_stderr: fn(&str)) -> Result<Self, Invalid> {
        let adapter = spec.adapter.as_ref().expect("the spec names an adapter");
        let host = Host::new(Translator::new(spec)?, adapter, on_stderr);
        let started: Result<(Vec<_>, Vec<_>), _> = (0..spec.cluster.servers.0.len() as u8)
            .map(|id| host.first(id))
            .collect();
        let (first, renames) = started.map_err(|cause| Invalid {
            key: "adapter.command".to_owned(),
            cause,
        })?;
        Ok(Self {
            host: Arc::new(host),
            witness: None,
            first,
            renames: !renames.contains(&false),
            reads: spec.protocol.reads,
        })
    }

    /// What the adapter is told of an `input`, if its server is one to take it.
    fn on_the_wire(&self, server: &ServerState, input: InputTo<Self>) -> Option<Input> {
        let leads = server.observed.shown.role == Role::Leader;
        match input {
            system::Input::Deliver {
                from,
                message: Packet::Peer(Own { own }),
            } => Some(Input::Message {
                from: from.0,
                body: own.body,
            }),
            system::Input::Deliver {
                message: Packet::Request(request),
                ..
            } => match view::read_id(request).filter(|_| self.reads != Reads::Log) {
                Some(id) => (leads || self.reads == Reads::Follower).then_some(Input::Read { id }),
                None => leads.then(|| Input::Propose {
                    data: view::data(Payload::Request(request)),
                }),
            },
            system::Input::Timer(Tick::Server(Own { own })) => Some(own),
            _ => None,
        }
    }

    /// The state machine is ours. A leader answers each write as it applies it, and any server answers
    /// the reads that it says it has served.
    fn answer_clients(
        &self,
        before: &ServerState,
        response: &Response,
        outbox: &mut Outbox<Own<Message>>,
    ) {
        let shown = &response.next.observed.shown;
        let unanswered = if shown.role == Role::Leader {
            before.observed.shown.applied
        } else {
            shown.applied
        };
        if response.served.is_empty() && unanswered >= shown.applied {
            return;
        }
        let mut answer = |request: Request, outcome| {
            outbox.push((request.id.client, Packet::Answer(request, outcome)));
        };
        let mut machine = Machine::default();
        let applied = self
            .host
            .translator
            .entries(&shown.log[..shown.applied.into()]);
        for (earlier, entry) in (0..).zip(applied) {
            let outcome = state_machine::apply(&mut machine, &entry.payload);
            if let Some((request, outcome)) = entry.request().zip(outcome)
                && earlier >= unanswered
            {
                answer(request, outcome);
            }
        }
        for (id, key) in response.served.iter().copied().map(view::read) {
            answer(
                Request {
                    id,
                    command: Command::Get(key),
                },
                Outcome::Value(machine.values[key]),
            );
        }
    }
}

impl Replica for Adapted {
    /// The server, and how often it has lost its disk.
    type State = (ServerState, u8);
    type Message = Own<Message>;
    type Timer = Own<Input>;

    fn start(&self, id: ServerId) -> Self::State {
        (self.first[id.index()].clone(), 0)
    }

    fn step(
        &self,
        id: ServerId,
        (server, wipes): &Self::State,
        input: InputTo<Self>,
        outbox: &mut Outbox<Self::Message>,
    ) -> Option<Self::State> {
        let input = self.on_the_wire(server, input)?;
        if input == Input::Wipe {
            return Some((self.first[id.index()].clone(), wipes + 1));
        }
        let outcome = match &self.witness {
            Some(witness) => self.host.step_for_real(witness, server, &input),
            None => self.host.step(server, &input),
        };
        let response = outcome.unwrap_or_else(|words| std::panic::resume_unwind(Box::new(words)));
        self.answer_clients(server, &response, outbox);
        // The network knows the recipient. Left in the message, it would have to be renamed twice.
        outbox.extend(response.sent.into_iter().map(|message| {
            (
                ServerId(message.to),
                Packet::Peer(Own {
                    own: Message { to: 0, ..message },
                }),
            )
        }));
        Some((response.next, *wipes))
    }

    fn timer_for(
        &self,
        _: ServerId,
        (server, _): &Self::State,
        prompt: Prompt,
    ) -> Option<Self::Timer> {
        let leads = server.observed.shown.role == Role::Leader;
        let own = match prompt {
            Prompt::ElectionTimeout(_) if !leads => Input::ElectionTimeout,
            Prompt::Propose(payload) if leads => Input::Propose {
                data: view::data(payload),
            },
            Prompt::Compact(index) => Input::Compact { index: index.0 },
            Prompt::Restart => Input::Restart,
            Prompt::Wipe => Input::Wipe,
            Prompt::ElectionTimeout(_) | Prompt::Propose(_) | Prompt::ForceShrink => return None,
        };
        Some(Own { own })
    }

    fn details(&self, (server, _): &Self::State, _: &Roster) -> Vec<Detail> {
        vec![("key", serde_json::json!(server.observed.key).to_string())]
    }

    fn view(&self, (server, wipes): &Self::State) -> View {
        View {
            wipes: *wipes,
            ..self.host.translator.view(&server.observed.shown)
        }
    }

    fn log_size(&self, (server, _): &Self::State) -> usize {
        server
            .observed
            .shown
            .log
            .iter()
            .filter(|entry| entry.config.is_none())
            .count()
    }

    /// Whether a change may begin yet is for the implementation to say.
    fn timers(&self, _: ServerId, (server, _): &Self::State) -> Vec<Self::Timer> {
        let steps = server
            .observed
            .steps
            .iter()
            .map(|name| Input::Step { name: name.clone() });
        let mut inputs: Vec<Input> = steps.collect();
        if server.observed.shown.role == Role::Leader {
            inputs.push(Input::Heartbeat);
            inputs.extend(self.host.translator.changes(&server.observed.shown));
        }
        inputs.into_iter().map(|own| Own { own }).collect()
    }

    fn role(&self, (server, _): &Self::State) -> properties::Role {
        server.observed.shown.role.into()
    }

    fn term(&self, (server, _): &Self::State) -> Term {
        numbering::term(server.observed.shown.term)
    }

    fn kind(&self, id: ServerId) -> u64 {
        if self.renames { 0 } else { id.0.into() }
    }

    fn expects(&self, (server, _): &Self::State, Own { own: message }: &Self::Message) -> bool {
        let shown = &server.observed.shown;
        match message.about {
            About::VoteReply { .. } | About::AppendAccepted { .. } => false,
            About::AppendRejected { .. } | About::Other { .. } if shown.role != Role::Leader => {
                false
            }
            _ => message.term >= shown.term,
        }
    }

    fn prefetch(
        &self,
        (server, _): &Self::State,
        inputs: &mut dyn Iterator<Item = InputTo<Self>>,
        will_change: bool,
    ) {
        let inputs = inputs.filter_map(|input| self.on_the_wire(server, input));
        let inputs: Vec<Input> = inputs.filter(|input| *input != Input::Wipe).collect();
        self.host.prefetch(server, &inputs, will_change);
    }

    fn closing(&self) -> raftcheck_cluster::Closing {
        raftcheck_cluster::Closing::Never
    }

    fn failure(&self) -> Option<String> {
        self.host.failure.get().cloned()
    }

    fn test_assumptions(&self, is_stopped: &dyn Fn() -> bool) -> Option<String> {
        let compared = self.host.test_keys(is_stopped).ok()?;
        Some(format!(
            "This assumes that the adapter's key is complete. {compared} steps were taken again after other histories, and all agreed."
        ))
    }

    fn without_memory(&self) -> Option<Self> {
        Some(Self {
            witness: Some(Arc::default()),
            ..self.clone()
        })
    }
}
