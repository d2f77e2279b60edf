//! A Raft server as a replica, which is how a cluster runs it.

use raftcheck_cluster::{Detail, InputTo, Outbox, Outsider, Prompt, Replica};
use raftcheck_properties::{self as properties, Roster, StateMachine, View};
use raftcheck_spec::StaleRequests;
use raftcheck_system::{Input, ServerId, Term};

use crate::turn::Turn;
use crate::{Message, Options, Raft, Server, Tick, Timer, hints};

impl Replica for Raft {
    type State = Server;
    type Message = Message;
    type Timer = Timer;

    fn start(&self, _: ServerId) -> Server {
        Server::default()
    }

    fn step(
        &self,
        id: ServerId,
        server: &Server,
        input: InputTo<Self>,
        outbox: &mut Outbox<Message>,
    ) -> Option<Server> {
        Turn::take(self, id, server, outbox, |turn| match input {
            Input::Deliver { from, message } => turn.on_packet(from, message),
            Input::Timer(Tick::Server(timer)) => turn.on_timer(timer),
            Input::Timer(_) => {}
        })
    }

    fn timer_for(&self, id: ServerId, server: &Server, prompt: Prompt) -> Option<Timer> {
        match prompt {
            Prompt::ElectionTimeout(term) => self
                .may_time_out(id, server)
                .then_some(Timer::Election(term)),
            Prompt::Propose(payload) => self
                .takes_proposals(id, server)
                .then_some(Timer::Propose(payload)),
            Prompt::Compact(index) => Some(Timer::Compact(index)),
            Prompt::Restart => Some(Timer::Crash),
            Prompt::TornWrite => server.writes.as_ref().map(|_| Timer::TornWrite),
            Prompt::LoseTail(kept) => Some(Timer::LoseTail(kept)),
            Prompt::StallDisk => (!server.is_stalled).then_some(Timer::Stall),
            Prompt::Wipe => Some(Timer::Wipe),
            Prompt::ForceShrink => {
                (self.rules.may_be_forced)(self, server).then_some(Timer::ForceShrink)
            }
        }
    }

    fn view(&self, server: &Server) -> View {
        self.view_of(server)
    }

    fn details(&self, server: &Server, roster: &Roster) -> Vec<Detail> {
        self.details_of(server, roster)
    }

    fn log_size(&self, server: &Server) -> usize {
        let compacted = server.log.snapshot.as_ref().map_or(0, |snapshot| {
            snapshot
                .index
                .count()
                .saturating_sub(self.plan.entries_behind(&snapshot.config))
        });
        compacted
            + server
                .log
                .entries
                .iter()
                .filter(|entry| entry.config().is_none())
                .count()
    }

    fn timers(&self, id: ServerId, server: &Server) -> Vec<Timer> {
        self.unprompted_timers(id, server)
    }

    fn role(&self, server: &Server) -> properties::Role {
        (&server.role).into()
    }

    fn term(&self, server: &Server) -> Term {
        server.term
    }

    fn state_machine(&self) -> StateMachine {
        self.rules.apply
    }

    fn without_limits(&self) -> Self {
        Self {
            options: Options {
                tell_commit: true,
                stale_requests: StaleRequests::Reject,
                queue_length: u8::MAX,
                ..self.options
            },
            ..self.clone()
        }
    }

    /// A later term sees what entering it leaves, with every write complete. The server's own term falls to the
    /// lowest that its log allows.
    fn close(&self, server: &Server) -> Server {
        let mut closed = server.clone();
        closed.enter_term(server.log.last().term);
        // One that was told to take over says so when it stands.
        closed.urged = server.urged && self.options.voters_stand_by_leader();
        closed.writes = None;
        closed
    }

    fn term_on_disk(&self, server: &Server) -> Term {
        server.term_on_disk()
    }

    fn next_write(&self, server: &Server) -> Option<Timer> {
        server.writes.as_ref().map(|_| Timer::Flush)
    }

    fn without_held(
        &self,
        server: &Server,
        leaves: &dyn Fn(ServerId, &Message) -> bool,
    ) -> Option<Server> {
        let writes = server.writes.as_ref()?.without_held(leaves)?;
        Some(Server {
            writes: Some(Box::new(writes)),
            ..server.clone()
        })
    }

    fn expects(&self, server: &Server, message: &Message) -> bool {
        hints::expects(self, server, message)
    }

    fn abstractions(&self, servers: &[&Server], outsiders: &[&Outsider]) -> Vec<u64> {
        hints::abstractions(servers, outsiders)
    }
}
