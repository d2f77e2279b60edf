//! Taking commands from clients, applying committed entries, and answering (§8).

use raftcheck_cluster::EffectMessage;
use raftcheck_properties::{Command, Index, Intent, Outcome, Payload, Request};
use raftcheck_spec::Apply;

use crate::{Packet, Turn};

impl Turn<'_> {
    pub(crate) fn on_command(&mut self, request: Request) {
        self.forward(request);
        self.append_request(request);
    }

    /// A retry is appended like any request. The state machine tells them apart.
    pub(crate) fn append_request(&mut self, request: Request) {
        if self.raft.takes_proposals(self.id, self) {
            self.append(Payload::Request(request));
        }
    }

    pub fn commit_up_to(&mut self, index: Index) {
        self.commit = index;
        if self.options.apply == Apply::Instant {
            self.apply_entries(index);
        }
    }

    /// Applying as a step of its own. It may bring a configuration into force.
    pub(crate) fn apply_up_to(&mut self, index: Index) {
        let config = self.config();
        self.apply_entries(index);
        if self.is_leader() && self.config() != config {
            self.replicate();
            self.retire_if_removed();
        }
    }

    fn apply_entries(&mut self, last: Index) {
        while self.applied < last
            && let Some(&entry) = self.log.after(self.applied).first()
        {
            self.applied = self.applied + 1;
            let outcome = (self.rules.apply)(&mut self.machine, &entry.payload);
            if let Some((request, outcome)) = entry.request().zip(outcome)
                && self.owes_answer(request)
            {
                self.answer(request, outcome);
            }
        }
        self.track_members();
    }

    pub(crate) fn answer(&mut self, request: Request, outcome: Outcome) {
        self.outbox
            .push((request.id.client, Packet::Answer(request, outcome)));
        if request.command == Command::Order
            && matches!(self.machine.outbox.get(&request.id), Some(Intent::Open(_)))
        {
            let intent = Packet::Effect(EffectMessage::Intent(request.id));
            self.outbox.push((self.raft.plan.worker(), intent));
        }
    }
}
