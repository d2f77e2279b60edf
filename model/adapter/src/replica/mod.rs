//! An adapter's server as a replica: which input it is given for what, and how its answers reach clients.

mod boot;

use std::sync::Arc;

use itertools::Itertools;
use raftcheck_cluster::{Closing, Detail, InputTo, Outbox, Packet, Prompt, Replica, Tick};
use raftcheck_properties::{
    self as properties, Command, Machine, Outcome, Payload, Request, Roster, View, state_machine,
};
use raftcheck_spec::{Invalid, Protocol, Reads, Spec, Terms};
use raftcheck_system::{self as system, ServerId, Term};
use serde_json::{Value, json};

use crate::difference::difference;
use crate::host::{Host, Response, Witness};
use crate::process::Linked;
use crate::server::{Numbers, Server};
use crate::signals::{InTransit, Timer};
use crate::spacing;
use crate::state::ServerState;
use crate::view::{self, Translator};
use crate::wire::{About, Disk, Input, Role};

#[derive(Clone)]
pub struct Adapted {
    host: Arc<Host>,
    /// A process that takes each step for real, beside the host, which recalls the steps that it knows.
    witness: Option<Arc<Witness>>,
    /// Each server before its first input, with its real state.
    first: Vec<Server>,
    /// Whether the adapter writes servers so that they can be renamed.
    renames: bool,
    protocol: Protocol,
}

/// A server after a step, and what it has sent. `Err` has the words of a panic.
type Stepped = Result<(Server, Outbox<InTransit>), String>;

impl Adapted {
    /// Starts the command that the valid `spec` names, or else the adapter that `link` makes.
    /// Each new line that it writes to stderr goes to `on_stderr`. It `is_upgraded` if it is either release of an upgrade.
    pub fn new(
        spec: &Spec,
        is_upgraded: bool,
        link: Option<fn() -> Linked>,
        on_stderr: fn(&str),
    ) -> Result<Self, Invalid> {
        let adapter = spec.adapter.as_ref().expect("the spec names an adapter");
        let host = Host::new(Translator::new(spec)?, adapter, link, on_stderr);
        let started: Result<(Vec<_>, Vec<_>), _> = (0..spec.cluster.servers.0.len() as u8)
            .map(|id| host.first(id))
            .collect();
        let invalid = |key: &str, cause| Invalid {
            key: key.to_owned(),
            cause,
        };
        let (first, replies) = started.map_err(|cause| invalid("adapter.command", cause))?;
        let renumbers = replies.iter().all(|reply| reply.renumbers);
        if replies
            .iter()
            .any(|reply| (reply.renumbers || reply.renames) && reply.key.is_none())
        {
            let cause = "an adapter with no `key` can set neither `renames` nor `renumbers`";
            return Err(invalid("adapter.command", cause.to_owned()));
        }
        if !renumbers && spec.bounds.terms == Terms::Unbounded {
            let cause = "an adapter rules out unbounded terms unless it `renumbers`, as those on a kit do: set \
                         bounds.terms to a number";
            return Err(invalid("bounds.terms", cause.to_owned()));
        }
        if !renumbers && is_upgraded {
            let cause = "an adapter can be upgraded only if it `renumbers`, as those on a kit do, since the new \
                         release must `boot` from the old one's disk";
            return Err(invalid("adapter.command", cause.to_owned()));
        }
        Ok(Self {
            host: Arc::new(host),
            witness: None,
            first: (first
                .into_iter()
                .map(|state| boot::first_server(state, renumbers)))
            .collect(),
            renames: replies.iter().all(|reply| reply.renames),
            protocol: spec.protocol.clone(),
        })
    }

