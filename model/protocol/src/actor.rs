//! A Raft server as an ordinary stateright actor, for stateright's `ActorModel`, checkers and explorer.
//!
//! It sets its timers and saves its disk, so stateright's own timeouts and crashes drive it. A leader
//! may always append a blank entry, and a server may always stand again, so bound the model with
//! `within_boundary`. The example `stateright` does.
//!
//! No lease is ever asked for: a lease is safe only under an assumption about clocks, which an
//! `ActorModel` cannot state.

use std::borrow::Cow;

use raftcheck_cluster::{Prompt, Replica};
use raftcheck_properties::Payload;
use raftcheck_system::{Input, InputOf, ServerId, numbering};
use stateright::actor::{Actor, Id, Out, model_timeout};

use crate::turn::Turn;
use crate::{Disk, Packet, Raft, Server, Tick, Timer};

impl Actor for Raft {
    type State = Server;
    type Msg = Packet;
    type Timer = Tick;
    type Storage = Disk;
    type Random = ();

    fn on_start(&self, id: Id, disk: &Option<Disk>, out: &mut Out<Self>) -> Server {
        let disk = disk.clone().unwrap_or_default();
        let boot = |turn: &mut Turn| turn.boot_with(|_| disk);
        let server = Turn::take(self, id.into(), &Server::default(), &mut Vec::new(), boot)
            .unwrap_or_default();
        self.settle(id.into(), &[], &server, out);
        server
    }

    fn on_msg(
        &self,
        id: Id,
        server: &mut Cow<Server>,
        from: Id,
        message: Packet,
        out: &mut Out<Self>,
    ) {
        self.act(
            id.into(),
            server,
            Input::Deliver {
                from: from.into(),
                message,
            },
            out,
        );
    }

    fn on_timeout(&self, id: Id, server: &mut Cow<Server>, tick: &Tick, out: &mut Out<Self>) {
        // stateright has cancelled the timer that fired. It stays set unless the step ends it.
        out.set_timer(*tick, model_timeout());
        self.act(id.into(), server, Input::Timer(*tick), out);
    }
}

impl Raft {
    fn act(
        &self,
        id: ServerId,
        server: &mut Cow<Server>,
        input: InputOf<Self>,
        out: &mut Out<Self>,
    ) {
        let mut outbox = Vec::new();
        if let Some(next) = self.step(id, server, input, &mut outbox) {
            self.settle(id, &self.ticks(id, server), &next, out);
            *server = Cow::Owned(next);
        }
        outbox
            .into_iter()
            .for_each(|(to, packet)| out.send(to.into(), packet));
    }

    /// Saves what a crash would leave of the `server`, and replaces the `old` timers by its own.
    fn settle(&self, id: ServerId, old: &[Tick], server: &Server, out: &mut Out<Self>) {
        out.save(self.disk_after_crash(server));
        old.iter().for_each(|&tick| out.cancel_timer(tick));
        self.ticks(id, server)
            .into_iter()
            .for_each(|tick| out.set_timer(tick, model_timeout()));
    }

    fn ticks(&self, id: ServerId, server: &Server) -> Vec<Tick> {
        let next_term = numbering::term(numbering::number(server.term) + 1);
        let prompts = [
            Prompt::ElectionTimeout(next_term),
            Prompt::Propose(Payload::Blank),
        ];
        let prompted = prompts
            .into_iter()
            .filter_map(|prompt| self.timer_for(id, server, prompt));
        let timers = self.timers(id, server).into_iter().chain(prompted);
        timers
            .filter(|timer| *timer != Timer::AskLease)
            .map(Tick::Server)
            .collect()
    }
}