    /// What the adapter is told of an `input`, if its server is one to take it, and what its numbers stand for.
    fn on_the_wire<'s>(
        &self,
        server: &'s Server,
        input: &InputTo<Self>,
    ) -> Option<(Input, Numbers<'s>)> {
        let leads = server.state.observed.shown.role == Role::Leader;
        let reads = self.protocol.reads;
        let mut numbers = Numbers::new(server, None);
        let input = match *input {
            system::Input::Deliver {
                from,
                message: Packet::Peer(ref message),
            } => Input::Message {
                from: from.0,
                body: message.body(&numbers.place(message)),
            },
            system::Input::Deliver {
                message: Packet::Request(request),
                ..
            } => match view::read_id(request).filter(|_| reads != Reads::Log) {
                Some(id) => (leads || reads == Reads::Follower).then_some(Input::Read { id })?,
                None => leads.then(|| Input::Propose {
                    data: view::data(Payload::Request(request)),
                })?,
            },
            system::Input::Timer(Tick::Server(ref timer)) => {
                numbers = Numbers::new(server, timer.term);
                timer.own.clone()
            }
            _ => return None,
        };
        Some((input, numbers))
    }

    /// What the adapter's `response` to an `input` means for the `server`.
    fn stepped(
        &self,
        server: &Server,
        input: &Input,
        numbers: &Numbers<'_>,
        response: Response,
    ) -> Stepped {
        let observed = &response.next.observed;
        let terms = server.terms.as_ref().map(|_| {
            let held = (response.respaced.clone()).unwrap_or_else(|| spacing::held(observed));
            let sent = response
                .sent
                .iter()
                .flat_map(|message| message.body.terms().chain([message.term]));
            match held
                .iter()
                .copied()
                .chain(sent)
                .find(|&number| numbers.term(number).is_none())
            {
                None => Ok(held
                    .iter()
                    .filter_map(|&number| numbers.term(number))
                    .collect()),
                Some(number) => {
                    let history = [&server.state.history[..], &[Arc::new(input.clone())]].concat();
                    let evidence = format!("it makes up term {number}");
                    Err(self.host.fail(self.host.arithmetic(&history, &evidence)))
                }
            }
        });
        let mut outbox = Vec::new();
        self.answer_clients(&server.state, &response, &mut outbox);
        outbox.extend(response.sent.iter().map(|message| {
            let in_transit = InTransit::new(message, |number| numbers.term(number));
            (ServerId(message.to), Packet::Peer(in_transit))
        }));
        let mut next = Server {
            state: response.next,
            terms: terms.transpose()?,
            asks_for: None,
            is_odd: server.is_odd != (*input == Input::Tick && !response.is_cut),
            real: None,
            ..*server
        };
        if next.state.observed.shown.role == Role::PreCandidate && next.term() == server.term() {
            next.asks_for = numbers.successor;
        }
        Ok((next, outbox))
    }

    /// Takes a step for real that the search has `recalled`. Both must agree.
    fn confirmed(
        &self,
        witness: &Witness,
        server: &Server,
        input: &InputTo<Self>,
        recalled: Stepped,
    ) -> Stepped {
        let Some(state) = server.real.clone() else {
            return recalled;
        };
        let real = Server {
            state,
            terms: None,
            ..server.clone()
        };
        let (input, numbers) = self
            .on_the_wire(&real, input)
            .expect("it takes what the search's does");
        let response = self.host.step_for_real(witness, &real.state, &input);
        let seen = response.and_then(|response| self.stepped(&real, &input, &numbers, response));
        let shown = |stepped: &Stepped| match stepped {
            Ok((server, sent)) => {
                let mut shown = json!(server.literal());
                shown["sent"] = json!(sent.iter().sorted().collect_vec());
                shown
            }
            Err(_) => json!({ "panic": true }),
        };
        let outcomes: [Value; 2] = [&recalled, &seen].map(shown);
        if outcomes[0] != outcomes[1] {
            let histories = [&self.host.kept(&server.state), &real.state];
            return Err(self
                .host
                .fail(self.host.disagreement(histories, &input, &outcomes)));
        }
        let real = Some(seen?.0.state);
        recalled.map(|(next, sent)| (Server { real, ..next }, sent))
    }

    /// The state machine is ours. A leader answers each write as it applies it, and any server answers
    /// the reads that it says it has served.
    fn answer_clients(
        &self,
        before: &ServerState,
        response: &Response,
        outbox: &mut Outbox<InTransit>,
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
            .entries(&shown.log[..shown.applied.into()], &|_| Term::ZERO);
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
    type State = Server;
    type Message = InTransit;
    type Timer = Timer;

    fn start(&self, id: ServerId) -> Server {
        let mut server = self.first[id.index()].clone();
        server.real.take_if(|_| self.witness.is_none());
        server
    }

    fn step(
        &self,
        id: ServerId,
        server: &Server,
        given: InputTo<Self>,
        outbox: &mut Outbox<InTransit>,
    ) -> Option<Server> {
        let (input, numbers) = self.on_the_wire(server, &given)?;
        if input == Input::Wipe {
            return Some(Server {
                wipes: server.wipes + 1,
                ..self.start(id)
            });
        }
        let response = self.host.step(&server.state, &input);
        let mut stepped =
            response.and_then(|response| self.stepped(server, &input, &numbers, response));
        if let Some(witness) = &self.witness {
            stepped = self.confirmed(witness, server, &given, stepped);
        }
        let (next, sent) =
            stepped.unwrap_or_else(|words| std::panic::resume_unwind(Box::new(words)));
        outbox.extend(sent);
        Some(next)
    }

    fn timer_for(&self, _: ServerId, server: &Server, prompt: Prompt) -> Option<Timer> {
        let leads = server.state.observed.shown.role == Role::Leader;
        Some(match prompt {
            Prompt::ElectionTimeout(term) if !leads => Timer {
                own: Input::ElectionTimeout,
                term: server.terms.is_some().then_some(term),
            },
            Prompt::Propose(payload) if leads => Timer::from(Input::Propose {
                data: view::data(payload),
            }),
            Prompt::Compact(index) => Input::Compact { index: index.0 }.into(),
            Prompt::Restart => Input::Restart.into(),
            Prompt::Wipe => Input::Wipe.into(),
            _ => return None,
        })
    }

    fn details(&self, server: &Server, _: &Roster) -> Vec<Detail> {
        vec![("key", json!(server.literal().key).to_string())]
    }

    fn view(&self, server: &Server) -> View {
        let shown = &server.state.observed.shown;
        View {
            wipes: server.wipes,
            ..(self.host.translator).view(shown, &|number| server.term_of(number))
        }
    }

    fn log_size(&self, server: &Server) -> usize {
        let log = server.state.observed.shown.log.iter();
        log.filter(|entry| entry.config.is_none()).count()
    }

    /// Whether a change or a hand-over may begin yet is for the implementation to say.
    fn timers(&self, id: ServerId, server: &Server) -> Vec<Timer> {
        let observed = &server.state.observed;
        let steps = observed.steps.iter().cloned();
        let mut inputs = steps.map(|name| Input::Step { name }).collect_vec();
        inputs.extend(self.protocol.clocks.map(|_| Input::Tick));
        if observed.shown.role == Role::Leader {
            inputs.push(Input::Heartbeat);
            inputs.extend(self.host.translator.changes(&observed.shown));
            let others =
                (0..self.first.len() as u8).filter(|&to| self.protocol.transfer && to != id.0);
            inputs.extend(others.map(|to| Input::Transfer { to }));
        }
        inputs.into_iter().map(Timer::from).collect()
    }

    fn role(&self, server: &Server) -> properties::Role {
        server.state.observed.shown.role.into()
    }

    fn term(&self, server: &Server) -> Term {
        server.term()
    }

    fn kind(&self, id: ServerId) -> u64 {
        if self.renames { 0 } else { id.0.into() }
    }

    /// A server that has booted from this one's disk, in the lowest term that its log allows.
    fn close(&self, server: &Server) -> Server {
        if server.terms.is_none() {
            return server.clone();
        }
        let shown = &server.state.observed.shown;
        let disk = Disk {
            term: shown.log.last().map_or(0, |last| last.term),
            vote: None,
            ..boot::disk_of(shown)
        };
        self.booted(server, disk).unwrap_or_else(|_| server.clone())
    }

    fn take_over(&self, _: ServerId, server: &Server) -> Server {
        self.on_disk_of(server)
            .unwrap_or_else(|words| std::panic::resume_unwind(Box::new(words)))
    }

    fn expects(&self, server: &Server, message: &InTransit) -> bool {
        let leads = server.state.observed.shown.role == Role::Leader;
        match message.about {
            About::VoteReply { .. } | About::AppendAccepted { .. } => false,
            About::AppendRejected { .. } | About::Other { .. } if !leads => false,
            _ => message.term >= server.term(),
        }
    }

    fn closing(&self) -> Closing {
        match self.first[0].terms {
            Some(_) => Closing::Tested,
            None => Closing::Never,
        }
    }

    fn difference(&self, one: &Server, other: &Server) -> Option<String> {
        difference(&json!(one.literal()), &json!(other.literal()))
    }

    fn growth(&self) -> Option<String> {
        match self.first[0].state.observed.key {
            Some(_) => self.host.growth(),
            None => Some(
                "No search of this adapter can end, since it has no key. Use `simulate`."
                    .to_owned(),
            ),
        }
    }

    fn prefetch(
        &self,
        server: &Server,
        inputs: &mut dyn Iterator<Item = InputTo<Self>>,
        will_change: bool,
    ) {
        let inputs = inputs.filter_map(|input| Some(self.on_the_wire(server, &input)?.0));
        let inputs = inputs.filter(|input| *input != Input::Wipe).unique();
        (self.host).prefetch(&server.state, &inputs.collect_vec(), will_change);
    }

    fn failure(&self) -> Option<String> {
        self.host.failure.get().cloned()
    }

    fn test_assumptions(&self, is_stopped: &dyn Fn() -> bool) -> Option<String> {
        let renumbers = self.closing() == Closing::Tested;
        let compared = self.host.test_keys(renumbers, is_stopped).ok()?;
        let limits = self.host.limits.lock();
        let sentences = [
            Some(format!(
                "This assumes that the adapter's key is complete. {compared} steps were taken again after other histories, and all agreed."
            )),
            (!limits.omitted.is_empty())
                .then(|| format!("The key omits {}.", limits.omitted.iter().join(", "))),
            renumbers.then(|| ONLY_TESTED.to_owned()),
            (!limits.bounds.is_empty()).then(|| {
                format!(
                    "The adapter has limited the search: {}.",
                    limits.bounds.iter().join("; ")
                )
            }),
        ];
        Some(sentences.into_iter().flatten().join(" "))
    }

    fn without_memory(&self) -> Option<Self> {
        Some(Self {
            witness: Some(Arc::default()),
            ..self.clone()
        })
    }
}

const ONLY_TESTED: &str = "That its server only compares terms, and that closing a term loses nothing, is tested and \
                           not proved.";
